"""Shuts the calling process in: resource limits, Landlock or a user of its own, and seccomp."""

import os
import resource

import psutil
from landlockpy import AccessFS, Ruleset, Scope, abi_version, fs_for_abi, net_for_abi, scope_for_abi

from holdout.runner.confine import renames, roots, syscalls, users
from holdout.runner.confine.method import RENAMES_ALLOWED_SINCE, Confinement, Method
from holdout.runner.confine.readable import KERNELS_OWN, Readable, installed, pieces
from holdout.runner.protocol.limits import MB, OPEN_FILES

_O_PATH = 0o10000000
_READ_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE
_READ_FOLDER = _READ_FILE | AccessFS.READ_DIR
_DEVICES = AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK


def prepare(method: Method) -> None:
    """In the server, all that each fork would otherwise do anew."""
    syscalls.compile_filter(method)
    if method.abi:
        abi_version()  # landlockpy starts a program to find the C library.


def limit_memory(megabytes: int) -> None:
    """Allow this much beyond what the libraries already take."""
    _limit(resource.RLIMIT_AS, psutil.Process().memory_info().vms + megabytes * MB)


def confine(where: Confinement, home: str) -> list[int]:
    """Returns the descriptors that the watchdog must be given. `home` is the server's folder."""
    program = syscalls.compile_filter(where.method)
    limit_memory(where.limits.memory_mb)
    _limit(resource.RLIMIT_FSIZE, where.limits.disk_mb * MB)
    _limit(resource.RLIMIT_NOFILE, OPEN_FILES)
    _limit(resource.RLIMIT_CORE, 0)
    names = [*installed(), *KERNELS_OWN, *where.read_only]
    if where.user is None:
        _restrict_paths(where, names)
    else:
        # The watchdog stops it at the limit, and says so. This holds it in between two looks.
        _limit(resource.RLIMIT_NPROC, 2 * where.limits.processes)
        _change_root_and_user(where, where.user, home, names)
    syscalls.drop_privileges()
    return syscalls.load_filter(program, listen=not where.method.own_user)


def _restrict_paths(where: Confinement, names: list[str]) -> None:
    vars(os).setdefault("O_PATH", _O_PATH)  # landlockpy needs it, and some builds lack it.
    abi = where.method.abi
    scoped = (Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) & scope_for_abi(abi)
    with Ruleset(handled_fs=fs_for_abi(abi), handled_net=net_for_abi(abi), scoped=scoped) as rules:
        for path in pieces(names, where.secrets):
            if not path.is_symlink():
                rules.allow_path(path, _READ_FOLDER if path.is_dir() else _READ_FILE)
        rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE)
        rules.allow_path(where.folder, rules.handled_fs & ~_DEVICES)
        rules.restrict()
    if abi < RENAMES_ALLOWED_SINCE:
        renames.copy_between_folders()


def _change_root_and_user(where: Confinement, user: int, home: str, names: list[str]) -> None:
    mounted = Readable.of([] if where.mirror else names, where.secrets)
    roots.enter(where, home, mounted)
    users.become(user, where.folder)
    roots.require_read_only(mounted)


def _limit(kind: int, value: int) -> None:
    _, ceiling = resource.getrlimit(kind)
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))

"""The system calls that a student's process may make. This guards all but paths."""

import ctypes
import errno
import fcntl
import functools
import os
import socket
import stat
import struct
import tempfile
import termios

import pyseccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NE, NOTIFY, Arg

from holdout.runner.confine.method import SIGNALS_SCOPED_SINCE, Method

_HARMLESS = """
    access alarm arch_prctl brk capget chdir clock_getres clock_gettime clock_nanosleep close
    close_range copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl
    epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 execve exit exit_group faccessat
    faccessat2 fadvise64 fchdir fdatasync fstat fstatfs fsync ftruncate futex get_mempolicy getcpu
    getcwd getdents getdents64 getegid geteuid getgid getgroups getitimer getpeername getpgid
    getpgrp getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid
    getsockname getsockopt gettid gettimeofday getuid link linkat lseek lstat madvise mbind
    membarrier mkdir mkdirat mmap mprotect mremap msync munmap nanosleep newfstatat pause pipe
    pipe2 poll ppoll pread64 preadv preadv2 pselect6 pwrite64 pwritev pwritev2 read readlink
    readlinkat readv recvfrom recvmsg rename renameat renameat2 restart_syscall rmdir rseq
    rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait
    sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam
    sched_getscheduler sched_yield select sendfile sendto set_robust_list set_tid_address setitimer
    setrlimit shutdown sigaltstack stat statfs statx symlink symlinkat sysinfo time timer_create
    timer_delete timer_settime timerfd_create timerfd_settime times umask uname unlink unlinkat
    wait4 waitid write writev sendmsg
"""
# These report success and do nothing. Landlock does not stop the first group on the instructor's
# files, yet `shutil.copy` needs them; the last two would leave the group that is killed at the end.
_IGNORED = """
    chown fchown fchownat lchown flock
    listxattr llistxattr flistxattr
    setsid setpgid
"""
_MODE_ARGUMENT = {"chmod": 1, "fchmod": 1, "fchmodat": 2}
_SIGNALLING = ("kill", "tkill", "tgkill")
_number = functools.partial(pyseccomp.resolve_syscall, pyseccomp.Arch.NATIVE)
CHMODS, SIGNALS = set(map(_number, _MODE_ARGUMENT)), set(map(_number, _SIGNALLING))
KILL = _number("kill")
_NEW_NAMESPACE_OR_PARENT = 0x7E028000  # CLONE_NEW* and CLONE_PARENT.
_PR_SET_DUMPABLE, _PR_SET_NAME, _PR_GET_NAME, _PR_SET_NO_NEW_PRIVS = 4, 15, 16, 38
_SET_MODE_FILTER, _FLAG_NEW_LISTENER = 1, 8
_libc = ctypes.CDLL(None, use_errno=True)
_INT = 0xFFFFFFFF  # The kernel reads only the low half of an `int` argument.


@functools.cache
def compile_filter(method: Method) -> bytes:
    """The BPF program. The server compiles it once, and every fork inherits it."""
    rules = pyseccomp.SyscallFilter(ERRNO(errno.ENOSYS))
    if not method.own_user and pyseccomp.get_api() < 5:
        raise OSError("seccomp has no listener here, or libseccomp is older than 2.5")
    # A user of its own can touch only what is its own. Anyone else has to ask the watchdog.
    guarded = ALLOW if method.own_user else NOTIFY

    def allow_when(call: str, position: int, *values: int, mask: int = _INT) -> None:
        for value in values:
            rules.add_rule(ALLOW, call, Arg(position, MASKED_EQ, mask, value))

    for call in _HARMLESS.split():
        rules.add_rule(ALLOW, call)
    for call in _IGNORED.split():
        rules.add_rule(ERRNO(0), call)
    # So does a change of mode, but for making a file runnable.
    for call, mode in _MODE_ARGUMENT.items():
        rules.add_rule(ERRNO(0), call, Arg(mode, MASKED_EQ, stat.S_IXUSR, 0))
        rules.add_rule(guarded, call, Arg(mode, MASKED_EQ, stat.S_IXUSR, stat.S_IXUSR))
    # So does setting times, but for `Path.touch`, which makes its file only if that fails.
    rules.add_rule(ERRNO(0), "utimensat", Arg(1, EQ, 0))
    rules.add_rule(ERRNO(0), "utimensat", Arg(2, NE, 0))
    rules.add_rule(ERRNO(errno.EACCES), "socket")
    # asyncio needs a pair. One of datagrams could still send to any named socket.
    allow_when("socketpair", 1, socket.SOCK_STREAM, mask=0xF)
    for call, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a read-only open truncate.
        allow_when(call, flags, 0, mask=os.O_TRUNC)
        writing = (os.O_TRUNC | os.O_WRONLY, os.O_TRUNC | os.O_RDWR)
        allow_when(call, flags, *writing, mask=os.O_TRUNC | os.O_ACCMODE)
    allow_when("fcntl", 1, *_constants(fcntl, "F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL"))
    allow_when("fcntl", 1, *_constants(fcntl, "F_SETFL F_GETLK F_SETLK F_SETLKW"))
    allow_when("ioctl", 1, *_constants(termios, "FIOCLEX FIONCLEX FIONBIO FIONREAD TCGETS"))
    allow_when("prctl", 0, _PR_SET_NAME, _PR_GET_NAME)
    rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0))
    for call in _SIGNALLING:
        rules.add_rule(ALLOW if method.abi >= SIGNALS_SCOPED_SINCE else guarded, call)
    rules.add_rule(guarded, "clone", Arg(0, MASKED_EQ, _NEW_NAMESPACE_OR_PARENT, 0))
    rules.add_rule(guarded, "fork")
    rules.add_rule(guarded, "vfork")
    with tempfile.TemporaryFile() as program:
        rules.export_bpf(program)
        program.seek(0)
        return program.read()


def load_filter(program: bytes, listen: bool) -> list[int]:
    """Returns the descriptor on which its requests arrive, if it is to `listen`."""
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    requests = invoke("seccomp", _SET_MODE_FILTER, _FLAG_NEW_LISTENER if listen else 0, header)
    return [requests] if listen else []


def drop_privileges() -> None:
    """The grader may be root, and a program may be setuid."""
    version_3_of_this_process = struct.pack("Ii", 0x20080522, 0)
    invoke("capset", version_3_of_this_process, bytes(24))
    invoke("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def allow_inspection() -> None:
    """A change of user hides a process's entries in /proc, also from the watchdog."""
    invoke("prctl", _PR_SET_DUMPABLE, 1)


def invoke(name: str, *arguments: int | bytes | None) -> int:
    """Make a system call that Python has no function for."""
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    if (result := _libc.syscall(_number(name), *words)) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def _constants(module: object, names: str) -> list[int]:
    return [getattr(module, name) for name in names.split()]

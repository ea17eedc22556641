"""Which way is chosen on machines that lack something, and what is said where none works."""

import os
import subprocess
import sys

import pytest

from holdout.runner import probe
from holdout.runner.confine import mirror
from holdout.runner.confine.method import Method
from holdout.runner.confine.readable import Readable

# The probe runs after these lines, in the same process.
START = """
import errno, os, pyseccomp, landlockpy
from holdout.runner import probe

def answer(action, *calls):
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in calls:
        rules.add_rule(action, call)
    rules.load()

def refuse(*calls):
    answer(pyseccomp.ERRNO(errno.EPERM), *calls)
"""
NO_LANDLOCK = "refuse('landlock_create_ruleset')"
LISTENER_TAKEN = "answer(pyseccomp.NOTIFY, 'acct')"  # As process 1 does under WSL2.
SCOPING_REFUSED = """
really = landlockpy._syscall.create_ruleset
def create_ruleset(rules):
    if rules.scoped:
        raise OSError(errno.EINVAL, 'Invalid argument')
    return really(rules)
landlockpy._syscall.create_ruleset = create_ruleset
"""


def probed(*lines, needs=()):
    for method in needs:
        try:
            probe.try_out(method)
        except OSError as error:
            pytest.skip(f"{method.kind} does not work here: {error}")
    program = "\n".join([START, *lines, "probe.main()"])
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    return done.stderr.strip() if done.returncode else Method.read(done.stdout)


@pytest.mark.parametrize(
    ("machine", "method"),
    [
        (NO_LANDLOCK, Method("mounts")),
        (LISTENER_TAKEN, Method("mounts")),
        (f"{NO_LANDLOCK}; refuse('unshare')", Method("mirror")),
        (f"{NO_LANDLOCK}; refuse('unshare', 'mknod', 'mknodat')", Method("mirror")),
        ("answer(pyseccomp.ERRNO(0), 'landlock_restrict_self')", Method("mounts")),
    ],
    ids=["no Landlock", "WSL2", "a container", "no devices", "Landlock that does not hold"],
)
def test_root_finds_another_way(machine, method):
    assert probed(machine, needs=[method]) == method


def test_a_kernel_that_claims_too_much_is_asked_for_less():
    method = probed(SCOPING_REFUSED, needs=[Method("landlock", 1)])
    assert method.kind == "landlock" and method.abi < 6


@pytest.mark.parametrize(
    ("lack", "cause"),
    [
        ("refuse('chroot')", "chroot: Operation not permitted"),
        ("refuse('setresuid')", "root may not change owners, groups or users"),
        ("refuse('unshare', 'kill')", "root may not end other users' processes"),
        ("os.geteuid = lambda: 1000", "only root can"),
    ],
)
def test_each_cause_is_named(lack, cause):
    said = probed(LISTENER_TAKEN, lack, needs=[Method("landlock", 1), Method("mirror")])
    assert "Landlock failed" in said and "seccomp: Device or resource busy" in said
    assert cause in said and "\n" not in said


def test_a_mirror_follows_its_source_and_leaves_out_secrets(tmp_path):
    library, root = tmp_path / "library", tmp_path / "root"
    for name in ("kept", "changed", "removed", "private", "opened", "course/solution"):
        (library / "a" / name).parent.mkdir(parents=True, exist_ok=True)
        (library / "a" / name).write_text(name)
    (library / "a/private").chmod(0o600)
    (tmp_path / "link").symlink_to("library")
    readable = Readable.of([f"{tmp_path}/link"], secrets=[f"{tmp_path}/link/a/course"])
    assert readable.links == {tmp_path / "link": "library"}
    assert [path.name for path in readable.paths] == [
        "changed",
        "kept",
        "opened",
        "private",
        "removed",
    ]

    mirror.reflect(f"{library}/a", str(root))
    (library / "a/removed").unlink()
    (library / "a/changed").unlink()
    (library / "a/changed").write_text("a new version")
    (library / "a/opened").chmod(0o666)
    mirror.reflect(f"{library}/a", str(root))
    assert sorted(os.listdir(root)) == ["changed", "course", "kept", "opened", "private"]
    assert (root / "changed").read_text() == "a new version"
    assert {(root / name).stat().st_mode & 0o777 for name in ("private", "opened")} == {0o644}
    assert (library / "a/private").stat().st_mode & 0o777 == 0o600

"""Root with no Landlock: under gVisor, which can mount, and in a plain container, which cannot."""

import json
import os
import subprocess
import sys

import pytest
from courses import REPOSITORY
from elsewhere.backends import NO_LANDLOCK, required
from elsewhere.guards import PYTEST, packed_checks, passes, unpack_and_test
from elsewhere.mixed_class import assert_same, grade_copy
from images import base_image
from processes import command, succeeds

from holdout.grading.backends.container import built_image
from holdout.runner.confine.method import Method

pytestmark = pytest.mark.images

PROBE = ["-m", "holdout.runner.probe"]
ON_A_VOLUME = f"--volume={Method('mirror').store}"
WITHOUT_DEVICES = f"--tmpfs={Method('mirror').store}:exec,nodev"


@pytest.fixture(scope="module")
def gvisor():
    """The words that run a command there. What it writes stays in memory."""
    words = ["runsc", "--network=none", "--ignore-cgroups", "do", f"--cwd={REPOSITORY}"]
    if os.geteuid() != 0 or not succeeds(*words, "true"):
        pytest.skip("gVisor's runsc is not installed, or cannot start here; it needs root")
    return words


@pytest.fixture(scope="module")
def docker(tmp_path_factory):
    """Gives the same for a container with Docker's default capabilities, as on Gradescope."""
    required("docker")
    (profile := tmp_path_factory.mktemp("docker") / "seccomp").write_text(json.dumps(NO_LANDLOCK))
    options = ["--rm", "-i", "--init", "--network=none", f"--security-opt=seccomp={profile}"]
    image = built_image("docker", base_image("docker"), [])
    return lambda store=ON_A_VOLUME: ["docker", "run", *options, store, image]


def chosen(*words):
    return Method.read(subprocess.check_output([*words, *PROBE], input="", text=True)).kind


def test_the_guards_tests_pass_under_gvisor(gvisor):
    assert chosen(*gvisor, sys.executable) == "mounts"
    assert passes([*gvisor, sys.executable, *PYTEST])


@pytest.mark.parametrize(
    ("store", "only"),
    [
        (ON_A_VOLUME, "not nowhere_in_the_students_memory"),  # That one searches with /proc/self.
        (WITHOUT_DEVICES, "two_students or ordinary_code or a_limit_is_named"),
    ],
    ids=["shared", "without devices"],
)
def test_the_guards_tests_pass_in_a_mirror(docker, store, only):
    assert chosen(*docker(store), "python3") == "mirror"
    assert passes([*docker(store), "sh", "-c", unpack_and_test("-k", only)], packed_checks())


@pytest.mark.parametrize("place", ["gvisor", "docker"])
def test_the_marks_are_the_same(place, mixed_class, natively, tmp_path, request):
    words = request.getfixturevalue(place)
    if place == "gvisor":
        worker = [*words, *command("holdout", "worker")]
    else:
        worker = [*words(), "python3", "-m", "holdout.grading.backends.serving"]
    assert_same(grade_copy(mixed_class, tmp_path, f"c.Holdout.worker = {worker}\n"), natively)

"""The guards again, in the ways that other kernels need. A mirror's are in `elsewhere`."""

import contextlib

import pytest
from grading.test_confinement import *  # noqa: F403

from holdout.runner import probe
from holdout.runner.confine.method import Method
from holdout.runner.server import Server

# A newer kernel that is asked for no more than the first ABI behaves as Ubuntu 22.04's does.
WAYS = {"first-landlock": Method("landlock", 1), "mounts": Method("mounts")}


@pytest.fixture(scope="module", params=WAYS)
def server(request):
    try:
        probe.try_out(method := WAYS[request.param])
    except OSError as error:
        pytest.skip(f"this way does not work here: {error}")
    with contextlib.closing(Server([], method)) as server:
        yield server

"""The settings that send grading to each place."""

import pytest
from images import base_image
from processes import command, succeeds

from holdout.grading.backends.container import ENGINES

PLACES = ["ssh", *ENGINES]
# A container's seccomp profile.
NO_LANDLOCK = {
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [{"names": ["landlock_create_ruleset"], "action": "SCMP_ACT_ERRNO"}],
}


def settings_for(place, request):
    """The lines for nbgrader_config.py that send grading there."""
    if place == "ssh":
        worker = [*request.getfixturevalue("ssh"), *command("holdout", "worker")]
        return f"c.Holdout.worker = {worker!r}\n"
    return f"{base_setting(place)}c.Holdout.container = {place!r}\n"


def base_setting(engine):
    return f"c.Holdout.container_base = {base_image(required(engine))!r}\n"


def required(engine):
    if not succeeds(engine, "info"):
        pytest.skip(f"{engine} is not installed, or does not answer")
    return engine

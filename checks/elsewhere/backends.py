"""The settings that send grading to each place."""

import shutil

import pytest
from images import base_image
from processes import command, installed, succeeds

from holdout.grading.backends.container import ENGINES

IN_IMAGES = [pytest.param(engine, marks=pytest.mark.images) for engine in ENGINES]
PLACES = ["ssh", *IN_IMAGES]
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
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    return installed(succeeds(engine, "info") and engine, f"A {engine} that answers")

"""The container that Holdout starts by itself, and its image."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from courses import ANSWERS, HOLDOUT_ON, LAB, answered, autograde, make_course, marks, submit
from elsewhere.backends import base_setting, settings_for
from images import base_image
from nbgrader.converters import NbGraderException
from processes import command, run, started, until
from rounds import configure

from holdout.course import Course
from holdout.files import write_files
from holdout.grading.backends.container import ENGINES, built_image, running_engine
from holdout.grading.backends.image import image_files

# For nbgrader_config.py, which every command reads. This process must not, or it stays so.
CANNOT_CONFINE = """\
import holdout.grading.backends.selection, holdout.runner.server
holdout.grading.backends.selection.what_confinement_lacks = lambda: "this is not Linux"
holdout.runner.server.Server.start = None
"""


@pytest.mark.images
def test_every_command_uses_a_container_where_nothing_can_confine(tmp_path):
    subprocess.run(command("holdout", "init", tmp_path), check=True)
    course = configure(Course.load(tmp_path), base_setting(running_engine() or "docker"))
    with open(course.root / "nbgrader_config.py", "a") as config:
        config.write(CANNOT_CONFINE)

    def output(*words):
        done = run(course, *words)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    assert "✓ temperatures" in output("holdout", "check")
    demo = output("holdout", "demo")
    assert re.search(r"all-right +8 / 8", demo) and re.search(r"mistake-1 +7 / 8", demo)
    assert "Building" not in demo
    output("holdout", "release")
    shutil.copytree(tmp_path / "demo/submitted/all-right", tmp_path / "submitted/all-right")
    output("holdout", "grade", "temperatures")
    assert sum(filter(None, marks(course, "all-right", "temperatures").values())) == 8


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_container_outlives_the_command(engine, how, tmp_path, request):
    course = make_course(tmp_path, config=HOLDOUT_ON + settings_for(engine, request))
    marker = f"sleep 55.{os.getpid()}"
    submit(course, "slow", answered(course, {"total": f"!{marker}"}))
    image = built_image(engine, base_image(engine), [])

    def ask(*words):
        return subprocess.run([engine, *words], capture_output=True, text=True).stdout

    def containers():
        listed = ask("ps", "--all", "--format={{.ID}} {{.Image}}").splitlines()
        return [line.split()[0] for line in listed if line.endswith(image)]

    def sleeping():
        return [each for each in containers() if marker in ask("top", each)]

    with started(course, "nbgrader", "autograde", LAB) as grader:
        [ours] = until(sleeping)
        # Ctrl-C reaches the whole group.
        (os.killpg if how == signal.SIGINT else os.kill)(grader.pid, how)
        assert grader.wait() == (130 if how == signal.SIGINT else -how)
        until(lambda: ours not in containers(), seconds=40)
    assert course.students("autograded", LAB) == []


@pytest.mark.parametrize(
    ("setting", "installed", "message"),
    [
        (None, [], "not Linux. Install Docker or Podman, and Holdout will grade in a container"),
        (None, ["podman"], "Start Podman, which is installed but fails `podman info`"),
        (True, [], "c.Holdout.container asks for a container. Install Docker or Podman.$"),
        (False, ENGINES, "not Linux. Remove `c.Holdout.container = False`, and Holdout will"),
    ],
)
def test_with_no_engine_one_message_says_what_to_do(
    tmp_path, monkeypatch, setting, installed, message
):
    course = make_course(tmp_path, config=f"{HOLDOUT_ON}c.Holdout.container = {setting}\n")
    submit(course, "waiting", answered(course, ANSWERS))
    (tmp_path / "bin").mkdir()
    for name in installed:
        (tmp_path / "bin" / name).symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(
        "holdout.grading.backends.selection.what_confinement_lacks", lambda: "not Linux"
    )
    with pytest.raises(NbGraderException, match=message):
        autograde(course)


@pytest.mark.images
def test_a_shared_folder_that_the_container_lacks_is_refused(tmp_path, request):
    (tmp_path / "shared").mkdir()
    settings = settings_for(running_engine() or "docker", request)
    config = f"{HOLDOUT_ON}{settings}c.Holdout.read_only = ['../shared']\n"
    course = make_course(tmp_path / "course", config=config)
    submit(course, "waiting", answered(course, ANSWERS))
    with pytest.raises(NbGraderException, match="shared, which is not there.*container_base"):
        autograde(course)


def install(folder, name, version, requires=(), **about):
    info = f"{name}-{version}.dist-info"
    lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {r}" for r in requires)]
    files = {f"{name}.py": "", f"{info}/METADATA": "\n".join(lines)}
    files |= {f"{info}/{file}": text for file, text in about.items()}
    files[f"{info}/RECORD"] = "\n".join(f"{file},," for file in [*files, "../../bin/tool"])
    write_files(folder, {file: text.encode() for file, text in files.items()})


def test_the_image_has_this_machines_versions_however_they_were_installed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    plain = image_files("base", [])
    from_a_folder = {"direct_url.json": '{"url": "file:///build", "dir_info": {}}'}
    needs = ["conda_built[fast]", "only_linux>=2; sys_platform == 'linux'"]
    install(tmp_path, "own", "1.0", [*needs, "pywin32; os_name == 'nt'"], **from_a_folder)
    extras = ["labelled; extra == 'fast'", "pytest; extra == 'test'"]
    install(tmp_path, "conda_built", "2.0", extras, INSTALLER="conda\n", **from_a_folder)
    install(tmp_path, "labelled", "3.1+cpu")
    assert image_files("base", []) == plain, "what no lab imports changes nothing"
    files = image_files("base", ["own"])
    added = set(files["pinned.txt"].split()) - set(plain["pinned.txt"].split())
    assert added == {b"conda-built==2.0", b"labelled==3.1"}
    assert files["others.txt"] == b"only_linux>=2"
    assert {"packages/own.py", "packages/holdout/grading/job.py"} <= files.keys()


def test_sending_jobs_needs_nothing_that_only_unix_has():
    script = """
import sys, holdout.course, holdout.repair, nbgrader.converters, platformdirs, tqdm
unix = ["fcntl", "resource", "pwd", "grp", "termios", "pty", "landlockpy", "pyseccomp"]
sys.modules.update(dict.fromkeys(unix))
import holdout.authoring.running, holdout.grading.batch
"""
    subprocess.run([sys.executable, "-c", script], check=True)

"""Builds and runs an autograder zip as Gradescope does, in a real container."""

import json
import shutil
import tempfile
import uuid
import zipfile
from pathlib import Path

from images import base_image
from processes import output_of, succeeds

from holdout.course.labs.handout import zipped
from holdout.files import digest, write_files

_NAME = "holdout-checks-gradescope"
# As in Gradescope's default image, the only Python is 3.10.
_OLD_PYTHON = """\
FROM {base}
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
COPY micromamba /tmp/
RUN rm -rf /opt/python && chmod +x /tmp/micromamba \\
 && /tmp/micromamba create -qy -c conda-forge -r /tmp/conda -p /opt/python python=3.10 pip \\
 && rm -rf /tmp/conda /tmp/micromamba
"""
# setup.sh begins with this script, which then finds its work done. So it is not repeated for
# each lab, or after each change to Holdout.
_SLOW_PART = ("install.sh", "python.txt", "pinned.txt", "others.txt")
_INSTALL = """\
FROM {base}
COPY source /autograder/source
RUN python3 -V | grep -F 3.10. && bash /autograder/source/install.sh
"""
_UNZIP = "python3 -m zipfile --extract /tmp/given.zip .; rm /tmp/given.zip"
_SET_UP = """
mkdir results submission
install source/run_autograder .
bash source/setup.sh
"""


def autograder_image(engine, archive):
    with zipfile.ZipFile(archive) as opened:
        source = {f"source/{name}": opened.read(name) for name in opened.namelist()}
    return _after(engine, _SET_UP, _with_libraries(engine, source), source)


def _with_libraries(engine, source):
    base = "python:3.10-slim"
    if micromamba := shutil.which("micromamba"):
        program = {"micromamba": Path(micromamba).read_bytes()}
        base = _built(engine, _OLD_PYTHON, base_image(engine), program)
    return _built(
        engine, _INSTALL, base, {f"source/{n}": source[f"source/{n}"] for n in _SLOW_PART}
    )


def _built(engine, recipe, base, files):
    files = files | {"Dockerfile": recipe.format(base=base).encode()}
    tag = f"{_NAME}:{digest(files)}"
    if not succeeds(engine, "image", "inspect", tag):
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), files)
            output_of(engine, "build", "--force-rm", "--tag", tag, folder)
    return tag


def _after(engine, script, base, files):
    """One layer, since on some storage drivers each step of a build reads the whole image."""
    tag = f"{_NAME}:{digest(files | {'': (base + script).encode()})}"
    if not succeeds(engine, "image", "inspect", tag):
        name = f"{_NAME}-{uuid.uuid4().hex}"
        try:
            _in_container(engine, base, script, files, f"--name={name}")
            output_of(engine, "commit", name, tag)
        finally:
            succeeds(engine, "rm", "--force", name)
    return tag


def hand_in(engine, image, folder, *options):
    """The results.json for the files in `folder`, from a fresh container of the default size."""
    files = {f"submission/{path.name}": path.read_bytes() for path in folder.iterdir()}
    script = "./run_autograder >&2; cat results/results.json"
    limits = ["--memory=768m", "--memory-swap=768m", "--cpus=0.5", "--network=none"]
    return json.loads(_in_container(engine, image, script, files, "--rm", *limits, *options))


def _in_container(engine, image, script, files, *options):
    shell = ["bash", "-ec", f"cat >/tmp/given.zip; {_UNZIP}\n{script}"]
    words = ["run", "--interactive", "--workdir=/autograder", *options, image, *shell]
    return output_of(engine, *words, input=zipped(files), text=False)

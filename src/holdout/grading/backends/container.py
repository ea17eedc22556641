"""A worker in a container of Docker's or Podman's, whose image is built on first use."""

import collections
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from holdout.errors import HoldoutError
from holdout.files import digest, write_files
from holdout.grading.backends.image import image_files, official_base

ENGINES = ("docker", "podman")
_ANSWER_SECONDS = 60
_LINES_OF_FAILURE = 20
_ISOLATION = [
    *("--network=none", "--read-only", "--security-opt=no-new-privileges"),
    # In memory, since on some overlays the disk limit cannot see an open file that was deleted.
    *("--tmpfs=/tmp:exec,mode=1777", "--workdir=/tmp", "--env=HOME=/tmp/home"),
    # Without Landlock, the students' root folder is made here. It is removed with the container.
    "--volume=/var/cache/holdout",
    "--cap-add=MKNOD",  # That needs these two, which Docker gives anyway and Podman may not.
    "--cap-add=SYS_CHROOT",
    "--log-driver=none",  # Or the engine would keep a copy of every result.
]
# Podman's own are higher than some machines let it set.
_LIMITS = {"podman": ["--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096"], "docker": []}
_WORKER = "python3 -P -m holdout.grading.backends.serving"


def running_engine(engines: Sequence[str] = ENGINES) -> str | None:
    return next((engine for engine in engines if _answer(engine, "info") is not None), None)


def how_to_get_an_engine(engines: Sequence[str] = ENGINES) -> str:
    if installed := next(filter(shutil.which, engines), None):
        return f"Start {installed.title()}, which is installed but fails `{installed} info`"
    return f"Install {' or '.join(engine.title() for engine in engines)}"


def container_command(engine: str, image: str, program: str = _WORKER) -> list[str]:
    """The container ends with its program, which ends with its input, even after `kill -9`."""
    # The shell stays as process 1, to reap the processes that students leave behind.
    shell = ["--entrypoint=sh", image, "-c", f"{program}; exit"]
    options = ["--rm", "--interactive", "--pull=never", *_ISOLATION, *_LIMITS[engine]]
    return [engine, "run", *options, *shell]


def built_image(engine: str, base: str, libraries: Iterable[str]) -> str:
    """Its tag, which changes with anything that goes into it."""
    files = image_files(base or official_base(), libraries)
    if base and not _image_id(engine, base):
        _with_progress([engine, "pull", base], f"fetch c.Holdout.container_base, {base}")
    identity = _image_id(engine, base) if base else b""  # Its name may pass to a new image.
    tag = f"holdout:{digest(files | {'': identity})}"
    if not _image_id(engine, tag):
        with TemporaryDirectory() as folder:
            write_files(Path(folder), files)
            print(
                f"Building the image that grades in {engine.title()}. This takes a few minutes, "
                "and is repeated only when the versions that are installed here change.",
                file=sys.stderr,
            )
            command = [engine, "build", "--force-rm", *_LIMITS[engine], "--tag", tag, folder]
            _with_progress(command, f"build Holdout's image on {base or official_base()}")
    return tag


def _image_id(engine: str, name: str) -> bytes:
    return _answer(engine, "image", "inspect", "--format={{.Id}}", name) or b""


def _answer(*command: str) -> bytes | None:
    try:
        return subprocess.check_output(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=_ANSWER_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return None


def _with_progress(command: list[str], purpose: str) -> None:
    """Shows the engine's latest line on a terminal, and all of them elsewhere."""
    last: collections.deque[str] = collections.deque(maxlen=_LINES_OF_FAILURE)
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        subprocess.Popen(command, **output, encoding="utf-8", errors="replace") as process,  # type: ignore[call-overload]
        tqdm(bar_format="{elapsed} {desc}", disable=None, leave=False) as status,
    ):
        for line in filter(None, map(str.strip, process.stdout)):
            last.append(line)
            if status.disable:
                print(line, file=sys.stderr)
            else:
                status.set_description_str(line)
    if process.returncode:
        raise HoldoutError(
            "\n  ".join([f"{command[0].title()} could not {purpose}:", *last])
            + "\nc.Holdout.container_base names the base image. It needs Python, and a pip that "
            "reaches an index with the versions that are installed here."
        )

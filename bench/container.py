"""Times a class in a container beside the same class natively, once the image is built."""

import shutil
import sys
import tempfile
from pathlib import Path

import click
from classes import REPOSITORY, copy_course, hand_in_class
from run import CLASS, LECTURE, require_same_marks, timed

from holdout.grading.backends.container import ENGINES, running_engine

sys.path.append(str(REPOSITORY / "checks"))
from images import base_image

MOST = 1.25  # Times the native time.


def bench_container(folder: Path, size: int = CLASS) -> None:
    if not (engines := [engine for engine in ENGINES if running_engine([engine])]):
        click.echo("container: skipped, since neither Docker nor Podman answers")
        return
    native = copy_course(folder / "native", LECTURE)
    hand_in_class(native, LECTURE, size)
    usual = timed(native, "nbgrader", "autograde", LECTURE).seconds
    click.echo(f"{LECTURE}, {size} students natively: {usual:.1f} s")
    for engine in engines:
        settings = [
            f"--Holdout.container={engine}",
            f"--Holdout.container_base={base_image(engine)}",
        ]
        first, course = (copy_course(folder / name, LECTURE) for name in (f"{engine}-1", engine))
        hand_in_class(first, LECTURE, 1)
        timed(first, "nbgrader", "autograde", LECTURE, *settings)  # This builds the image.
        shutil.copytree(native.root / "submitted", course.root / "submitted")
        seconds = timed(course, "nbgrader", "autograde", LECTURE, *settings).seconds
        click.echo(
            f"  in {engine.title()}: {seconds:.1f} s, which is {seconds / usual:.2f} times that; "
            f"the target is {MOST}"
        )
        require_same_marks(native, course)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        bench_container(Path(name), *map(int, sys.argv[1:]))

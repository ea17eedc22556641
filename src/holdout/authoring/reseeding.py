"""`holdout reseed`: draws new data for a lab with `staff/draws/LAB.py`, until its claims hold."""

import json
import random
import runpy
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from holdout.authoring.data import refuse_if_submitted
from holdout.course import Course, copy_self_checks, expected_file, private_folder
from holdout.errors import HoldoutError
from holdout.files import remove, replace_file
from holdout.grading.expected import FalseClaims, release_lab, store_expected

_MOST_DRAWS = 10_000  # Of one data set, until its own assertions hold.
_MOST_RUNS = 30  # Of the solution, until the notebook's claims hold.
Files = dict[Path, bytes]


def draws_file(course: Course, lab: str) -> Path:
    return course.root / "staff" / "draws" / f"{lab}.py"


def reseed(course: Course, lab: str, seed: int | None = None) -> int:
    """Whole or not at all. Returns the number of variants. The seed is kept nowhere."""
    with course.changing(lab):
        refuse_if_submitted(course, lab)
        draws = _Draws(course, lab, secrets.randbits(128) if seed is None else seed)
        folders = (draws.data, draws.private)
        before = {path: path.read_bytes() for path in _files_in(*folders)}
        try:
            remove(*(folder / "variants" for folder in folders))
            _draw_until_true(course, lab, draws)
            release_lab(course, lab)
        except BaseException:
            remove(*(folder / "variants" for folder in folders), *_files_in(*folders))
            _write(before)
            copy_self_checks(course, lab)
            raise
    return draws.variants


def _draw_until_true(course: Course, lab: str, draws: "_Draws") -> None:
    wanted = {None, *range(draws.variants)}
    for run in range(1, _MOST_RUNS + 1):
        for variant in sorted(wanted, key=str):
            _write(draws.draw(variant))
        try:
            store_expected(course, lab)
            return
        except FalseClaims as error:
            if run == _MOST_RUNS:
                raise HoldoutError(
                    f"{_MOST_RUNS} draws broke a claim, so the data is as it was. {error}\n"
                    f"Loosen the claim, or assert it in {draws.path}, where a draw is quicker."
                ) from error
            wanted = error.variants


class _Draws:
    def __init__(self, course: Course, lab: str, seed: int) -> None:
        self.path, self._seeds = draws_file(course, lab), random.Random(seed)
        self.data, self.private = course.folder("source", lab) / "data", private_folder(course, lab)
        self._reserved = expected_file(course, lab)
        if not self.path.exists():
            raise HoldoutError(f"{lab} has no data to draw: there is no {self.path}.")
        self._names = self._call(runpy.run_path, str(self.path))
        self.variants = int(self._names.get("VARIANTS", 0))
        if bool(self.variants) != ("draw_variant" in self._names) or not (
            self.variants or "draw" in self._names
        ):
            raise HoldoutError(f"{self.path} must define `draw`, or `VARIANTS` and `draw_variant`.")

    def draw(self, variant: int | None) -> Files:
        """None stands for the data that all students share."""
        if not (function := self._names.get("draw" if variant is None else "draw_variant")):
            return {}
        for _ in range(_MOST_DRAWS):
            try:
                drawn = self._call(function, self._seeds.getrandbits(128))
            except AssertionError as error:
                broken = error
            else:
                return self._call(self._placed, drawn, variant)
        raise HoldoutError(f"{_MOST_DRAWS:,} draws failed an assertion in {self.path}: {broken}")

    def _placed(self, drawn: Mapping[str, Any], variant: int | None) -> Files:
        files = {}
        for name, value in drawn.items():
            folder = self.private if name.startswith("private/") else self.data
            folder = folder if variant is None else folder / "variants" / str(variant)
            path = folder / name.removeprefix("private/")
            if path == self._reserved or not path.resolve().is_relative_to(folder.resolve()):
                raise ValueError(f"a file cannot be called {name!r}")
            files[path] = _as_bytes(value)
        return files

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except AssertionError:
            raise
        except Exception as error:
            raise HoldoutError(f"{self.path} failed: {type(error).__name__}: {error}") from error


def _as_bytes(value: Any) -> bytes:
    if hasattr(value, "to_csv"):
        value = value.to_csv(index=False, lineterminator="\n")
    elif not isinstance(value, bytes | str):
        value = json.dumps(value, default=lambda array: array.tolist()) + "\n"
    return value.encode() if isinstance(value, str) else value


def _files_in(*folders: Path) -> list[Path]:
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


def _write(files: Files) -> None:
    for path, content in files.items():
        replace_file(path, content)

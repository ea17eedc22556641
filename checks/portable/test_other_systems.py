"""What can be shown of macOS and Windows on Linux."""

import os
import random
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest
from courses import LAB
from disk import make_zip
from downloads import run_import
from processes import command
from rounds import configure, exported, mark, source_cells, work

from holdout import files
from holdout.errors import HoldoutError


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(files, "WINDOWS", True)
    monkeypatch.setattr(files, "IGNORES_CASE", True)


def on_windows(course, *words):
    script = Path(__file__).with_name("as_on_windows.py")
    done = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", script, *words],
        cwd=course.root,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},  # As when output goes to a file there.
        capture_output=True,
        encoding="cp1252",
    )
    assert not done.returncode and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="it imitates Windows by Linux's means")
def test_a_round_under_the_rules_of_windows(course, tmp_path):
    course = configure(course, f"c.Holdout.worker = {command('holdout', 'worker')!r}")
    extras = ["why?.csv", "aux.txt", "at 9:30/c.txt", "Notes.txt", "notes.txt", "DATA/numbers.txt"]
    handed_in = {f"Łucja/{name}": name for name in extras}
    pattern = ["--pattern", "(?P<login>[^/]+)/(?P<file>.+)"]
    for total in ("total = 41", "total = 42  # Zażółć"):
        handed_in["Łucja/lab.ipynb"] = work(course, total=total)
        on_windows(course, "import", LAB, make_zip(tmp_path / "in.zip", handed_in), *pattern)
        on_windows(course, "grade", LAB)
        with source_cells(course) as cells:
            cells["intro"].source += " Again."
    kept = (path for path in course.folder("submitted", LAB, "Łucja").rglob("*") if path.is_file())
    assert set(extras) <= {path.read_text() for path in kept}
    mark(course, "Łucja", 2, "Świetnie.")
    on_windows(course, "grade", LAB)
    on_windows(course, "export", LAB, "-o", "marks.csv")
    assert exported(course)["Łucja"]["score"] == "7"
    on_windows(course, "restore")
    on_windows(course, "new-term", "--to", tmp_path / "archive")


def test_any_names_are_written_apart_and_inside(windows, tmp_path):
    chance = random.Random(0)
    pieces = [*"aA_.:?\\ ", "é", "e\u0301", "nul", "COM1", ".."]

    def part():
        return "".join(chance.choices(pieces, k=chance.randint(1, 3)))

    names = {f"{part()}/{part()}" for _ in range(400)} | {"A.txt", "a.txt/b"}
    files.write_files(tmp_path, {name: name.encode() for name in sorted(names)})
    paths = [path.relative_to(tmp_path) for path in tmp_path.rglob("*")]
    assert len({files.as_compared(str(path)) for path in paths}) == len(paths)
    for path in paths:
        there = PureWindowsPath(path)
        assert there.parts == path.parts and not there.drive and not there.is_reserved()
        assert path.name == path.name.rstrip(". ")
    assert {p.read_text("utf-8") for p in tmp_path.rglob("*") if p.is_file()} == names


def test_a_sheet_that_is_open_in_excel_is_named_and_kept(windows, tmp_path, monkeypatch):
    def in_use(source, target):
        raise PermissionError(13, "Access is denied")

    (sheet := tmp_path / "marks.csv").write_bytes(b"old")
    monkeypatch.setattr(os, "replace", in_use)
    with pytest.raises(PermissionError, match="marks.csv cannot be replaced. If it is open"):
        files.replace_file(sheet, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_ids_that_cannot_have_a_folder_of_their_own(windows, course):
    twins = {"twin.ipynb": work(course), "TWIN.ipynb": work(course, total="total = 1")}
    assert "'TWIN' and 'twin' would share a folder" in run_import(course, twins, status=1)
    said = run_import(course, {"aux.ipynb": work(course), "twin.ipynb": work(course)})
    assert "'aux' cannot be a student's id" in said
    assert course.students("submitted", LAB) == ["twin"]


def test_the_courses_folders_are_known_in_any_case(windows, course):
    with pytest.raises(HoldoutError, match="belongs to the course"):
        course.require_own_file(course.root / "Source" / LAB / "marks.csv")


def test_a_look_in_finder_withholds_no_mark(graded):
    mark(graded, "all-right", 2)
    for step in ("source", "release", "submitted"):
        folder = graded.folder(step, LAB, "all-right" if step == "submitted" else ".")
        (folder / ".DS_Store").write_text(step)
    assert exported(graded)["all-right"]["score"] == "7"

"""Which file is graded, and what is said when none can be."""

import json
import os

import courses
import nbformat
import pytest
from courses import by_id
from damage import Lab, new_cell, saved, strip
from disk import zip_bytes
from hypothesis import given
from hypothesis import strategies as st
from repaired import FULL, LAB, earned
from seeded import seeded

from holdout import archives
from holdout.course.submissions.reading import read_submission
from holdout.errors import Unreadable
from holdout.files import digest
from holdout.repair import rebuild

pytestmark = pytest.mark.quick

SOLVED, UNTOUCHED = saved(LAB.handed_in(courses.ANSWERS)), saved(LAB.handed_in({}))
MASTERS = {"lab": LAB.master}
# As in many courses, it shares its ids with the other lab.
OTHER = Lab(
    [
        courses.cell("intro", "# Sorting things\n\nBubbles rise.", markdown=True),
        courses.cell("setup", "words = ['pear', 'apple']"),
        courses.cell("total", courses.solution("ordered = sorted(words)"), solution=True),
        courses.cell("total-test", "assert ordered[0] == 'apple'", points=1),
    ]
)


def stripped(notebook):
    strip(notebook.cells)
    return saved(notebook)


def handed_in(root, files, limit_mb=1):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return read_submission(root, limit_mb, ["*.pyc", "feedback"])


@pytest.mark.parametrize(
    "name",
    ["Copy of lab (1).ipynb", "a/b/lab.ipynb", "lab.ipynb.txt", "LAB.IPYNB", "lab.json", "work"],
)
def test_a_notebook_is_found_under_any_name(name):
    result = rebuild({name: SOLVED, "Untitled.ipynb": b""}, MASTERS).notebooks["lab"]
    assert earned(result.notebook) == FULL
    [repair] = result.repairs
    assert name in repair.message and not repair.review


def in_version_3():
    return nbformat.writes(LAB.handed_in(courses.ANSWERS), version=3).encode()


def from_colab():
    notebook = LAB.handed_in(courses.ANSWERS)
    for cell in notebook.cells:
        cell.metadata, cell.source = {"id": cell.pop("id")}, cell.source.splitlines(keepends=True)
    return saved({**notebook, "nbformat_minor": 0, "metadata": {"colab": {}}})


def retyped_from_nothing():
    sources = [courses.ANSWERS["double"], courses.ANSWERS["total"]]
    return saved(nbformat.v4.new_notebook(cells=[*map(new_cell, sources)]))


@pytest.mark.parametrize(
    "save",
    [
        lambda: b"\xef\xbb\xbf" + SOLVED,
        lambda: SOLVED.decode().encode("utf-16"),
        lambda: SOLVED.replace(b"\n", b"\r\n"),
        lambda: SOLVED.replace(b"Because", rb"\ud83d"),
        in_version_3,
        from_colab,
        retyped_from_nothing,
    ],
)
def test_however_it_was_saved(save):
    notebook = rebuild({"lab.ipynb": save()}, MASTERS).notebooks["lab"].notebook
    assert earned(notebook) == FULL
    assert nbformat.writes(notebook).encode()


@pytest.mark.parametrize(
    ("files", "graded"),
    [
        ({"lab.ipynb": UNTOUCHED, "lab-Copy1.ipynb": SOLVED}, "lab-Copy1.ipynb"),
        ({"lab.ipynb": SOLVED, "z.ipynb": SOLVED, "old/lab.ipynb": SOLVED}, "lab.ipynb"),
        ({"lab (9).ipynb": SOLVED, "lab (10).ipynb": SOLVED}, "lab (10).ipynb"),
        ({"lab.ipynb": SOLVED[:500], "backup.ipynb": SOLVED}, "backup.ipynb"),
    ],
)
def test_a_choice_between_copies_is_flagged(files, graded):
    repairs = rebuild(files, MASTERS).notebooks["lab"].repairs
    assert any(f"{graded!r} was graded" in repair.message for repair in repairs)
    assert any(repair.review for repair in repairs)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no notebook"),
        ({"lab.py": b"total = 42", "lab.pdf": b"%PDF"}, "only 'lab.pdf', 'lab.py'"),
        ({"lab.zip": b"PK"}, "zip is damaged"),
        ({"lab.ipynb": b""}, "is empty"),
        ({"lab.ipynb": SOLVED[:900]}, "truncated"),
        ({"lab.ipynb": SOLVED[:900], "release/lab.ipynb": UNTOUCHED}, "truncated"),
        ({"lab.ipynb": b"%PDF-1.7"}, "a PDF"),
        ({"lab.ipynb": b"\n<!DOCTYPE html>"}, "a web page"),
        ({"lab.ipynb": b"total = 42"}, "not a notebook"),
        ({"lab.ipynb": b"[1]"}, "no list of cells"),
        ({"lab.ipynb": b'{"a":' * 100_000 + b"1" + b"}" * 100_000}, "damaged"),
        ({"lab.ipynb": SOLVED.replace(b"\n", b"\n<<<<<<< HEAD\n", 1)}, "merge conflict"),
        ({"lab.ipynb": SOLVED.replace(b"Because", b"Caf\xe9")}, "UTF-8"),
        ({"lab.ipynb": b'{"cells": []}'}, "empty notebook"),
        ({"lab.ipynb": saved(OTHER.handed_in())}, "another lab.*Sorting things"),
        ({"lab.ipynb": stripped(OTHER.handed_in())}, "another lab"),
        ({"lab.ipynb": saved({"cells": [{}] * 10_001})}, "10,000 cells"),
        ({f"{n}.ipynb": b"" for n in range(51)}, "50 notebooks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_work_is_named_with_its_cause(files, cause):
    with pytest.raises(Unreadable, match=cause):
        rebuild(files, MASTERS)


def test_an_assignment_of_several_notebooks():
    masters, other = {**MASTERS, "sorting": OTHER.master}, saved(OTHER.handed_in())
    swapped = rebuild({"lab.ipynb": other, "sorting.ipynb": SOLVED}, masters).notebooks
    assert earned(swapped["lab"].notebook) == FULL
    assert by_id(swapped["sorting"].notebook)["total"].source == "ordered = sorted(words)"
    assert list(rebuild({"lab.ipynb": SOLVED}, masters).notebooks) == ["lab"]
    with pytest.raises(Unreadable, match="'sorting.ipynb' is .*truncated"):
        rebuild({"lab.ipynb": SOLVED, "sorting.ipynb": other[:300]}, masters)


def test_other_files_are_rooted_at_the_notebook():
    files = {"timestamp.txt": b"late", "work/timestamp.txt": b"early", "elsewhere.py": b""}
    files |= {"work/mine.ipynb": SOLVED, "work/lib/helper.py": b"x = 1"}
    assert rebuild(files, MASTERS).files == {"timestamp.txt": b"late", "lib/helper.py": b"x = 1"}


def test_only_the_students_regular_files_are_read(tmp_path):
    (secret := tmp_path / "secret").mkdir()
    (secret / "key.txt").write_text("secret")
    (work := tmp_path / "work").mkdir()
    (work / "link.txt").symlink_to(secret / "key.txt")
    (work / "linked").symlink_to(secret)
    os.mkfifo(work / "pipe")
    junk = [".ipynb_checkpoints/lab-checkpoint.ipynb", "._lab.ipynb", "a/b.pyc", "feedback/a"]
    assert handed_in(work, dict.fromkeys([*junk, "a/b.py"], b"x")) == {"a/b.py": b"x"}
    with pytest.raises(Unreadable, match="symbolic link"):
        read_submission(work / "linked", 1, [])


def test_a_zip_with_a_notebook_reads_as_a_folder(tmp_path):
    members = {"w/lab.ipynb": SOLVED, "w/a": b"", "w/a/b.py": b"", "w/../../out.py": b""}
    archive = zip_bytes(members | {"__MACOSX/w/._lab.ipynb": b"", "w\\data.zip": b"PK"})
    files = handed_in(tmp_path, {"lab.zip": archive, "data.zip": zip_bytes({"a.csv": b""})})
    assert "data.zip" in files
    rebuilt = rebuild(files, MASTERS)
    assert earned(rebuilt.notebooks["lab"].notebook) == FULL
    assert sorted(rebuilt.files) == ["a/b.py", "data.zip"]


def test_the_names_in_a_zip_stay_as_stored_fingerprints_have_them(tmp_path):
    names = ["./w//lab.ipynb", "/top", "w\\b", "e\u0301", "XX", "../out", "w/c.pyc", "w/.git/d"]
    unflagged = zip_bytes(dict.fromkeys(names, b"x")).replace(b"XX", "é".encode())
    files = handed_in(tmp_path, {"a.zip": unflagged})
    assert list(files) == [f"a.zip/{n}" for n in ("e\u0301", "top", "w/b", "w/lab.ipynb", "├⌐")]
    assert digest(files) == "32a2a348f025eae8d784ee3e"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"big.csv": bytes(2**20 + 1)}, "1 MB.*big.csv"),
        ({"a.zip": zip_bytes({"lab.ipynb": bytes(2**21)})}, "1 MB"),
        ({str(n): b"" for n in range(31)}, "more than 30 files"),
        ({"a/" * 21 + "b": b""}, "nested"),
    ],
    ids=["size", "unzipped size", "count", "depth"],
)
def test_limits(tmp_path, monkeypatch, files, cause):
    monkeypatch.setattr(archives, "MAX_FILES", 30)
    with pytest.raises(Unreadable, match=cause):
        handed_in(tmp_path, files)


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


ODD = st.sampled_from([None, True, -1, 1e400, "", "\ud800", "x\0", [], ["a"], [1], {}, {"a": {}}])


@seeded(200)
@given(st.lists(st.tuples(st.integers(0, 999), ODD), max_size=8), st.booleans())
def test_any_json_is_repaired_or_refused(changes, keep_outputs):
    content = json.loads(SOLVED)
    spots = list(places(content))
    for number, value in changes:
        node, key = spots[number % len(spots)]
        node[key] = value
    try:
        rebuilt = rebuild({"lab.ipynb": json.dumps(content).encode()}, MASTERS, keep_outputs)
    except Unreadable as error:
        assert "'lab.ipynb' is" in str(error)
    else:
        nbformat.validate(rebuilt.notebooks["lab"].notebook)

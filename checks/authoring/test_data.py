import hashlib
import socket

import pytest
from courses import LAB, answered, make_course, submit
from disk import contents, make_zip, replace_in
from rounds import holdout

BUNDLED, ORIGINAL = b"1\n2\n39\n", b"5\n6\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory, serve):
    folder = tmp_path_factory.mktemp("site")
    (folder / "numbers.txt").write_bytes(ORIGINAL)
    make_zip(folder / "more.zip", {"inside/more": "zipped"})
    return folder, serve(folder)


@pytest.fixture
def course(tmp_path, site):
    folder, address = site
    course = make_course(tmp_path)
    (tmp_path / "staff").mkdir()
    (tmp_path / "staff" / "data.toml").write_text(f"""
        [[lab]]
        file = "numbers.txt"
        url = "{address}/numbers.txt"
        sha256 = "{hashlib.sha256(ORIGINAL).hexdigest()}"
        [[lab]]
        file = "more.txt"
        url = "{address}/more.zip"
        sha256 = "{hashlib.sha256((folder / "more.zip").read_bytes()).hexdigest().upper()}"
        member = "inside/more"
    """)
    return course


def edit_manifest(course, old, new):
    replace_in(course.root / "staff" / "data.toml", old, new)


def test_it_switches_source_and_release_and_goes_back(course):
    before = contents(course.root / "source") | contents(course.root / "release")

    assert "switched to the original data" in holdout(course, "data")
    for step in ("source", "release"):
        data = course.folder(step, LAB) / "data"
        assert (data / "numbers.txt").read_bytes() == ORIGINAL
        assert (data / "more.txt").read_text() == "zipped"
        assert "more.zip" in (data / "ORIGINAL.md").read_text()
    assert "has the original data already" in holdout(course, "data")

    holdout(course, "data", "--bundled")
    assert contents(course.root / "source") | contents(course.root / "release") == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("/more.zip", "/gone.zip", "It answers 404"),
        ("/more.zip", "/numbers.txt", "does not have the checksum"),
        ("/more.zip", "/cut-off", "The data is as it was"),
        ("inside/more", "elsewhere", "is not a zip that holds elsewhere"),
        ('"more.txt"', '"../lab.ipynb"', "lab, entry 2, file"),
        ("[[lab]]", "[[lap]]", "There is no lab 'lap'"),
    ],
)
def test_a_failure_of_the_last_file_changes_nothing(course, old, new, message):
    edit_manifest(course, old, new)
    before = contents(course.root)
    assert message in holdout(course, "data", status=1)
    assert contents(course.root) == before


def test_being_offline_is_named(course, site):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        edit_manifest(course, site[1], f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "Are you offline?" in holdout(course, "data", status=1)


def test_a_source_that_cannot_be_released_gets_its_data_back(course):
    (course.folder("source", LAB) / "lab.ipynb").write_text("{")
    before = contents(course.root)
    holdout(course, "data", status=1)
    assert contents(course.root) == before


@pytest.mark.parametrize("where", ["folder", "gradebook"])
def test_a_lab_with_submissions_keeps_its_data(course, where):
    if where == "folder":
        submit(course, "all-right", answered(course))
    else:
        with course.gradebook() as gradebook:
            gradebook.add_student("all-right")
            gradebook.add_submission(LAB, "all-right")
    assert "has submissions" in holdout(course, "data", status=1)
    assert (course.folder("source", LAB) / "data" / "numbers.txt").read_bytes() == BUNDLED

import json
import shutil
import zipfile

import pytest
from courses import LAB, cell, make_course, small_lab
from disk import make_zip, snapshot, zip_bytes
from downloads import CANVAS_SHEET, MOODLE_SHEET, run_import
from hypothesis import given
from hypothesis import strategies as st
from rounds import configure, handed_in, holdout, work, write
from seeded import seeded

from holdout.course import read_standings
from holdout.course.submissions.receipts import read_receipt
from holdout.lms.people import usable_id
from holdout.lms.unpacking import stays_inside

pytestmark = pytest.mark.quick

UUID = "0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"
LIST = "login,name\nall-right,Allé Right\na_late,Student Late\n"


def notebooks(course, lab=LAB):
    return {student: files.get("lab.ipynb") for student, files in handed_in(course, lab).items()}


@pytest.mark.parametrize(
    ("name", "roster", "student", "late"),
    [
        ("rightallé_101_9_lab.ipynb", CANVAS_SHEET, "all-right", False),
        ("submissions/rightallé_101_9_lab-1.ipynb", None, "101", False),
        (f"rightallé_101_9_lab-{UUID}.ipynb", LIST, "all-right", False),
        ("latestudent_LATE_102_9_lab.ipynb", CANVAS_SHEET, "late", True),
        ("late_student_late_102_9_lab.ipynb", None, "102", True),
        ("late_102_9_lab.ipynb", None, "102", True),
        ("101_9_lab.ipynb", None, "101", False),
        ("LATE_anon_x7Kq2_9_lab.ipynb", CANVAS_SHEET, "lab-anon-x7Kq2", True),
        ("Allé Right_5521_assignsubmission_file_/lab.ipynb", LIST, "all-right", False),
        ("Alle\u0301 Right_5521_assignsubmission_file_lab.ipynb", LIST, "all-right", False),
        (
            "Participant_5522_assignsubmission_file/lab.ipynb",
            MOODLE_SHEET,
            "late@example.edu",
            True,
        ),
        ("Lab_1_a_late_attempt_2027-03-03-16-05-44_lab.ipynb", LIST, "a_late", False),
        ("Lab 1_a@b.edu_attempt_2027-03-03-16-05-44_lab.ipynb", None, "a@b.edu", False),
        ("Lab Download/7-8 - Allé Right - Mar 3, 2027 105 PM/lab.ipynb", LIST, "all-right", False),
        ("class\\007.ipynb", CANVAS_SHEET, "007", False),
        ("ALL-RIGHT.IPYNB", LIST, "all-right", False),
        ("Right, Alle.ipynb", LIST, "all-right", False),
    ],
)
def test_names_lead_to_the_student(course, name, roster, student, late):
    run_import(course, {name: "work", "__MACOSX/._x.ipynb": ""}, roster=roster)
    assert handed_in(course) == {student: {"lab.ipynb": "work"}}
    assert read_receipt(course, LAB, student).late == late


def test_other_files_keep_their_names(course):
    names = ["lab.ipynb", "data-1.csv", "a_1_2_b - c.py"]
    run_import(course, {f"x_101_{i}_{name}": "" for i, name in enumerate(names, 1)})
    assert sorted(handed_in(course)["101"]) == sorted(names)


def test_a_custom_pattern(course):
    run_import(course, {"r#all-right#lab.ipynb": "x"}, "--pattern", "r#(?P<login>.+)#(?P<file>.+)")
    assert notebooks(course) == {"all-right": "x"}


@pytest.mark.parametrize(
    "names",
    [
        ["x_101_9_lab.ipynb", "x_101_10_lab-1.ipynb"],
        [f"101-8 - A B - Mar 3, 2027 {time} - lab.ipynb" for time in ("1005 AM", "105 PM")],
        [f"Lab_101_attempt_2027-03-0{day}-16-05-44_lab.ipynb" for day in (3, 4)],
    ],
)
@pytest.mark.parametrize("imports", [[[0], [1], [0]], [[1], [0]], [[1, 0]], [[0], [0, 1]]])
def test_the_latest_attempt_wins_and_the_earlier_is_kept(course, names, imports):
    for chosen in imports:
        files = {names[i]: f"attempt {i}" for i in chosen}
        run_import(course, files)
        before = snapshot(course.root / "submitted"), (course.root / "gradebook.db").read_bytes()
        run_import(course, files)
        assert snapshot(course.root / "submitted") == before[0]
        assert (course.root / "gradebook.db").read_bytes() == before[1]
    assert notebooks(course) == {"101": "attempt 1"}
    kept = (course.root / "submitted" / ".imports").rglob("*.ipynb")
    assert [path.read_text() for path in kept] == ["attempt 0"]


def test_without_an_order_an_earlier_download_is_recognised(course):
    for text in ("first", "second", "first"):
        said = run_import(course, {"a.ipynb": text})
    assert notebooks(course) == {"a": "second"} and "Kept aside, as older" in said


def test_a_later_attempt_without_a_notebook_does_not_displace_one(course):
    start = "Lab_a_attempt_2027-03-0"
    said = run_import(course, {f"{start}3-10-00-00_lab.ipynb": "x", f"{start}4-10-00-00_a.pdf": ""})
    assert notebooks(course) == {"a": "x"} and "an earlier one counts (1): a" in said


@pytest.mark.parametrize("step", [1, -1])
def test_nor_does_it_across_imports(course, step):
    for name in ["x_1_8_lab.ipynb", "x_1_9_notes.pdf"][::step]:
        run_import(course, {name: "x"})
    assert handed_in(course) == {"1": {"lab.ipynb": "x"}}


@pytest.mark.parametrize("later", ["lab (1).ipynb", "final.ipynb", "lab.zip"])
@pytest.mark.parametrize("step", [1, -1])
def test_two_canvas_zips_are_two_attempts(course, tmp_path, later, step):
    content = zip_bytes({"lab.ipynb": "new"}) if "zip" in later else "new"
    zips = [
        make_zip(tmp_path / "1.zip", {"x_1_8_lab.ipynb": "old", "x_1_7_old.py": ""}),
        make_zip(tmp_path / "2.zip", {f"x_1_9_{later}": content}),
    ]
    holdout(course, "import", LAB, *zips[::step])
    assert list(handed_in(course)["1"].values()) == ["new"]


def test_so_are_two_that_were_unpacked_into_one_folder(course):
    (course.root / "in").mkdir()
    write(course, "in/x_1_8_lab.ipynb", "old")
    write(course, "in/x_1_9_lab (1).ipynb", "new")
    holdout(course, "import", LAB, "in")
    assert handed_in(course) == {"1": {"lab (1).ipynb": "new"}}


@pytest.mark.parametrize(
    ("name", "others"),
    [("lab.ipynb.txt", ""), ("download", ""), ("my.zip", ".venv/lib"), ("my.zip", "images")],
)
def test_a_later_attempt_counts_if_grading_can_read_it(course, name, others):
    run_import(course, {"x_1_8_lab.ipynb": work(course, total="total = 41")})
    content = work(course)
    if others:
        files = {"lab.ipynb": content} | {f"{others}/{n}.py": "" for n in range(300)}
        content = zip_bytes(files)
    assert "Replacing earlier work (1)" in run_import(course, {f"x_1_9_{name}": content})
    holdout(course, "grade", LAB)
    assert read_standings(course, LAB)["1"].score == 5


@pytest.fixture(scope="module")
def other_lab(tmp_path_factory):
    """A course whose lab has the same ids, and other text."""
    cells = [cell("intro", "# Trees and forests", markdown=True)]
    cells += [each for each in small_lab() if each.id in ("double", "total")]
    cells += [cell(f"{name}-test", f"assert grow({name!r})", points=1) for name in ("double", "x")]
    return make_course(tmp_path_factory.mktemp("other"), cells)


@pytest.mark.parametrize(("in_course", "words"), [(True, "but on other"), (False, "another lab's")])
def test_another_labs_zip_is_refused(course, other_lab, in_course, words):
    if in_course:
        shutil.copytree(other_lab.folder("source", LAB), course.folder("source", "other"))
    assert words in run_import(course, {"x_1_99_lab.ipynb": work(other_lab)}, status=1)
    assert not (course.root / "submitted").exists()


@pytest.mark.parametrize("step", [1, -1])
def test_one_students_wrong_notebook_never_displaces_the_right_one(course, other_lab, step):
    right = work(course)
    for files in [{"x_1_8_lab.ipynb": right}, {"x_1_9_lab.ipynb": work(other_lab)}][::step]:
        run_import(course, files | {"y_2_5_lab.ipynb": right})
    assert notebooks(course)["1"] == right


@pytest.mark.parametrize("imports", [[[0], [1]], [[1], [0]], [[0, 1]], [[1, 0], [1, 0]]])
def test_names_that_differ_in_accents_are_two_people(course, imports):
    senders = ["Allé Right_5521", "Alle Right_5530"]
    for chosen in imports:
        files = {f"{senders[i]}_assignsubmission_file/lab.ipynb": senders[i] for i in chosen}
        files["Student Late_5522_assignsubmission_file/lab.ipynb"] = ""
        said = run_import(course, files, roster=LIST)
    assert notebooks(course)["all-right"] == senders[0]
    assert ("Files not imported (1):\n  Alle Right" in said) == (1 in imports[-1])


@pytest.mark.parametrize(
    ("names", "roster", "expected"),
    [
        (["team_3_40117_9920031_lab.ipynb"], None, {"40117": ["lab.ipynb"]}),
        (["team_3_LATE_40117_9920031_lab.ipynb"], None, {"40117": ["lab.ipynb"]}),
        (["3_40117_9920031_lab.ipynb"], None, {"40117": ["lab.ipynb"]}),
        (["team_2027_101_9_lab.ipynb"], CANVAS_SHEET, {"all-right": ["lab.ipynb"]}),
        (["x_40117_9920031_20271234_lab.ipynb"], None, {"40117": ["20271234_lab.ipynb"]}),
        (
            ["team_2027_40117_9920031_lab.ipynb", "x_40200_9920035_lab.ipynb"],
            None,
            {"40117": ["lab.ipynb"], "40200": ["lab.ipynb"]},
        ),
    ],
)
def test_a_number_in_a_groups_or_a_files_name_is_no_user(course, names, roster, expected):
    run_import(course, dict.fromkeys(names, ""), roster=roster)
    assert {student: list(files) for student, files in handed_in(course).items()} == expected


def test_a_receipt_of_format_1_is_read(course):
    run_import(course, {"x_LATE_1_9_lab.ipynb": "new"})
    path = course.root / "submitted" / ".imports" / LAB / "1" / "receipt.json"
    stored = json.loads(path.read_text())
    fields = ("lms", "sender", "digest", "order", "late", "feedback_prefix")
    path.write_text(json.dumps({name: stored[name] for name in fields}))
    assert "1 unchanged" in run_import(course, {"x_LATE_1_9_lab.ipynb": "new"})
    assert "Kept aside" in run_import(course, {"x_1_8_lab.ipynb": "old"})


def test_a_students_own_zip_is_unpacked(course):
    inner = zip_bytes({"my/lab.ipynb": "x", "my/timestamp.txt": "2000-01-01"})
    unsafe = zip_bytes({"../lab.ipynb": "x"})
    files = {"a_1_9_my.zip": inner, "b_2_8_my.zip": unsafe}
    assert "Handed in no notebook (1): 2" in run_import(course, files)
    assert [path.name for path in course.folder("submitted", LAB, "1").iterdir()] == ["lab.ipynb"]


def test_names_in_utf8_are_read_also_where_a_zip_does_not_say_so(course):
    inner = zip_bytes({"lab.ipynb": "x", "cafXX.py": ""}).replace(b"XX", "é".encode())
    path = make_zip(course.root.parent / "in.zip", {"a_1_9_my.zip": inner, "b_2_8_YY.ipynb": ""})
    path.write_bytes(path.read_bytes().replace(b"_YY", "_é".encode()))
    holdout(course, "import", LAB, path)
    found = {student: sorted(files) for student, files in handed_in(course).items()}
    assert found == {"1": ["café.py", "lab.ipynb"], "2": ["é.ipynb"]}


@pytest.mark.parametrize("odd", ["../up.py", "lab.ipynb/in.py", "a\nb.py", "unbounded.py"])
def test_a_students_zip_stays_packed_unless_all_of_it_is_safe(course, odd):
    member = zipfile.ZipInfo(odd)
    member.compress_type = zipfile.ZIP_BZIP2 if "unbounded" in odd else zipfile.ZIP_STORED
    run_import(course, {"a_1_9_my.zip": zip_bytes({"lab.ipynb": "", "b.ipynb": "", member: ""})})
    assert [path.name for path in course.folder("submitted", LAB, "1").iterdir()] == ["my.zip"]


@pytest.mark.parametrize("rosters", [(CANVAS_SHEET, None), (None, CANVAS_SHEET), (LIST, None)])
def test_an_id_stays_the_same_across_labs(course, rosters):
    shutil.copytree(course.folder("source", LAB), course.folder("source", "next"))
    for lab, roster in zip((LAB, "next"), rosters, strict=True):
        run_import(course, {"rightallé_101_9_lab.ipynb": lab}, roster=roster, lab=lab)
    student = "all-right" if rosters[0] else "101"
    assert (notebooks(course), notebooks(course, "next")) == ({student: LAB}, {student: "next"})


@pytest.mark.parametrize(
    ("names", "roster", "cause"),
    [
        (
            ["1-8 - Same Name - Mar 3, 2027 105 PM - lab.ipynb"],
            "login,name\na,Same Name\nb,Same Name",
            "from a or b",
        ),
        (
            ["namesame_1_8_lab.ipynb", "namesame_2_9_lab.ipynb"],
            "login,name\na,Same Name",
            "2 different senders",
        ),
        (["rightallé_999_9_lab.ipynb"], CANVAS_SHEET, "nobody on the roster"),
        (
            ["Team Red_5521_assignsubmission_file/lab.ipynb"],
            MOODLE_SHEET,
            "nobody in the worksheet",
        ),
        (["A B_1_assignsubmission_file/lab.ipynb"], None, "no lasting id"),
        (["Lab_a_b_attempt_2027-03-03-16-05-44_lab.ipynb"], None, "could be a_b or b"),
        (["Lab_a_b_attempt_2027-03-03-16-05-44_lab.ipynb"], "login\na_b\nb", "from a_b or b"),
        ([f"1-8 - A B - {day} Xyz 2027 1305 - lab.ipynb" for day in (3, 4)], None, "dates cannot"),
        (["007.ipynb"], "id\n7", "leading zeros"),
        (["a.ipynb"], "login,name\na,One Person\nA2,x\na,Another Person", "rows 2 and 4 differ"),
    ],
)
def test_it_never_guesses(course, names, roster, cause):
    assert cause in run_import(course, {name: name for name in names}, roster=roster, status=1)
    assert not (course.root / "submitted").exists()


def test_a_dry_run_shows_the_plan_and_changes_nothing(course):
    write(course, "roster.csv", CANVAS_SHEET)
    before = snapshot(course.root)
    files = {"x_101_9_lab.ipynb": "", "notes\x1b.txt": ""}
    said = run_import(course, files, "--dry-run", "--roster", "roster.csv")
    assert "all-right <- x_101_9_lab.ipynb (new)" in said and "notes\\x1b.txt" in said
    assert "No work (3): 007, late, no-work" in said
    assert snapshot(course.root) == before


def test_times_need_a_zone(course):
    files = {"Lab_a_attempt_2027-03-03-16-05-44_lab.ipynb": ""}
    assert "set c.Deadlines.timezone" in run_import(course, files)
    assert "timestamp.txt" not in handed_in(course)["a"]
    configure(course, "c.Deadlines.due = {'lab': '2027-03-03 17:00 UTC'}")
    assert "times without a zone" in run_import(course, files, status=1)
    configure(course, "c.Deadlines.timezone = 'America/New_York'")
    run_import(course, files)
    assert handed_in(course)["a"]["timestamp.txt"] == "2027-03-03 21:05:44.000000 UTC"


def test_nothing_leads_outside_submitted(course):
    link = zipfile.ZipInfo("x_101_5_link.ipynb")
    link.external_attr = 0o120777 << 16
    bad = ["../x_101_1_a.ipynb", "/x_101_2_a.ipynb", "x_101_3_..", "x_101_4_a\\..\\..\\..\\b", link]
    bad += ["x_101_6_timestamp.txt", "x_101_7_" + "n" * 300, "x_102_8_lab.ipynb"]
    roster = CANVAS_SHEET.replace(",late,", ",../late,")
    said = run_import(course, dict.fromkeys([*bad, "x_101_9_lab.ipynb"], "mine"), roster=roster)
    assert f"Files not imported ({len(bad)})" in said
    written = [path for path, (text, _) in snapshot(course.root.parent).items() if text == b"mine"]
    assert written == [course.folder("submitted", LAB, "all-right") / "lab.ipynb"]


@seeded()
@given(st.text("a./:*\0 ", max_size=8))
def test_accepted_names_stay_below_their_folder(tmp_path_factory, name):
    folder = tmp_path_factory.getbasetemp().resolve()
    if stays_inside(name):
        assert folder in (folder / name).resolve().parents
    if usable_id(name):
        assert list((folder / name).resolve().relative_to(folder).parts) == [name]


@pytest.mark.parametrize("limit", ["files = 2", "total_mb = 1"])
def test_an_archive_past_a_limit_is_refused_whole(course, limit):
    configure(course, f"c.ImportLimits.{limit}")
    said = run_import(course, {f"{name}.ipynb": "x" * 500_000 for name in "abc"}, status=1)
    assert f"c.ImportLimits.{limit.split()[0]}" in said
    assert not (course.root / "submitted").exists()


def test_a_damaged_archive_is_refused_whole(course):
    path = course.root / "in.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.ipynb", "sound")
        archive.writestr("b.ipynb", "intact")
    path.write_bytes(path.read_bytes().replace(b"intact", b"broken"))
    assert "Cannot unpack b.ipynb" in holdout(course, "import", LAB, path, status=1)
    assert not (course.root / "submitted").exists()

"""Rosters as people save them, and the marks that go back into them."""

import csv
import io

import openpyxl
import pytest
from courses import LAB
from downloads import CANVAS_SHEET, MOODLE_SHEET
from hypothesis import given
from hypothesis import strategies as st
from rounds import exported, holdout, mark, write
from seeded import seeded

from holdout.errors import HoldoutError
from holdout.lms.roster import read_roster
from holdout.lms.sheet import read_sheet

pytestmark = pytest.mark.quick

LIST = 'Login,Name\n007,"Zeros, Leading"\naccent,Zoë Accenté\n'
PEOPLE = [("007", "Leading Zeros"), ("accent", "Zoë Accenté")]


def people(path):
    return [(person.login, person.name) for person in read_roster(path).people]


@pytest.mark.parametrize(
    "saved",
    [
        LIST.encode(),
        LIST.encode("utf-8-sig"),
        LIST.encode("cp1252"),
        LIST.replace("\n", "\r").encode(),
        "LOGIN\tNAME\r\n007\tZeros, Leading\r\naccent\tZoë Accenté".encode("utf-16"),
        "sep=;\nlogin ; name\n 007;Zeros, Leading\n;\n\naccent;Zoë Accenté\n".encode(),
        f"Class list, spring\nName of course:,ML\n\n{LIST}".encode(),
        "Username,Last Name,First Name\n#007,Zeros,Leading\n#accent,Accenté,Zoë".encode(),
        "id,first_name,last_name\n007,Leading,Zeros\naccent,Zoë,Accenté".encode(),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "roster.csv").write_bytes(saved)
    assert people(tmp_path / "roster.csv") == PEOPLE


def test_a_group_is_the_same_however_a_spreadsheet_wrote_it(tmp_path):
    (tmp_path / "roster.csv").write_text("login,group\na,1\nb,1.0\nc,NaN\nd,#N/A\ne,-\n")
    groups = [person.group for person in read_roster(tmp_path / "roster.csv").people]
    assert groups == ["1", "1", "", "", ""]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes come first"])
    page = book.create_sheet()
    for row in [["Class list"], [], ["Login", "Name"], [7, "Zeros, Leading"], PEOPLE[1]]:
        page.append(row)
    page["A4"].number_format = "000"
    book.save(tmp_path / "roster.xlsx")
    assert people(tmp_path / "roster.xlsx") == PEOPLE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,login\nZeros, Leading,007\n", "row 2 has more cells than the header"),
        ('login,name\na,"Open\nb,Swallowed\n', "row 2: a quote is opened"),
        ("login,login\na,b\n", "two columns named 'login'"),
        ("Kennung,Name\n1,A B\n", "no column of ids"),
        ("login,name\n", "lists no students"),
        ("", "lists no students"),
    ],
)
def test_an_ambiguous_roster_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "roster.csv").write_text(text)
    with pytest.raises(HoldoutError, match=cause):
        read_roster(tmp_path / "roster.csv")


@seeded(50)
@given(
    st.lists(st.lists(st.text('aé,;"\r\n\t =', max_size=5), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_filling_a_cell_keeps_every_other(tmp_path_factory, body, separator, encoding):
    rows, text = [["id", "name", "mark"], *body], io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    filled = read_sheet(path, {"id", "name"}).filled(2, {1: "1,50"}).decode(encoding)
    rows[1][2] = "1,50"
    assert list(csv.reader(io.StringIO(filled, newline=""), delimiter=separator)) == rows


def export(course, sheet, *options, status=0):
    mark(course, "all-right", 1)  # Six points of seven.
    write(course, "sheet.csv", sheet)
    said = holdout(course, "export", LAB, "--roster", "sheet.csv", *options, status=status)
    return said if status else (course.root / "lab-marks.csv").read_text()


def test_the_column_is_never_guessed(graded):
    sheet = CANVAS_SHEET.replace("Lab (88231)", "Homework 1 (88231)")
    said = export(graded, sheet, status=1)
    assert said.endswith("--column:\n  Lab quiz (88230)\n  Homework 1 (88231)\n")
    for column in ("homework 1", "88231", "Homework 1 (88231)"):
        assert "all-right,Section A,17.14\n" in export(graded, sheet, "--column", column)


@pytest.mark.parametrize(
    ("maximum", "written"), [("100", "85.71"), ('"7,5"', '"6,43"'), ('"1,000.00"', "857.14")]
)
def test_marks_are_scaled_and_written_as_the_sheet_does(graded, maximum, written):
    assert f"Section A,{written}\n" in export(graded, CANVAS_SHEET.replace("20.00", maximum))


@pytest.mark.parametrize("maximum", ["0.00", '"1,000"', ""])
def test_an_unclear_maximum_is_asked_for(graded, maximum):
    sheet = CANVAS_SHEET.replace("20.00", maximum)
    assert "Pass --out-of" in export(graded, sheet, status=1)
    assert "Section A,60.00\n" in export(graded, sheet, "--out-of", 70)


def test_an_excused_student_stays_excused(graded):
    sheet = CANVAS_SHEET.replace("4.50,,", "4.50,EX,")
    assert "all-right,Section A,EX\n" in export(graded, sheet)


def test_an_excused_student_is_not_listed_as_missing(graded):
    write(graded, "new.csv", CANVAS_SHEET.replace("1.25", "EX"))
    lines = "Excused (1): no-work\nNo work (2): 007, late\n"
    assert lines in holdout(graded, "import", LAB, "--roster", "new.csv")
    assert exported(graded)["no-work"]["status"] == "excused"
    assert "no-work" not in export(graded, CANVAS_SHEET)  # Its old mark would end the excusal.
    assert "No longer excused (1)" in holdout(graded, "import", LAB, "--roster", "sheet.csv")


def test_extra_credit_stops_at_moodles_maximum(graded):
    with graded.gradebook() as gradebook:
        gradebook.update_or_create_student("all-right", email="all-right@example.edu")
        gradebook.find_grade("total-test", LAB, LAB, "all-right").extra_credit = 5
        gradebook.db.commit()
    assert ";10,00;10,00;Yes" in export(graded, MOODLE_SHEET)


def test_names_and_comments_stay_text(graded):
    mark(graded, "all-right", 1, '=1+1, "quoted"\nand more')
    text = export(graded, "login,first name,last name\nall-right,=1+1,@Last\nno-work,-A,+B\n")
    marked, absent = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (marked["first name"], marked["last name"], marked["score"]) == ("'=1+1", "'@Last", "6")
    assert marked["comments"] == 'why: =1+1, "quoted"\nand more'
    assert (absent["first name"], absent["score"], absent["status"]) == ("'-A", "", "no work")

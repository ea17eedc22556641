"""Moodle's worksheet: its times, extensions and drafts, in English and in other languages."""

from datetime import datetime

import pytest
from courses import LAB
from downloads import (
    DEADLINE,
    ON_TIME,
    as_csv,
    feedback,
    filled_in,
    moodle_file,
    run_import,
    worksheet,
)
from rounds import configure, exported, handed_in, holdout, mark, work, write

from holdout.course import last_deadline
from holdout.course.submissions.enrolment import NEVER
from holdout.lms.dates import read_time
from holdout.lms.roster import read_roster
from holdout.lms.worksheet import SubmissionStatus, read_status

TIME = "Last modified (submission)"
TWO_DAYS_LATE = {TIME: "Friday, March 5, 2027, 10:00 AM"}
EXTENDED = "Submitted for grading - Extension granted until: Saturday, 6 March 2027, 5:00 PM"
DRAFT = {"Status": "Draft (not submitted)"}


def grade_and_mark(course, sheet, *students):
    said = run_import(course, {moodle_file(each): work(course) for each in students}, roster=sheet)
    holdout(course, "grade", LAB)
    for student in students:
        mark(course, student, 2)
    return said


@pytest.mark.parametrize(
    "text",
    [
        "Thursday, March 5, 2026, 10:00 PM",
        "Thursday, 5 March 2026, 10:00\u202fPM",
        "quinta-feira, 5 mar. 2026, 22:00",
        "Donnerstag, 5. März 2026, 22:00",
        "jeudi 5 mars 2026, 22:00",
        "2026年 03月 5日(木曜日) 22:00",
        "2026-03-05 22:00:00",
        "05.03.2026 22:00",
        "5-Mar-26 22:00",
    ],
)
def test_times_are_read_in_any_language(text):
    assert read_time(text) == datetime(2026, 3, 5, 22)


@pytest.mark.parametrize("text", ["03/05/2027 10:00", "5 March 2027", "46086.9166", "#####", ""])
def test_an_unclear_time_stops_the_import_only_where_it_matters(course, text):
    files, sheet = {moodle_file("a"): ""}, worksheet(a={TIME: text})
    assert "No time could be read" in run_import(course, files, roster=sheet)
    configure(course, *DEADLINE)
    assert f"row 2: {text!r}" in run_import(course, files, roster=sheet, status=1)


@pytest.mark.parametrize(("other", "day"), [("2/25/27 9:00", "03-05"), ("25/2/27 9:00", "05-03")])
def test_the_sheets_other_dates_tell_the_order(course, other, day):
    sheet = worksheet(a={TIME: "3/5/27 12:00"}, b={TIME: other})
    run_import(configure(course, *DEADLINE), {moodle_file("a"): ""}, roster=sheet)
    assert handed_in(course)["a"]["timestamp.txt"].startswith(f"2027-{day}")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Remis pour évaluation - 2 h 30 min en retard - Noté", SubmissionStatus(late=True)),
        ("Draft (not submitted) – 1 day late", SubmissionStatus(draft=True, late=True)),
        (
            f"Submitted - 1 min late - Graded - Extension until: {ON_TIME}",
            SubmissionStatus(False, True, ON_TIME),
        ),
    ],
)
def test_the_pieces_of_a_status(text, status):
    assert read_status(text) == status


@pytest.mark.parametrize(
    "piece",
    [
        "Prazo prolongado até sexta-feira, 5 de março de 2027 às 17:00",
        "Prazo prolongado até 5 mar. 2027, 17:00",
        "Extension granted until Friday, March 5, 2027, 5:00 PM",
        "Prórroga concedida hasta viernes, 5 de marzo de 2027, 5:00 p. m.",
        "Luzapena ostirala, 2027 martxoa 5, 17:00 arte",
        "延長日 2027年 03月 5日(金曜日) 17:00 まで",
    ],
)
def test_an_extensions_date_is_found_among_words(piece):
    assert read_time(read_status(f"Enviado - {piece}").extension) == datetime(2027, 3, 5, 17)


def test_extensions_and_overrides_bring_no_penalty(course):
    course, usual = configure(course, *DEADLINE), "Wednesday, 3 March 2027, 5:00 PM"
    students = {
        "late": TWO_DAYS_LATE | {"Due date": usual},
        "extended": TWO_DAYS_LATE | {"Due date": usual, "Status": EXTENDED},
        "overridden": TWO_DAYS_LATE | {"Due date": "Friday, 5 March 2027, 10:00 AM"},
        "overran": TWO_DAYS_LATE | {"Due date": "Thursday, 4 March 2027, 5:00 PM"},
    }
    absent = {TIME: "-", "Due date": "Monday, 8 March 2027, 1:00 PM", "Status": "No submission"}
    sheet = worksheet(**students, absent=absent)
    grade_and_mark(course, sheet, *students)
    marks = {"late": "5.60", "extended": "7.00", "overridden": "7.00", "overran": "6.30"}
    assert filled_in(course, sheet) == marks | {"absent": ""}
    assert last_deadline(course, LAB) == datetime(2027, 3, 8, 12)


@pytest.mark.parametrize(("dated", "deadline"), [("b", datetime(2027, 3, 3, 16)), ("bc", NEVER)])
def test_an_empty_due_date_lets_off_only_an_exception(course, dated, deadline):
    course = configure(course, *DEADLINE)
    sheet = worksheet(**{who: {"Due date": ON_TIME * (who in dated)} for who in "abc"})
    run_import(course, {moodle_file("a"): ""}, roster=sheet)
    assert last_deadline(course, LAB) == deadline


def test_a_fresh_worksheet_changes_extensions_and_an_old_one_takes_none_away(course):
    course, later = configure(course, *DEADLINE), {TIME: "Saturday, 6 March 2027, 9:00 AM"}
    first = worksheet(a=TWO_DAYS_LATE)
    grade_and_mark(course, first, "a")
    granted = worksheet(a=TWO_DAYS_LATE | {"Status": EXTENDED}, b=later)
    assert filled_in(course, granted)["a"] == "7.00"
    assert "took nothing away" in holdout(course, "import", LAB, "--roster", "roster.csv")
    assert exported(course)["a"]["score"] == "7"
    assert filled_in(course, worksheet(a=TWO_DAYS_LATE, b=later))["a"] == "5.60"


def test_the_lms_never_shortens_an_extension_of_nbgraders(course):
    course = configure(course, *DEADLINE)
    grade_and_mark(course, worksheet(a=TWO_DAYS_LATE), "a")
    with course.gradebook() as gradebook:
        gradebook.grant_extension(LAB, "a", days=2)
    shorter = worksheet(a=TWO_DAYS_LATE | {"Due date": "Thursday, 4 March 2027, 5:00 PM"})
    assert filled_in(course, shorter) == filled_in(course, shorter) == {"a": "7.00"}


def test_a_draft_is_withheld_until_it_is_asked_for(course):
    sheet = worksheet(draft=DRAFT, sent={})
    assert "withheld (1): draft" in grade_and_mark(course, sheet, "draft", "sent")
    assert filled_in(course, sheet) == {"draft": "", "sent": "7.00"}
    assert len(feedback(course)) == 1
    assert "now count (1): draft" in holdout(course, "import", LAB, "--drafts")
    assert "withheld" not in run_import(course, {moodle_file("draft"): work(course)}, roster=sheet)
    assert filled_in(course, sheet) == {"draft": "7.00", "sent": "7.00"}


def test_a_draft_that_is_handed_in_later_counts(course):
    grade_and_mark(course, worksheet(a=DRAFT), "a")
    sheet = worksheet(a=TWO_DAYS_LATE)
    run_import(course, {moodle_file("a"): work(course)}, roster=sheet)
    assert filled_in(course, sheet) == {"a": "7.00"}


def test_export_sees_in_a_fresh_worksheet_that_the_work_has_changed(course):
    grade_and_mark(course, worksheet(again={}, reverted={}), "again", "reverted")
    fresh = worksheet(again=TWO_DAYS_LATE, reverted=DRAFT)
    assert filled_in(course, fresh) == {"again": "", "reverted": ""}
    assert not feedback(course)


GERMAN = """ID|Vollständiger Name|E-Mail-Adresse|Status|Bewertung|Bestwertung|\
Bewertung kann geändert werden|Zuletzt geändert (Abgabe)|Zuletzt geändert (Bewertung)
Teilnehmer/in11|Spät Dran|late@example.edu|Zur Bewertung abgegeben - 2 Stunden später||10,00|\
Ja|Mittwoch, 3. März 2027, 19:00|-
Teilnehmer/in12|Mehr Zeit|more@example.edu|Zur Bewertung abgegeben - Erweiterung der Abgabe \
möglich bis: Freitag, 5. März 2027, 17:00||10,00|Ja|Donnerstag, 4. März 2027, 19:00|-
Teilnehmer/in13|Nur Entwurf|draft@example.edu|Entwurf (nicht abgegeben)||10,00|Ja|\
Montag, 1. März 2027, 09:00|-"""
PORTUGUESE = """Identificador|Nome completo|Número|Endereço de email|Estado|Nota|Nota máxima|\
A nota pode ser alterada|Última modificação (envio)|Texto online|Última modificação (nota)
Participante 11|Spät Dran|701|late@example.edu|Enviado para avaliação - 2 horas atrasado||10,00|\
Sim|quarta-feira, 3 mar. 2027, 19:00||-
Participante 12|Mehr Zeit|702|more@example.edu|Enviado para avaliação - Prazo prolongado até \
sexta-feira, 5 mar. 2027, 17:00||10,00|Sim|quinta-feira, 4 mar. 2027, 19:00||-
Participante 13|Nur Entwurf|703|draft@example.edu|Rascunho (não enviado)||10,00|Sim|\
segunda-feira, 1 mar. 2027, 09:00||-"""


@pytest.mark.parametrize(
    ("text", "separator"), [(GERMAN, ";"), (PORTUGUESE, ",")], ids=["de", "pt"]
)
def test_a_round_in_another_language(course, text, separator):
    course, rows = configure(course, *DEADLINE), [line.split("|") for line in text.splitlines()]
    files = {f"{r[1]}_{r[0][-2:]}_assignsubmission_file/lab.ipynb": work(course) for r in rows[1:]}
    said = run_import(course, files, roster=as_csv(rows, separator))
    assert "Flagged late (1): late@example.edu" in said
    holdout(course, "grade", LAB)
    for name in ("late", "more", "draft"):
        mark(course, f"{name}@example.edu", 2)
    said = holdout(course, "export", LAB, "--roster", "roster.csv", "-o", "marks.csv")
    grade = rows[1].index("10,00") - 1
    rows[1][grade], rows[2][grade] = "9,00", "10,00"
    assert (course.root / "marks.csv").read_bytes().decode() == as_csv(rows, separator)
    assert said.index("Upload grading worksheet") < said.index("Upload multiple feedback")


@pytest.mark.parametrize("text", [GERMAN.replace("|", ";"), worksheet(a={}, b={}, c={})])
def test_a_worksheet_that_was_typed_in_keeps_its_students(course, text):
    edited = text.replace("10,00", "n/a", 1).replace("7.00", "n/a", 1) + "\nTotal"
    roster = read_roster(write(course, "sheet.csv", edited))
    assert (roster.kind, len(roster.people)) == ("Moodle", 3)


@pytest.mark.parametrize("identity", [[], ["A B"], ["A B", "a@example.edu"]])
@pytest.mark.parametrize("dates", [[], ["", ON_TIME, ""]])
@pytest.mark.parametrize("workflow", [[], ["Released"]])
@pytest.mark.parametrize("grade", ["", "3.00"])
def test_the_shape_alone_tells_the_columns(course, identity, dates, workflow, grade):
    row = ["Osallistuja 7", *identity, "Luonnos (ei palautettu)", *dates, grade, "7.00", *workflow]
    row += ["Kyllä", ON_TIME, "-", ""]
    header = [f"sarake {letter}" for letter, _ in zip("abcdefghijklmnop", row, strict=False)]
    roster = read_roster(write(course, "sheet.csv", as_csv([header, row])))
    [person] = roster.people
    assert (person.participant, person.handed_in, person.status.draft) == ("7", ON_TIME, True)
    assert list(filter(None, [person.name, person.email])) == identity
    assert person.due == "".join(dates)
    assert roster.sheet.column("grade") == row.index("7.00") - 1

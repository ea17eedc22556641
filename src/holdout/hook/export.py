"""`nbgrader export`, with today's late penalties and groups, and no mark that is not final."""

import csv
import io
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbgrader.apps.exportapp import ExportApp
from nbgrader.plugins import CsvExportPlugin, ExportPlugin
from traitlets import Bool

from holdout.course import (
    Course,
    Hold,
    Standing,
    back_up_new_marks,
    labs_with_marks,
    require_no_loss,
    stored_cells,
    users_mistake,
)
from holdout.errors import HoldoutError
from holdout.files import as_text, replace_file

# By lab and student. None withholds the mark.
Marks = dict[tuple[str, str], Standing | None]

_HEADER = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)


class FinalMarks(CsvExportPlugin):
    """nbgrader's own table. It takes the place of the stock exporter."""

    running_totals = Bool(False, help="Also write a score that awaits marking.").tag(config=True)
    marks: Marks

    def export(self, gradebook: Any) -> None:
        self.log.info("Exporting grades to %s", path := Path(self.to or "grades.csv"))
        text = io.StringIO()
        rows = (map(as_text, row) for row in self._rows(gradebook))
        csv.writer(text, lineterminator="\n").writerows([_HEADER, *rows])
        replace_file(path, text.getvalue().encode())

    def _rows(self, gradebook: Any) -> Iterator[list[object]]:
        students = [each for each in gradebook.students if _is_chosen(each.id, self.student)]
        for lab in (
            each for each in gradebook.assignments if _is_chosen(each.name, self.assignment)
        ):
            stored, out_of = {each.student_id: each for each in lab.submissions}, lab.max_score
            for who in students:
                time, points = None, [0, 0, 0, out_of]
                if found := self.marks.get((lab.name, who.id)):
                    time = found.timing.handed_in
                    points = [found.earned, found.penalty, found.score, found.out_of]
                elif own := stored.get(who.id):
                    time, penalty = own.timestamp, own.late_submission_penalty
                    points = [own.score, penalty, max(0, own.score - penalty), out_of]
                cells: list[object] = list(map(float, points))
                if not found and (lab.name, who.id) in self.marks:
                    cells[:3] = "", "", ""
                names = who.id, who.last_name, who.first_name, who.email
                yield [lab.name, lab.duedate, time, *names, *cells]


def patch() -> None:
    stock_init = ExportApp.init_plugin

    def init_plugin(app: ExportApp) -> None:
        stock_init(app)
        course = Course.of(app)
        try:
            if course.settings.enabled:
                with course.sharing():
                    app.plugin_inst = _safe_exporter(app, course)
        except Exception as error:
            if not (cause := users_mistake(error)):
                raise
            app.fail("%s", cause)

    ExportApp.init_plugin = init_plugin


def _safe_exporter(app: ExportApp, course: Course) -> ExportPlugin:
    asked = app.plugin_inst
    ours = FinalMarks(parent=app, to=asked.to, student=asked.student, assignment=asked.assignment)
    if asked.to:
        course.require_own_file(Path(asked.to))
    require_no_loss(course)
    ours.marks = {
        (lab, student): found
        for lab in sorted({*labs_with_marks(course), *dict(course.find("submitted", "*", "*"))})
        if _is_chosen(lab, asked.assignment)
        for student, found in _marks(course, lab, ours, app.log)
    }
    back_up_new_marks(course)
    if type(asked).export is CsvExportPlugin.export:
        return ours
    if wrong := [f"{who} ({lab})" for (lab, who), s in ours.marks.items() if not _is_stored(s)]:
        raise HoldoutError(
            "Your exporter would write marks that are withheld, or that differ from those in "
            "nbgrader's tables, so nothing was exported. Leave these out, or use `holdout export`: "
            f"{', '.join(wrong)}."
        )
    return asked


def _marks(
    course: Course, lab: str, options: FinalMarks, log: logging.Logger
) -> Iterator[tuple[str, Standing | None]]:
    from holdout.grading.batch import standings_to_export  # Few commands need the grader.

    standings = standings_to_export(course, lab, log) if _is_in_course(course, lab) else {}
    tidied_away = not (standings and course.students("submitted", lab))
    if tidied_away:
        log.warning("The marks of %s could not be checked: it or its work is gone.", lab)
    for student, found in standings.items():
        if not _is_chosen(student, options.student):
            continue
        unchecked = tidied_away and found.holds == [Hold.WORK_GONE]
        holds = found.pending if unchecked else set(found.holds)
        if running := options.running_totals and holds == {Hold.TO_MARK}:
            log.warning("Not final: %s, %s: %s.", lab, student, found.reason)
        elif holds:
            log.warning("Withheld: %s, %s: %s.", lab, student, found.reason)
        yield student, found if running or not holds else None


def _is_stored(found: Standing | None) -> bool:
    """Whether nbgrader's own tables give this mark."""
    marks = (mark for card in found.cards for mark in card.marks.values()) if found else ()
    return bool(found and found.is_author) and all(m.out_of or not m.added_later for m in marks)


def _is_chosen(name: str, chosen: list[object]) -> bool:
    return not chosen or name in map(str, chosen)


def _is_in_course(course: Course, lab: str) -> bool:
    """Not so for an old lab that was removed, or for marks that a script entered."""
    folders = (course.folder(step, lab) for step in ("source", "release"))
    return any(folder.exists() for folder in folders) and bool(stored_cells(course, lab))

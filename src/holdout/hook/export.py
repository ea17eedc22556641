"""`nbgrader export`, with today's late penalties and groups, and no mark that is out of date."""

from pathlib import Path

from nbgrader.apps.exportapp import ExportApp
from nbgrader.plugins import CsvExportPlugin

from holdout.course import (
    Course,
    Hold,
    Standing,
    back_up_new_marks,
    labs_with_marks,
    read_standings,
    require_no_loss,
    stored_cells,
    users_mistake,
)
from holdout.errors import HoldoutError

# By lab and student, the rows that nbgrader gets wrong: a partner's standing, or None for no mark.
Corrections = dict[tuple[str, str], Standing | None]


def patch() -> None:
    stock_init = ExportApp.init_plugin

    def init_plugin(app: ExportApp) -> None:
        stock_init(app)
        course = Course.of(app)
        try:
            if course.settings.enabled:
                with course.sharing():
                    _correct(app, course)
        except Exception as error:
            if not (cause := users_mistake(error)):
                raise
            app.fail("%s", cause)

    ExportApp.init_plugin = init_plugin


def _correct(app: ExportApp, course: Course) -> None:
    plugin = app.plugin_inst
    if plugin.to:
        course.require_own_file(Path(plugin.to))
    require_no_loss(course)
    back_up_new_marks(course)
    corrections = _corrections(app, course)
    if corrections and type(plugin).export is not CsvExportPlugin.export:
        names = ", ".join(f"{student} ({lab})" for lab, student in corrections)
        raise HoldoutError(
            "Your exporter would write marks that are withheld, or none for a group's other "
            f"members, so nothing was exported. Leave these out, or use `holdout export`: {names}."
        )
    stock_export = plugin.export

    def export(gradebook: object) -> None:
        stock_export(gradebook)
        if corrections:
            _rewrite(Path(plugin.to or "grades.csv"), corrections)

    plugin.export = export


def _corrections(app: ExportApp, course: Course) -> Corrections:
    labs, students = (
        set(map(str, each)) for each in (app.plugin_inst.assignment, app.plugin_inst.student)
    )
    corrections: Corrections = {}
    for lab in {*labs_with_marks(course), *dict(course.find("submitted", "*", "*"))}:
        if labs and lab not in labs:
            continue
        standings = read_standings(course, lab) if _is_in_course(course, lab) else {}
        tidied_away = not (standings and course.students("submitted", lab))
        if tidied_away:
            app.log.warning("The marks of %s could not be checked: it or its work is gone.", lab)
        for student, standing in standings.items():
            if students and student not in students:
                continue
            if not standing.is_author:
                corrections[lab, student] = standing
            if standing.holds == [Hold.TO_MARK]:  # nbgrader's running total, as it is known.
                app.log.warning("Not final: %s, %s: %s.", lab, student, standing.reason)
            elif not standing.final and not (tidied_away and standing.holds == [Hold.WORK_GONE]):
                app.log.warning("Withheld: %s, %s: %s.", lab, student, standing.reason)
                corrections[lab, student] = None
    return corrections


def _is_in_course(course: Course, lab: str) -> bool:
    """Not so for an old lab that was removed, or for marks that a script entered."""
    folders = (course.folder(step, lab) for step in ("source", "release"))
    return any(folder.exists() for folder in folders) and bool(stored_cells(course, lab))


def _rewrite(path: Path, corrections: Corrections) -> None:
    """nbgrader quotes nothing, so a name may hold commas. The columns around the names do not."""
    lines = path.read_text("locale").splitlines()  # As nbgrader wrote it.
    for index, line in enumerate(lines):
        lab, due, time, student, *rest = line.split(",") + [""] * (3 - line.count(","))
        if (lab, student) in corrections:
            scores = ["", "", ""]
            if standing := corrections[lab, student]:
                time = str(standing.cards[0].handed_in or "")
                points = (standing.earned, standing.penalty, standing.score)
                scores = [str(float(each)) for each in points]
            lines[index] = ",".join([lab, due, time, student, *rest[:-4], *scores, rest[-1]])
    path.write_text("".join(f"{line}\n" for line in lines), "locale")

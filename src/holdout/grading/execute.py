"""Runs a notebook through a judge, and writes what happened into it."""

import dataclasses
import json
from collections.abc import Callable
from dataclasses import dataclass, field

from nbformat import NotebookNode, from_dict
from nbgrader.utils import is_locked

from holdout.grading.scoring.doubts import explain, flag_barriers
from holdout.grading.scoring.points import Shown, has_error, settle, shown
from holdout.grading.scoring.verdicts import Verdicts
from holdout.notebook.cells import grade_id, is_test
from holdout.notebook.code import read_code
from holdout.notebook.illustrations import is_illustration
from holdout.notebook.imports import imported_modules
from holdout.notebook.record import add_notes, notes, write_verdict
from holdout.notebook.regions import Regions
from holdout.runner.protocol.limits import MB, OUTPUT_IN_CELLS
from holdout.runner.protocol.plan import Plan, Report, Scope, Step
from holdout.runner.server import Server

_OPEN_FILES_FROM_C = {
    *("cv2", "duckdb", "fiona", "geopandas", "h5py", "lxml", "netCDF4", "polars", "psycopg2"),
    *("pyarrow", "rasterio", "tables", "xarray"),
}
_LANGUAGE = {"name": "python", "pygments_lexer": "ipython3", "file_extension": ".py"}
Solution = Callable[[str], Shown | None]  # What a test shows for the solution, by its id.


@dataclass(frozen=True)
class Script:
    """What the authors of a notebook meant its cells to do."""

    imports: dict[str, str] = field(default_factory=dict)  # Of each test's visible part, by its id.
    given: frozenset[str] = frozenset()  # The text of each cell that is not an answer.
    defines: dict[str, frozenset[str]] = field(default_factory=dict)  # By each answer's id.
    skip_tag: str = "skip-execution"
    ignored_stderr: str = ""
    settings: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Before each test.
    shows_saved: bool = False  # An illustration with a saved output need not run.
    scopes: dict[str, Scope] = field(default_factory=dict)  # Of each test.
    regions: Regions = field(default_factory=Regions)


def execute(
    notebook: NotebookNode, plan: Plan, server: Server, script: Script, solution: Solution
) -> Report:
    """`plan` lacks only its steps."""
    saved = _saved_illustrations(notebook, plan, script)
    # Each keeps its place, so that later cells have the numbers that they would have had.
    steps = [Step(s.index, "pass") if s.index in saved else s for s in steps_of(notebook, script)]
    plan = dataclasses.replace(plan, steps=steps)
    report = server.run(plan)
    if any(outcome.doubted for outcome in report.outcomes.values()):
        report = server.run(plan)
    notebook.metadata.language_info = from_dict(_LANGUAGE)
    complaints = set()
    for index, outcome in report.outcomes.items():
        cell = notebook.cells[index]
        if index in saved:
            cell.execution_count = outcome.count
            add_notes(cell, saved_output=True)
            continue
        cell.outputs, cell.execution_count = from_dict(outcome.outputs), outcome.count
        if outcome.limit:
            add_notes(cell, limit=str(outcome.limit))
        if outcome.findings is not None:
            add_notes(cell, findings=outcome.findings)
        if is_test(cell):
            own = shown(cell, outcome.complaint, script.ignored_stderr)
            if settle(cell, own, lambda: solution(grade_id(cell))):  # noqa: B023
                complaints.add(index)
    verdicts = Verdicts(notebook, report.outcomes, script.regions)
    for step in plan.steps:
        if step.judged:
            write_verdict(notebook.cells[step.index], verdicts.of(step.index))
    for index in complaints:
        explain(notebook.cells[index], "The test reported a failure.", verdicts.hints(index))
    flag_barriers(notebook, report.outcomes, plan.judge_files)
    return report


def _saved_illustrations(notebook: NotebookNode, plan: Plan, script: Script) -> set[int]:
    """Those whose saved output can be shown: it holds no error, and is within the limit."""
    found, most = set(), plan.limits.output_mb * MB
    room = OUTPUT_IN_CELLS * most
    for index, cell in enumerate(notebook.cells):
        if script.shows_saved and cell.get("outputs") and cell.source in script.given:
            size = len(json.dumps(cell.outputs))
            if is_illustration(cell) and not has_error(cell) and size <= min(most, room):
                found.add(index)
                room -= size
    return found


def is_judged(notebook: NotebookNode) -> bool:
    """Unless it says, all but those whose tests could get past the judge's guard."""
    if (chosen := notes(notebook).get("judge")) is not None:
        return bool(chosen)
    given = (c.source for c in notebook.cells if c.cell_type == "code" and is_locked(c))
    imported = {name.partition(".")[0] for source in given for name in imported_modules(source)}
    return imported.isdisjoint(_OPEN_FILES_FROM_C)


def steps_of(notebook: NotebookNode, script: Script) -> list[Step]:
    steps, judged = [], is_judged(notebook)
    rebound: set[str] = set()
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type != "code" or script.skip_tag in cell.metadata.get("tags", []):
            continue
        name, given = grade_id(cell), cell.source in script.given
        if is_test(cell) and judged:
            imports, settings = script.imports.get(name, ""), script.settings.get(name, ())
            scope = script.scopes.get(name, Scope())
            steps.append(
                Step(index, cell.source, True, imports, True, frozenset(rebound), settings, scope)
            )
            rebound = set()
            continue
        if judged and name in script.defines:
            rebound |= script.defines[name]
        elif judged and (given or name or not script.defines):  # Never the student's choice.
            rebound |= set() if is_illustration(cell) else read_code(cell.source).defines
        if cell.source.strip():
            steps.append(
                Step(index, cell.source, is_test=is_test(cell) or (None if given else False))
            )
    return steps

"""`holdout check`: everything that must be true of a lab before students get it."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from holdout.authoring.drift import drift
from holdout.authoring.leaks import leaks
from holdout.authoring.notebooks import Fault, answer_texts, with_answers
from holdout.authoring.outline import outline_faults
from holdout.authoring.results import complaint, earned, failure, scores
from holdout.authoring.running import run_notebooks
from holdout.authoring.trials import LongNotebook, Trial, tests_below
from holdout.course import (
    BankAnswer,
    Course,
    Leak,
    TrialRelease,
    count_variants,
    read_bank,
    trial_release,
)
from holdout.errors import HoldoutError
from holdout.grading.expected import is_stored
from holdout.grading.variants import on_variant, picking_cell
from holdout.notebook.cells import grade_id, is_code_answer, is_test, label, worth
from holdout.notebook.flow import Flow
from holdout.notebook.parts import has_parts, read_parts
from holdout.notebook.record import add_notes, notes, read_doubts
from holdout.notebook.regions import Regions

_MISFIT = (
    "fits no cell. It needs the grade_id of a code answer with a test below it, "
    "and `given` may name only answers above that."
)


@dataclass
class Checkup:
    faults: list[Fault] = field(default_factory=list)
    points: float = 0  # What the solution earned.
    answers: list[BankAnswer] = field(default_factory=list)  # Those of the bank that were tried.


def check_lab(
    course: Course, name: str, cells: tuple[str, ...] = (), thorough: bool = False
) -> Checkup:
    """`cells` narrows the check to those answer cells."""
    found = Checkup()
    try:
        with trial_release(course, name) as draft:
            found.faults += [*drift(draft), *leaks(draft)]
            if not is_stored(course, name):
                return found
            bank = read_bank(course, name)
            if unknown := set(cells) - {answer.cell for answer in bank}:
                raise HoldoutError(f"The bank has no answers for {', '.join(sorted(unknown))}.")
            bank = [a for a in bank if (not cells or a.cell in cells) and (thorough or not a.slow)]
            for notebook, master in draft.masters.items():
                found.faults += [
                    replace(f, notebook=notebook) for f in outline_faults(master.cells)
                ]
                answers = [answer for answer in bank if _fits(answer, master)]
                _NotebookCheck(draft, notebook, answers, thorough).add_to(found, cells)
            found.faults += [
                Fault(answer.cell, f"{answer} {_MISFIT}")
                for answer in bank
                if answer not in found.answers
            ]
    except Leak as leak:
        found.faults += [Fault(*fault) for fault in leak.faults.items()]
    except HoldoutError as error:
        found.faults.append(Fault("", str(error)))
    return found


def _fits(answer: BankAnswer, master: NotebookNode) -> bool:
    ids = [grade_id(cell) for cell in master.cells if is_code_answer(cell)]
    return (
        answer.cell in ids
        and answer.given.keys() <= set(ids[: ids.index(answer.cell)])
        and bool(tests_below(master.cells, answer.cell))
    )


class _NotebookCheck:
    def __init__(
        self, draft: TrialRelease, name: str, answers: list[BankAnswer], thorough: bool
    ) -> None:
        self._draft, self._name, self._answers, self._thorough = draft, name, answers, thorough
        self._untouched = copy.deepcopy(draft.masters[name])
        self._solved = with_answers(self._untouched, answer_texts(draft.source(name)))
        self._hidden = Regions.of(draft.course.config).hidden

    def add_to(self, found: Checkup, cells: tuple[str, ...]) -> None:
        points, faults = (0, self._cell_faults()) if cells else self._check_all()
        found.points += points
        found.answers += self._answers
        found.faults += [replace(fault, notebook=self._name) for fault in faults]

    def _check_all(self) -> tuple[float, list[Fault]]:
        long = self._long(self._answers)
        tried, solution, untouched = self._run(
            long.notebook, self._with_self_checks(), self._untouched
        )
        faults = list(_solution_faults(solution))
        faults += self._variant_faults() if self._thorough else []
        faults += [
            Fault(cell, f"The untouched release earns {points:g}.")
            for cell, points in scores(untouched).items()
            if points
        ]
        return sum(scores(solution).values()), faults + self._trial_faults(long.trials, tried)

    def _variant_faults(self) -> Iterator[Fault]:
        solved, count = (
            self._with_self_checks(),
            count_variants(self._draft.course, self._draft.name),
        )
        if count and picking_cell(solved.cells) < len(solved.cells):
            runs = (on_variant(solved.cells, variant, count) for variant in range(count))
            for variant, ran in enumerate(
                self._run(*(NotebookNode(solved, cells=c) for c in runs))
            ):
                for fault in _solution_faults(ran):
                    yield replace(fault, problem=f"On variant {variant}: {fault.problem}")

    def _cell_faults(self) -> list[Fault]:
        """The solution and the stub are tried as two more answers, so that one run is enough."""
        if not (cells := list(dict.fromkeys(answer.cell for answer in self._answers))):
            return []
        solutions, stubs = answer_texts(self._solved), answer_texts(self._untouched)
        own = [BankAnswer(cell, "the solution", solutions[cell]) for cell in cells]
        own += [
            BankAnswer(cell, "the stub", stubs[cell], hint="", hidden=True, earns=0)
            for cell in cells
        ]
        long = self._long([*own, *self._answers])
        [tried] = self._run(long.notebook)
        return self._trial_faults(long.trials, tried)

    def _run(self, *notebooks: NotebookNode) -> list[NotebookNode]:
        return run_notebooks(self._draft, self._name, list(notebooks))

    def _long(self, answers: list[BankAnswer]) -> LongNotebook:
        modules = (path.read_text("utf-8", "replace") for path in self._draft.folder.glob("*.py"))
        flow = Flow(self._solved.cells, modules) if self._thorough else None
        return LongNotebook(self._solved, answers, self._hidden, flow)

    def _with_self_checks(self) -> NotebookNode:
        """Grading skips the self-check of a test whose parts pass, but students run it."""
        notebook = copy.deepcopy(self._solved)
        for index, cell in reversed(list(enumerate(notebook.cells))):
            add_notes(cell, label=label(cell, index))
            visible, blocks = self._hidden.split(cell.source)
            if is_test(cell) and has_parts(blocks):
                notebook.cells.insert(index, new_code_cell(visible))
                add_notes(notebook.cells[index], label=label(cell, index))
        return notebook

    def _trial_faults(self, trials: list[Trial], tried: NotebookNode) -> list[Fault]:
        faults, doubtful = [], []
        for trial in trials:
            own = list(trial.faults(tried))
            faults += own
            tests = {name: tried.cells[at] for name, at in trial.whole.items()}
            if self._thorough and not own and self._cost_fault(trial.answer, tests):
                doubtful.append(trial.answer)
        # A trial leaves out the cells that seem not to matter, so a whole run has the last word.
        whole = [with_answers(self._solved, answer.cells) for answer in doubtful]
        for answer, ran in zip(doubtful, self._run(*whole) if whole else [], strict=True):
            tests = {grade_id(cell): cell for cell in filter(is_test, ran.cells)}
            if problem := self._cost_fault(answer, tests):
                problem = f"{answer}, graded as a whole submission, {problem}"
                faults.append(Fault(answer.cell, problem))
        return faults

    def _cost_fault(self, answer: BankAnswer, tests: dict[str, NotebookNode]) -> str | None:
        """What is wrong with the points that an answer loses in `tests`, and so in all."""
        cells = self._solved.cells
        of_given = {grade_id(cells[n]) for id in answer.given for n in tests_below(cells, id)}
        failed = {
            name: text
            for name, test in tests.items()
            if name not in of_given and (text := failure(test))
        }
        lost = sum(worth(test) - earned(test) for test in tests.values())
        left, total = _worth(self._solved) - lost, sum(map(_worth, self._draft.masters.values()))
        if answer.right and failed:
            return f"fails {', '.join(failed)}:\n{next(iter(failed.values()))}"
        if not answer.right and not failed:
            return "keeps every point."
        if answer.points is not None and round(left, 6) != answer.points:
            return f"earns {left:g} points, not {answer.points:g}."
        if answer.hint and answer.points is None and not answer.given and 3 * lost >= total > 0:
            return f"loses {lost:g} of {total:g} points, a third or more, in {', '.join(failed)}."
        return None


def _solution_faults(solution: NotebookNode) -> Iterator[Fault]:
    for doubt in read_doubts(solution):
        yield Fault(doubt.grade_id or "", f"The solution's mark would be held. {doubt.message}")
    for cell in solution.cells:
        where, report = notes(cell)["label"], read_parts(cell) if is_test(cell) else None
        if report and report.worth != worth(cell):
            yield Fault(where, f"Its parts add up to {report.worth:g}, not {worth(cell):g}.")
        elif is_test(cell) and (text := failure(cell)):
            yield Fault(where, f"The solution loses points:\n{text}")
        elif (text := complaint(cell)) and "raises-exception" not in cell.metadata.get("tags", []):
            yield Fault(where, f"The solution raises or warns:\n{text}")


def _worth(notebook: NotebookNode) -> float:
    return sum(map(worth, filter(is_test, notebook.cells)))

"""Whatever is done in whatever order, each mark that goes out is right.

`pytest checks/course/test_any_round.py --rounds 200` plays more than the usual few.
"""

import contextlib
import itertools
import os
from unittest import mock

import nbformat
from courses import (
    LAB,
    answered,
    autograde,
    cell,
    convert,
    copy_course,
    graded_path,
    hidden,
    submit,
)
from disk import make_zip
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from nbgrader.converters import GenerateAssignment, NbGraderException
from rounds import configure, exported, holdout, mark, source_cells
from sqlalchemy.orm import Session

from holdout.course.standing import read_standings

BLANK = "YOUR ANSWER HERE"
STUDENTS = st.sampled_from(["a", "b"])
WORK = st.fixed_dictionaries(
    {
        "double": st.sampled_from(["double = lambda x: 2 * x", "double = lambda x: 2"]),
        "total": st.sampled_from(["total = sum(numbers)", "total = 42"]),
        "why": st.sampled_from(["One.", "Two.", BLANK]),
    }
)
CUTS = st.none() | st.integers(0, 14)
DUE_DAY = 4


@contextlib.contextmanager
def cut_short(at):
    """Ctrl-C just before or after one of the renames and commits, counting from 0."""
    moments = itertools.count()

    def interrupted(real):
        def call(*args):
            if next(moments) == at:
                raise KeyboardInterrupt
            real(*args)
            if next(moments) == at:
                raise KeyboardInterrupt

        return call

    def commit(session, real=Session.commit):
        wrote = session.connection().connection.driver_connection.in_transaction
        (interrupted(real) if wrote else real)(session)

    with (
        mock.patch("os.rename", interrupted(os.rename)),
        mock.patch("os.replace", interrupted(os.replace)),
        mock.patch.object(Session, "commit", commit),
        contextlib.suppress(
            *(() if at is None else (KeyboardInterrupt, SystemExit, AssertionError))
        ),
    ):
        yield


def cells_of(path):
    return {each.id: each for each in nbformat.read(path, 4).cells}


class Round(RuleBasedStateMachine):
    def __init__(self, template, folder, compared):
        super().__init__()
        self.course = copy_course(template, folder)
        self.blank, self.compared = template, compared
        self.days = itertools.count(1)
        self.hand_marks = {}  # By student and question: the answer that the TA saw, and the mark.

    @initialize(first=WORK, second=WORK)
    def start_with_marked_work(self, first, second):
        self.hand_in("a", first)
        self.import_("b", second, None)
        self.grade(None, True)
        self.mark("a", "why", 2)
        self.mark("b", "why", 1)

    @rule(student=STUDENTS, work=WORK)
    def hand_in(self, student, work):
        submit(self.course, student, answered(self.blank, work))

    @rule(student=STUDENTS, work=WORK, cut=CUTS)
    def import_(self, student, work, cut):
        day = next(self.days)
        name = f"Lab_{student}_attempt_2020-{day // 28 + 1:02}-{day % 28 + 1:02}-10-00-00_lab.ipynb"
        files = {name: nbformat.writes(answered(self.blank, work))}
        with cut_short(cut):
            holdout(self.course, "import", LAB, make_zip(self.course.root / "in.zip", files))

    @rule(edit=st.sampled_from(["test", "points", "cell", "data"]), on=st.booleans())
    def edit_the_lab(self, edit, on):
        with source_cells(self.course) as cells:
            if edit == "test":
                cells["double-test"].source = hidden(f"assert double({1 + on}) == {2 + 2 * on}")
            elif edit == "points":
                cells["total-test"].metadata.nbgrader.points = 3 + on
            elif edit == "cell" and on:
                cells["extra"] = cell("extra", "assert total == 42", points=1)
            elif edit == "cell":
                cells.pop("extra", None)
            else:
                (self.course.folder("source", LAB) / "data/numbers.txt").write_text(f"{42 - on}\n")

    @rule(ours=st.booleans(), cut=CUTS)
    def release(self, ours, cut):
        with cut_short(cut):
            if ours:
                holdout(self.course, "release")
            else:
                convert(GenerateAssignment, self.course, force=True)

    @rule(cut=CUTS, ours=st.booleans())
    def grade(self, cut, ours):
        with cut_short(cut):
            if ours or not self.course.folder("release", LAB).exists():
                holdout(self.course, "grade", LAB)
            else:
                with contextlib.suppress(NbGraderException):  # A release was cut short.
                    autograde(self.course)
        if ours and cut is None:
            for student, standing in read_standings(self.course, LAB).items():
                assert standing.final == (self.expected(student) is not None), standing.holds

    @rule(
        student=STUDENTS, question=st.sampled_from(["why", "total-test"]), points=st.integers(0, 2)
    )
    def mark(self, student, question, points):
        shown = graded_path(self.course, student)
        if shown.exists():
            seen = cells_of(shown)[question.removesuffix("-test")].source
            mark(self.course, student, points, cell=question)
            self.hand_marks[student, question] = seen, points

    @invariant()
    def each_mark_that_goes_out_is_right(self):
        try:
            table = exported(self.course)
        except AssertionError as refusal:
            assert "holdout grade" in str(refusal) or "holdout release" in str(refusal)
            return
        for student, row in table.items():
            if row["score"]:
                assert float(row["score"]) == self.expected(student)
                self.compared.append(student)

    def expected(self, student):
        """From the source and the work alone, by running them here. None if a TA is needed."""
        folder = self.course.folder("submitted", LAB, student)
        work, names, score = cells_of(folder / "lab.ipynb"), {}, 0
        with contextlib.chdir(self.course.folder("source", LAB)):
            for name, each in cells_of("lab.ipynb").items():
                marking, earned = each.metadata.nbgrader, 0
                if each.cell_type == "code":
                    with contextlib.suppress(AssertionError):
                        exec(work[name].source if marking.solution else each.source, names)
                        earned = marking.get("points", 0)
                if (student, name) in self.hand_marks:
                    seen, earned = self.hand_marks[student, name]
                    if seen != work[name.removesuffix("-test")].source:
                        return None
                elif name == "why" and work[name].source != BLANK:
                    return None
                score += earned
        stamp = folder / "timestamp.txt"
        late = stamp.exists() and stamp.read_text() > f"2020-01-{DUE_DAY:02}"
        return 0 if late else score


def test_any_round(course, tmp_path, request):
    due = f"c.Deadlines.update(timezone='UTC', due={{'lab': '2020-01-{DUE_DAY:02} 09:00'}})"
    template = configure(course, due, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    folders, compared = (tmp_path / str(number) for number in itertools.count()), []
    run_state_machine_as_test(
        lambda: Round(template, next(folders), compared),
        settings=settings(
            max_examples=request.config.getoption("rounds"),
            stateful_step_count=16,
            derandomize=True,
            deadline=None,
            phases=["generate"],
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert compared
    print(f"{len(compared)} marks were compared.")

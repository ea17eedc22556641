"""Whatever is done in whatever order, each mark that goes out is right.

`pytest checks/course/test_any_round.py --rounds 200` plays more than the usual few.
"""

import contextlib
import itertools
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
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
from pages.marker import Marker
from processes import run
from rounds import configure, exported, holdout, mark, source_cells, write
from sqlalchemy.orm import Session

from holdout.course import Course, Hold, read_standings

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


def git(folder, *words):
    identity = ["-c", "user.name=staff", "-c", "user.email=staff@example.edu"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


def cells_of(path):
    return {each.id: each for each in nbformat.read(path, 4).cells}


class Round(RuleBasedStateMachine):
    def __init__(self, template, folder, compared):
        super().__init__()
        self.course = copy_course(template, folder)
        self.blank, self.compared = template, compared
        self.days = itertools.count(1)
        self.upstream = copy_course(template, folder.with_name(f"{folder.name}-upstream")).root
        git(folder, "remote", "add", "origin", self.upstream)
        git(folder, "fetch")
        git(folder, "branch", "--set-upstream-to", "origin/main")
        self.forget_the_class()

    def forget_the_class(self):
        # By author and question: the answer and the automatic result that the TA saw, and the mark.
        self.hand_marks = {}
        self.extended, self.paired = set(), False
        self.confirmed = set()  # The work whose choice between two files a TA has seen.

    @initialize(first=WORK, second=WORK)
    def start_with_marked_work(self, first, second):
        self.hand_in("a", first)
        self.import_("b", second, None)
        self.grade(None, True)
        self.mark("a", "why", 2)
        self.mark("b", "why", 1)

    @rule(student=STUDENTS, work=WORK, twice=st.booleans())
    def hand_in(self, student, work, twice=False):
        other = submit(self.course, student, answered(self.blank, work)).with_name(
            "lab-final.ipynb"
        )
        other.unlink(missing_ok=True)
        if twice:
            submit(
                self.course,
                student,
                answered(self.blank, work | {"total": "total = 0"}),
                other.name,
            )

    @rule(student=STUDENTS)
    def confirm_doubts(self, student):
        found = read_standings(self.course, LAB).get(student)
        if found and found.doubts and Hold.TO_CONFIRM not in found.holds:
            lost = (name for name, each in found.cards[0].marks.items() if each.at_stake)
            if (question := next(lost)) and (student, question) not in self.hand_marks:
                ta = Marker(self.course, question=question)
                ta.give(student, action="confirmed")
                ta.service.close()
                self.confirmed.add((student, self.files(student)))

    @rule(student=STUDENTS, on=st.booleans())
    def extend(self, student, on):
        self.extended = self.extended | {student} if on else self.extended - {student}
        until = dict.fromkeys(self.extended, "2021-01-01")
        self.course = configure(self.course, f"c.Deadlines.extensions = {{'lab': {until}}}")

    @rule(on=st.booleans())
    def pair(self, on):
        """`c` never hands in, and has the mark of `a` while they are a group."""
        group, self.paired = "Pair" * on, on
        roster = write(self.course, "roster.csv", f"id,group\na,{group}\nb,\nc,{group}\n")
        holdout(self.course, "import", LAB, "--roster", roster)

    @rule()
    def lose_and_restore(self):
        holdout(self.course, "release")  # Any command that writes makes up for one that was cut.
        before = read_standings(self.course, LAB)
        (self.course.root / "gradebook.db").unlink()
        holdout(self.course, "restore")
        assert read_standings(self.course, LAB) == before

    @rule(text=st.text("ab ", max_size=3))
    def pull(self, text):
        (self.upstream / "notes.txt").write_text(text)
        git(self.upstream, "add", "notes.txt")
        git(self.upstream, "commit", "--allow-empty", "-m", "Notes")
        holdout(self.course, "pull")

    @rule(first=WORK, second=WORK)
    def new_term(self, first, second):
        holdout(self.course, "grade", LAB)
        before = exported(self.course)
        archive = self.course.root.with_name(f"{self.course.root.name}-{next(self.days)}")
        holdout(self.course, "new-term", "--to", archive)
        assert exported(Course.load(archive)) == before
        shutil.rmtree(archive)
        self.course = configure(self.course, "c.Deadlines.extensions = {}")
        self.forget_the_class()
        self.start_with_marked_work(first, second)

    @rule(on=st.booleans())
    def two_commands_at_once(self, on):
        self.edit_the_lab("cell", on)
        commands = [("nbgrader", "autograde", LAB, "--force"), ("holdout", "release")]
        with ThreadPoolExecutor() as pool:
            for done in pool.map(lambda words: run(self.course, *words), commands):
                assert "Traceback" not in done.stderr and "KeyError" not in done.stderr
        self.grade(None, True)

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
            with self.course.gradebook() as gradebook:
                grade = gradebook.find_grade(question, LAB, LAB, student)
                automatic = grade.auto_score
            # The maximum that it was last graded with, which a release may have changed since.
            out_of = cells_of(shown)[question].metadata.nbgrader.points
            mark(self.course, student, points, cell=question)
            self.hand_marks[student, question] = seen, automatic, out_of, points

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

    def files(self, student):
        return tuple(
            map(Path.read_bytes, sorted(self.course.folder("submitted", LAB, student).iterdir()))
        )

    def expected(self, student):
        """From the source and the work alone, by running them here. None if a TA is needed."""
        if student == "c":
            return self.expected("a") if self.paired else None
        folder = self.course.folder("submitted", LAB, student)
        work, names, score, at_stake = cells_of(folder / "lab.ipynb"), {}, 0, False
        with contextlib.chdir(self.course.folder("source", LAB)):
            for name, each in cells_of("lab.ipynb").items():
                marking = each.metadata.nbgrader
                earned, out_of = 0, marking.get("points", 0)
                if each.cell_type == "code":
                    with contextlib.suppress(AssertionError):
                        exec(work[name].source if marking.solution else each.source, names)
                        earned = out_of
                automatic = None if name == "why" and work[name].source != BLANK else earned
                if (student, name) in self.hand_marks:
                    seen, automatic_then, out_of_then, earned = self.hand_marks[student, name]
                    if seen != work[name.removesuffix("-test")].source:
                        return None
                    if automatic not in (automatic_then, earned) or (
                        earned and out_of != out_of_then
                    ):
                        return None
                    at_stake |= automatic is None and earned < out_of
                elif automatic is None:
                    return None
                else:
                    at_stake |= earned < out_of
                score += earned
        guessed = (folder / "lab-final.ipynb").exists()
        if guessed and at_stake and (student, self.files(student)) not in self.confirmed:
            return None
        stamp = folder / "timestamp.txt"
        late = stamp.exists() and stamp.read_text() > f"2020-01-{DUE_DAY:02}"
        return 0 if late and student not in self.extended else score


def test_any_round(course, tmp_path, request):
    due = f"c.Deadlines.update(timezone='UTC', due={{'lab': '2020-01-{DUE_DAY:02} 09:00'}})"
    template = configure(course, due, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    write(template, ".gitignore", ".holdout\n")
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "The course"]):
        git(template.root, *words)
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

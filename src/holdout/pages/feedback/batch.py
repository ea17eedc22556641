"""`nbgrader generate_feedback` and Formgrader's button: nbgrader's converter, with our page."""

import contextlib
import traceback
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from nbgrader.converters import BaseConverter, GenerateFeedback

from holdout.course import (
    EXCHANGE_FILES,
    Course,
    Hold,
    Scorecard,
    Standing,
    Standings,
    is_over,
    last_deadline,
    read_failures,
    read_standings,
    reconcile,
    users_mistake,
)
from holdout.errors import HoldoutError
from holdout.files import remove, replace_file
from holdout.grading.progress import without_chatter
from holdout.pages.cores import on_all_cores
from holdout.pages.feedback.page import LabPages, has_stamp
from holdout.pages.feedback.settings import FeedbackPage
from holdout.pages.templates import write_page


def generate_feedback(
    converter: GenerateFeedback, standings: dict[str, Standing] | None = None
) -> None:
    """`standings` are those of the converter's one lab, if the caller has just read them."""
    course = Course.of(converter)
    if not FeedbackPage(parent=converter).enabled:
        for lab in dict(course.find("autograded", course.directory.assignment_id, "*")):
            reconcile(course, lab)
        BaseConverter.start(converter)
        return
    chosen = _chosen(course)
    if not chosen:
        converter.init_notebooks()  # It fails with nbgrader's own "Did you mean".
    # Hooks and a relative `db_url` expect the course's folder, as under stock.
    with contextlib.chdir(course.root):
        failed = [
            f"{student} ({lab})"
            for lab, students in chosen.items()
            for student in _Batch(converter, lab, students, standings).write()
        ]
    if failed:
        raise HoldoutError(f"No feedback was written for {', '.join(failed)}. See above for why.")


def _chosen(course: Course) -> dict[str, dict[str, list[Path]]]:
    """For each lab and student that the command names, the notebooks that need a page."""
    asked = course.directory
    pattern = f"{asked.notebook_id}.ipynb"
    chosen: dict[str, dict[str, list[Path]]] = defaultdict(dict)
    for lab, student in course.find("autograded", asked.assignment_id, asked.student_id):
        if notebooks := _notebooks(course.folder("autograded", lab, student), pattern):
            chosen[lab][student] = notebooks
    for lab in course.labs():
        if fnmatchcase(lab, Path(asked.assignment_id).name):
            notebooks = _notebooks(course.folder("source", lab), pattern)
            for student in read_failures(course, lab):
                if notebooks and fnmatchcase(student, asked.student_id):
                    chosen[lab][student] = notebooks
    return chosen


def _notebooks(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


class _Batch:
    def __init__(
        self,
        converter: GenerateFeedback,
        lab: str,
        chosen: dict[str, list[Path]],
        standings: dict[str, Standing] | None,
    ) -> None:
        self.converter, self.lab, self.course = converter, lab, Course.of(converter)
        self.quiet = without_chatter(converter)
        if not standings:
            reconcile(self.course, lab)
        self.standings = standings or read_standings(self.course, lab)
        self.anew = Standings(self.course, lab) if converter.pre_convert_hook else None
        # Each member of a group gets a page of their own, on the author's work.
        self.notebooks = {
            student: notebooks
            for student, standing in self.standings.items()
            if (notebooks := chosen.get(student) or chosen.get(standing.author or ""))
        }
        if any(Hold.CONTEST_OPEN in each.pending for each in self.standings.values()):
            converter.log.warning("The pages of %s wait, as %s.", lab, Hold.CONTEST_OPEN.value)
            self.notebooks = {w: n for w, n in self.notebooks.items() if self.standings[w].problem}
        wanted = FeedbackPage(parent=converter).model_answers
        model_answers = wanted if is_over(last_deadline(self.course, lab)) else "none"
        if model_answers != wanted:
            converter.log.warning(
                "Model answers are left out until %s has a due date and it has passed for all.", lab
            )
        self.pages = LabPages(self.course, lab, model_answers)

    def write(self) -> list[str]:
        """Returns those whose feedback failed."""
        converter, students = self.converter, list(self.notebooks)
        hooked = converter.pre_convert_hook or converter.post_convert_hook
        outcomes = list((map if hooked else on_all_cores)(self._update, students))
        failures = {who: why for who, (_, why) in zip(students, outcomes, strict=True) if why}
        for student, why in failures.items():
            converter.log.error("No feedback for %s: %s", student, why)
        written = sum(written for written, _ in outcomes)
        counts = written, len(students) - written - len(failures)
        converter.log.info("Feedback on %s: %d written, %d already up to date.", self.lab, *counts)
        return list(failures)

    def _update(self, student: str) -> tuple[bool, str | None]:
        """Whether their pages were written, and why that failed, if it did."""
        notebooks = self.notebooks[student]
        try:
            if not self.converter.force and all(self._is_current(student, n) for n in notebooks):
                return False, None
            self._write_student(student, notebooks)
        except Exception as error:  # One student's trouble must not cost the others theirs.
            for notebook in notebooks:
                with contextlib.suppress(OSError):
                    remove(self._page(student, notebook))
            return False, users_mistake(error) or traceback.format_exc()
        return True, None

    def _card(self, student: str, notebook: Path) -> Scorecard:
        for card in self.standings[student].cards:
            if card.notebook == notebook.stem:
                return card
        raise HoldoutError(
            f"the gradebook has no marks for {notebook}. "
            f"Run `nbgrader autograde {self.lab} --student {student} --force`."
        )

    def _page(self, student: str, notebook: Path) -> Path:
        return self.pages.for_student(student, notebook.stem)

    def _not_graded(self, student: str, notebook: Path) -> str | None:
        """The page for work that has no marks."""
        standing = self.standings[student]
        if standing.cards and not standing.problem:
            return None
        return self.pages.not_graded(student, notebook.stem, standing.problem or standing.reason)

    def _is_current(self, student: str, notebook: Path) -> bool:
        if not (page := self._page(student, notebook)).exists():
            return False
        if html := self._not_graded(student, notebook):
            return page.read_text("utf-8") == html
        card = self._card(student, notebook)
        return has_stamp(page, self.pages.stamp(self.standings[student], card))

    def _write_student(self, student: str, notebooks: list[Path]) -> None:
        converter, folder = self.converter, self.course.folder("feedback", self.lab, student)
        converter.notebooks = [str(path) for path in notebooks]
        if self.anew:
            converter.run_pre_convert_hook()
            self.standings |= self.anew.read(student)  # The hook may have changed a mark.
        if converter.force and self.course.directory.notebook_id == "*":
            pages = {self._page(student, notebook) for notebook in notebooks}
            remove(*set(folder.glob("*")) - pages)  # Each page stays until its next is whole.
        standing, step = self.standings[student], "submitted"
        for notebook in notebooks:
            page = self._page(student, notebook)
            if html := self._not_graded(student, notebook):
                write_page(page, html)
            else:
                self.pages.write(page, standing, self._card(student, notebook), converter.force)
                step = "autograded" if standing.is_author else step
        for name in EXCHANGE_FILES:  # Stock copies every file, also those for hidden tests.
            original = self.course.folder(step, self.lab, student) / name
            remove(folder / name)
            if original.is_file() and not original.is_symlink():
                replace_file(folder / name, original.read_bytes())
        with contextlib.suppress(PermissionError):  # A page that stays may be a colleague's.
            self.quiet.set_permissions(self.lab, student)
        converter.run_post_convert_hook()

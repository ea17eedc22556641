"""Whether files are work on this lab, by the same judgement as grading will make."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice

from holdout.archives import open_student_zip
from holdout.course import Course
from holdout.errors import HoldoutError, Unreadable
from holdout.lms.attempts import Attempt
from holdout.notebook.files import is_notebook, may_be_notebook
from holdout.notebook.reading import read_notebook
from holdout.notebook.regions import Regions
from holdout.repair.identify import resemblance
from holdout.repair.parse import Submitted, parse
from holdout.repair.template import Template

_SAMPLE = 9  # Students whose work tells whose download it is.
_CLEARLY = 0.25  # By this much must a notebook resemble another lab more.


class Belonging:
    def __init__(self, course: Course, lab: str) -> None:
        self._course, self._lab = course, lab

    def is_work(self, files: Mapping[str, bytes]) -> bool:
        """A damaged notebook is, so that its student hears of it. Another lab's is not."""
        for name, data in files.items():
            if open_student_zip(name, data).files:
                return True
            if may_be_notebook(name, data):
                try:
                    if self._resemblance(parse(name, data), self._lab):
                        return True
                except Unreadable:
                    if is_notebook(name):
                        return True
        return False

    def refuse_another_labs(self, attempts: Iterable[Attempt], at_least: int) -> None:
        """Stop if most students' work, and that of `at_least` so many, is on something else."""
        found = list(islice(self._labs_of(attempts), _SAMPLE))
        foreign = [lab for lab in found if lab != self._lab]
        if len(foreign) >= at_least and 2 * len(foreign) > len(found):
            other = max(foreign, key=foreign.count)
            raise HoldoutError(
                f"Nothing was imported: this is not work on {self._lab}"
                + (f", but on {other}." if other else ". Is it another lab's download?")
            )

    def _labs_of(self, attempts: Iterable[Attempt]) -> Iterator[str]:
        """For each that has a sound notebook, its lab, or "" if that is none of the course's."""
        for attempt in attempts:
            labs = []
            for name, data in attempt.read().items():
                with contextlib.suppress(Unreadable):
                    if may_be_notebook(name, data):
                        labs.append(self._lab_of(parse(name, data)))
            if labs:
                yield self._lab if self._lab in labs else labs[0]

    def _lab_of(self, notebook: Submitted) -> str:
        scores = {lab: self._resemblance(notebook, lab) for lab in self._templates}
        best, own = max(scores, key=scores.__getitem__), scores[self._lab]
        if own and scores[best] < own + _CLEARLY:
            return self._lab
        return best if scores[best] else ""

    def _resemblance(self, notebook: Submitted, lab: str) -> float:
        nothing_to_go_by = float(lab == self._lab)
        scores = (resemblance(notebook, template) for template in self._templates[lab])
        return max(scores, default=nothing_to_go_by)

    @cached_property
    def _templates(self) -> dict[str, list[Template]]:
        """Of each lab as it was handed out, or as it is written where it has no release."""
        course, regions = self._course, Regions.of(self._course.config)
        found: dict[str, list[Template]] = {lab: [] for lab in course.labs()}
        for lab, templates in found.items():
            released = course.folder("release", lab)
            folder = released if released.exists() else course.folder("source", lab)
            for path in sorted(folder.glob("*.ipynb")):
                with contextlib.suppress(HoldoutError):  # Grading will name the cause.
                    templates.append(Template(read_notebook(path), regions))
        return found

"""Where a question's marks and comments are kept."""

from dataclasses import dataclass

from holdout.course.marking.comments import UNLABELLED
from holdout.course.marking.rubric import Rubric


@dataclass(frozen=True)
class GradedCell:
    lab: str
    notebook: str
    name: str
    id: str
    is_test: bool
    comment_cell: str | None  # The id of the answer cell that holds its comments.
    labelled: tuple[str, ...]  # The tests that have a labelled part of those.
    seeds: Rubric  # From the mark scheme. They are the rubric until it is first used or edited.

    @property
    def key(self) -> str:
        """Unlike its id, this outlives a new release."""
        return f"{self.lab}/{self.notebook}/{self.name}"

    @property
    def part(self) -> str:
        return self.name if self.name in self.labelled else UNLABELLED

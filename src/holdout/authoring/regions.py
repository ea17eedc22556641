"""The parts of a cell between nbgrader's markers, as this course spells them."""

from typing import NamedTuple

from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions
from traitlets.config import Config


class Region(NamedTuple):
    kind: str
    begin: str
    end: str

    def split(self, source: str) -> tuple[str, list[str]]:
        """The text outside the markers, and the text between each pair."""
        outside: list[str] = []
        blocks: list[list[str]] = []
        current = outside
        for line in source.split("\n"):
            if self.begin in line:
                blocks.append(current := [])
            elif self.end in line:
                current = outside
            else:
                current.append(line)
        return "\n".join(outside), ["\n".join(block) for block in blocks]


class Regions(NamedTuple):
    solution: Region
    hidden: Region
    scheme: Region

    @classmethod
    def of(cls, config: Config) -> "Regions":
        solution = ClearSolutions(config=config)
        hidden = ClearHiddenTests(config=config)
        scheme = ClearMarkScheme(config=config)
        return cls(
            Region("solution", solution.begin_solution_delimeter, solution.end_solution_delimeter),
            Region("hidden test", hidden.begin_test_delimeter, hidden.end_test_delimeter),
            Region(
                "mark scheme", scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter
            ),
        )

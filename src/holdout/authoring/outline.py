"""Where the points and the numbers in a lab's text disagree with its cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nbgrader.utils import is_solution

from holdout.authoring.notebooks import Fault
from holdout.notebook.cells import Cells, is_question, label, worth
from holdout.notebook.record import notes

_HEADING = re.compile(r"^(#{1,6}) +(.*)", re.MULTILINE)
_CODE = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_POINTS = re.compile(r"[(\[](\d+(?:\.\d+)?) (?:points?|marks?|pts?)\b[^+]*$")
_NUMBER = re.compile(r"(Exercise|Question|Problem|Task) (\d+)([a-z]?)(?![\w.]\w)")
_TOTAL = re.compile(
    r"(?:There are|lab is worth|Total:) (\d+(?:\.\d+)?) points\b|\bPoints:\W*(\d+(?:\.\d+)?)"
)


@dataclass(frozen=True)
class _Heading:
    cell: int
    level: int
    text: str


def outline_faults(cells: Cells) -> Iterator[Fault]:
    """`cells` are those of one notebook."""
    texts = {
        index: _CODE.sub("", cell.source)
        for index, cell in enumerate(cells)
        if cell.cell_type == "markdown" and not is_solution(cell)
    }
    headings = [
        _Heading(index, len(level), text)
        for index, source in texts.items()
        for level, text in _HEADING.findall(source)
    ]
    for place, heading in enumerate(headings):
        ends = (later.cell for later in headings[place + 1 :] if later.level <= heading.level)
        section = cells[heading.cell : next(ends, len(cells))]
        for problem in _section_problems(heading.text, section):
            yield Fault(label(cells[heading.cell], heading.cell), problem)
    yield from _numbering_faults(headings, cells)
    # Further down, "there are 300 points" is likelier to be about data.
    opening = texts.get(0, "")
    if (found := _TOTAL.search(opening)) and float(found[1] or found[2]) != _worth(cells):
        problem = f"It says {found[1] or found[2]} points, but the cells have {_worth(cells):g}."
        yield Fault(label(cells[0], 0), problem)


def _section_problems(heading: str, section: Cells) -> Iterator[str]:
    if (stated := _POINTS.search(heading)) and float(stated[1]) != _worth(section):
        yield f"“{heading}” stands over cells that have {_worth(section):g} points."
    number = _NUMBER.match(heading)
    for title in (notes(cell).get("title", "") for cell in section if number):
        own = _NUMBER.match(title)
        if number and own and (own[2] != number[2] or number[3] not in ("", own[3])):
            yield f"“{heading}” stands over a cell whose title is “{title}”."


def _numbering_faults(headings: list[_Heading], cells: Cells) -> Iterator[Fault]:
    """After 3 comes 3a, 4 or 4a, and after 3a also 3b. A part of the lab may start again at 1."""
    last: dict[str, tuple[int, str]] = {}
    for heading in headings:
        if not (found := _NUMBER.match(heading.text)):
            continue
        word, now = found[1], (int(found[2]), found[3])
        number, letter = last.get(word, (now[0] - 1, ""))
        following = [(number, chr(ord(letter or "`") + 1)), (number + 1, ""), (number + 1, "a")]
        restarts = now in ((1, ""), (1, "a")) and number > 1
        if now not in following and not restarts:
            problem = f"{found[0]} follows {word} {number}{letter}."
            yield Fault(label(cells[heading.cell], heading.cell), problem)
        last[word] = now


def _worth(cells: Cells) -> float:
    return round(sum(map(worth, filter(is_question, cells))), 6)

"""Comments on a line of code. Each is a labelled part of nbgrader's own comment on an answer:

    Line 3 (`return y / 0`): This divides by zero.

The label quotes the line, so the comment still makes sense in Formgrader, and is never shown at
another line after a resubmission.
"""

import re
from collections import defaultdict
from collections.abc import Mapping

_QUOTED = 60  # Characters, as in review/script/lines.js.
_LABEL = r"Line (\d{1,6})(?: \(`([^`\n]+)`\))?: "
_PART = re.compile(rf"^{_LABEL}(.*(?:\n(?!\s*\n|{_LABEL}).*)*)", re.MULTILINE)
Place = tuple[int, int]  # The index of a cell, and the number of a line in it.


class LineComments:
    def __init__(self) -> None:
        self.at: dict[Place, list[str]] = defaultdict(list)

    def take_from(self, comment: str, code: Mapping[int, str], own: int) -> str:
        """Returns the rest. `code` has the cells that it may be about, the likeliest first.

        A label without a quote is about the cell `own`.
        """

        def pin(part: re.Match[str]) -> str:
            cells = {n: text for n, text in code.items() if part[2] or n == own}
            if not (part[3].strip() and (place := _find(int(part[1]), part[2], cells))):
                return part[0]
            self.at[place].append(part[3].strip())
            return ""

        return _PART.sub(pin, comment).strip()


def _find(number: int, quote: str | None, code: Mapping[int, str]) -> Place | None:
    lines = {
        (cell, n): line.strip().replace("`", "'")[:_QUOTED].strip()
        for cell, text in code.items()
        for n, line in enumerate(re.split(r"\r\n?|\n", text.rstrip("\r\n")), 1)
    }
    fitting = [place for place, line in lines.items() if quote in (None, line)]
    moved = fitting[0] if quote and len(fitting) == 1 else None
    return next((place for place in fitting if place[1] == number), moved)

"""Mistakes in markers, which nbgrader would answer by releasing what they were meant to hide."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from holdout.notebook.regions import Regions

_LIKE_A_MARKER = re.compile(r"^[^\w\n]*(begin|end|start|stop)([^\n]{1,200})$", re.I | re.MULTILINE)


def unpaired_marker(source: str, regions: Regions) -> str | None:
    """What is wrong with a cell's markers, read in nbgrader's order."""
    for region in regions:
        inside = False
        for line in source.split("\n"):
            if region.begin in line:
                if inside:
                    break
                inside = True
            elif region.end in line:
                if not inside:
                    return f"`{region.end}` has no `{region.begin}`"
                inside = False
        if inside:
            return f"`{region.begin}` has no `{region.end}`"
        source = region.split(source)[0]
    return None


def marker_lines(text: str) -> Iterator[str]:
    """Also as they are mistyped, since nbgrader then takes them for comments."""
    for found in _LIKE_A_MARKER.finditer(text):
        words = re.sub("[^a-z]", "", found[2].lower())
        # A lab may well say "Start solution" to its students, but not "Start hidden tests".
        solution = found[1].lower() in ("begin", "end") and words in ("solution", "solutions")
        if solution or get_close_matches(words, ["hiddentests", "markscheme"], cutoff=0.85):
            yield found[0].strip()

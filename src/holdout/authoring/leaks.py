"""Looks for what the release step lets through: a secret that stands in a given cell too."""

import re
from collections.abc import Iterator

from holdout.authoring.notebooks import Fault
from holdout.course import SHORTEST_SECRET, TrialRelease, secret_blocks, squeezed
from holdout.notebook.cells import is_for_staff, label
from holdout.notebook.regions import Regions

_STAFF_WORDS = re.compile(r"\*\*(model answer|mark scheme)", re.IGNORECASE)


def leaks(draft: TrialRelease) -> Iterator[Fault]:
    for name, why in draft.withheld.items():
        if why.startswith("holds"):  # A secret. The other reasons are no mistake of the author's.
            yield Fault(name, f"It {why}.")
    released = []
    for notebook in draft.masters:
        for index, cell in enumerate(draft.released(notebook).cells):
            released.append((where := label(cell, index), squeezed(cell.source)))
            if words := _STAFF_WORDS.search(cell.source):
                yield Fault(where, f"The release holds `{words[0]}`. Check the markers.", notebook)
    regions = Regions.of(draft.course.config)
    for notebook in draft.masters:
        for index, cell in enumerate(draft.source(notebook).cells):
            where = label(cell, index)
            for kind, block in secret_blocks(cell, regions):
                # Staff may well try out given code in a cell of their own.
                if not is_for_staff(cell) and len(secret := squeezed(block)) >= SHORTEST_SECRET:
                    for place in (place for place, text in released if secret in text):
                        yield Fault(where, f"Students can read its {kind} in {place}.", notebook)

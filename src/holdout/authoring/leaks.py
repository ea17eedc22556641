"""Looks for solutions, hidden tests and mark schemes in what students would get."""

import re
from collections.abc import Iterator

from holdout.authoring.lab import Fault, Lab, label
from holdout.authoring.regions import Regions

# Anything shorter, such as one call of a library, may well stand in a hint or a given cell too.
SHORTEST_SECRET = 60
# Also as they are mistyped, since nbgrader then takes them for comments and releases the rest.
_MARKER = re.compile(
    r"^\W*(begin|end)[\W_]*(solution|hidden[\W_]*test|mark(ing)?[\W_]*scheme)s?\W*$"
    r"|\*\*(model answer|mark scheme)",
    re.IGNORECASE | re.MULTILINE,
)


def leaks(lab: Lab) -> Iterator[Fault]:
    released = dict(_released_texts(lab))
    for place, text in released.items():
        if marker := _MARKER.search(text):
            yield Fault(place, f"The release holds `{marker[0].strip()}`. Check the markers.")
    squeezed = {place: _squeeze(text) for place, text in released.items()}
    regions = Regions.of(lab.course.config)
    for notebook in lab.masters:
        for index, cell in enumerate(lab.source(notebook).cells):
            for region in regions:
                if cell.source.count(region.end) > cell.source.count(region.begin):
                    yield Fault(label(cell, index), f"`{region.end}` has no `{region.begin}`.")
                blocks = map(_squeeze, region.split(cell.source)[1])
                secrets = [block for block in blocks if len(block) >= SHORTEST_SECRET]
                for place, text in squeezed.items():
                    if any(secret in text for secret in secrets):
                        problem = f"Students can read its {region.kind} in {place}."
                        yield Fault(label(cell, index), problem)


def _released_texts(lab: Lab) -> Iterator[tuple[str, str]]:
    for path in sorted(lab.folder.rglob("*")):
        if path.parent == lab.folder and path.suffix == ".ipynb":
            for index, cell in enumerate(lab.released(path.stem).cells):
                yield label(cell, index), cell.source
        elif path.is_file():
            yield str(path.relative_to(lab.folder)), path.read_text("utf-8", errors="replace")


def _squeeze(text: str) -> str:
    return "".join(text.split())

"""Proves that a lab's illustrations may stand in for students' own runs of them."""

import copy
from collections.abc import Iterator

from nbformat import NotebookNode

from holdout.authoring.notebooks import Fault
from holdout.authoring.results import scores
from holdout.course import SHORTEST_SECRET, TrialRelease, secret_blocks, squeezed
from holdout.grading.illustrations import TAG, is_illustration
from holdout.notebook.cells import label
from holdout.notebook.record import notes
from holdout.notebook.regions import Regions


def untagged(notebook: NotebookNode) -> NotebookNode:
    """Every cell of this copy really runs."""
    notebook = copy.deepcopy(notebook)
    for cell in filter(is_illustration, notebook.cells):
        cell.metadata.tags.remove(TAG)
    return notebook


def misplaced_tags(notebook: NotebookNode) -> Iterator[Fault]:
    for index, cell in enumerate(notebook.cells):
        if TAG in cell.metadata.get("tags", []) and not is_illustration(cell):
            yield Fault(label(cell, index), f"Only a given code cell can have the tag `{TAG}`.")


def changed_marks(who: str, tagged: NotebookNode, real: NotebookNode) -> Iterator[Fault]:
    expected = scores(real)
    for test, points in scores(tagged).items():
        if points != expected[test]:
            yield Fault(
                test,
                f"{who} earns {points:g} here with the tag `{TAG}`, and {expected[test]:g} "
                "without. Take it off the cell above that changes something.",
            )


def hidden_uses(tagged: NotebookNode, real: NotebookNode) -> Iterator[Fault]:
    """In the untouched release, an output from the solution must be what it would show anyway."""
    for index, (cell, own) in enumerate(zip(tagged.cells, real.cells, strict=True)):
        if notes(cell).get("from_solution") and _shown(cell) != _shown(own):
            yield Fault(
                label(cell, index),
                "Its output for the solution would go to a student who has answered nothing, "
                "and is not what it shows for them. Use each answer by its name and show nothing "
                f"that differs from run to run, or take off the tag `{TAG}`.",
            )


def quoted_solutions(ran: NotebookNode, draft: TrialRelease, name: str) -> Iterator[Fault]:
    source, regions = draft.source(name), Regions.of(draft.course.config)
    public = squeezed("\n".join(cell.source for cell in draft.released(name).cells))
    blocks = (block for cell in source.cells for _, block in secret_blocks(cell, regions))
    lines = {squeezed(line): line.strip() for block in blocks for line in block.splitlines()}
    secrets = [line for line in lines if len(line) >= SHORTEST_SECRET and line not in public]
    for index, cell in enumerate(ran.cells):
        if is_illustration(cell):
            text = squeezed(" ".join(str(part) for each in _shown(cell) for part in each.values()))
            if secret := next((line for line in secrets if line in text), None):
                yield Fault(label(cell, index), f"Its output gives away `{lines[secret]}`.")


def _shown(cell: NotebookNode) -> list[dict[str, object]]:
    return [output.get("data") or {"text": output.get("text")} for output in cell.outputs]

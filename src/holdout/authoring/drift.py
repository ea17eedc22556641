"""Where the committed release and gradebook differ from what the source gives."""

from collections.abc import Iterator

import nbformat

from holdout.authoring.notebooks import Fault
from holdout.course import SELF_CHECKS, TrialRelease, describe_changes, is_released, stored_cells
from holdout.grading.expected import is_stored
from holdout.notebook.cells import label

_REMEDY = "Run `holdout release`."


def drift(draft: TrialRelease) -> list[Fault]:
    if not is_stored(draft.course, draft.name):
        return [Fault("", f"The solution has changed since its values were stored. {_REMEDY}")]
    if is_released(draft.course, draft.name):
        return []
    faults = [*_release_drift(draft), *_gradebook_drift(draft)]
    return faults or [Fault(SELF_CHECKS, f"The lab's copy is not the course's. {_REMEDY}")]


def _release_drift(draft: TrialRelease) -> Iterator[Fault]:
    release = draft.course.folder("release", draft.name)
    if not release.exists():
        yield Fault("release", f"The lab has not been released. {_REMEDY}")
        return
    old, new = draft.course.files(release), draft.course.files(draft.folder)
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            problem = f"The release differs from the source. {_REMEDY}"
            changed, notebook = _changed_cells(name, old, new), name.removesuffix(".ipynb")
            yield from [Fault(at, problem, notebook) for at in changed] or [Fault(name, problem)]


def _changed_cells(name: str, *versions: dict[str, bytes]) -> list[str]:
    try:
        notebooks = [nbformat.reads(version[name].decode(), 4) for version in versions]
    except Exception:  # Missing, or no notebook: the file's name is all there is to say.
        return []
    old, new = ({label(c, i): c for i, c in enumerate(each.cells)} for each in notebooks)
    return [place for place in {**new, **old} if old.get(place) != new.get(place)]


def _gradebook_drift(draft: TrialRelease) -> list[Fault]:
    if not (stored := stored_cells(draft.course, draft.name)):
        return [Fault("gradebook", f"It does not hold the lab. {_REMEDY}")]
    changed = describe_changes(stored, draft.cells)
    return [Fault(name, f"The gradebook differs from the source. {_REMEDY}") for name in changed]

"""Where the committed release and gradebook differ from what the source gives."""

from collections.abc import Iterator

import nbformat
from nbgrader.api import Assignment

from holdout.authoring.lab import Fault, Lab, label
from holdout.lms import cells
from holdout.lms.master import SELF_CHECKS, master_changed

_REMEDY = "Run `holdout release`."


def drift(lab: Lab) -> list[Fault]:
    if not master_changed(lab.course, lab.name):
        return []
    faults = [*_release_drift(lab), *_gradebook_drift(lab)]
    return faults or [Fault(SELF_CHECKS, f"The lab's copy is not the course's. {_REMEDY}")]


def _release_drift(lab: Lab) -> Iterator[Fault]:
    release = lab.course.folder("release", lab.name)
    if not release.exists():
        yield Fault("release", f"The lab has not been released. {_REMEDY}")
        return
    old, new = lab.course.files(release), lab.course.files(lab.folder)
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            for place in _changed_cells(name, old, new) or [name]:
                yield Fault(place, f"The release differs from the source. {_REMEDY}")


def _changed_cells(name: str, *versions: dict[str, bytes]) -> list[str]:
    try:
        notebooks = [nbformat.reads(version[name].decode(), 4) for version in versions]
    except Exception:  # Missing, or no notebook: the file's name is all there is to say.
        return []
    old, new = ({label(c, i): c for i, c in enumerate(each.cells)} for each in notebooks)
    return [place for place in {**new, **old} if old.get(place) != new.get(place)]


def _gradebook_drift(lab: Lab) -> list[Fault]:
    with lab.course.gradebook() as gradebook:
        assignment = gradebook.db.query(Assignment).filter_by(name=lab.name).one_or_none()
        old, new = cells.stored_cells(assignment), cells.wanted_cells(lab.masters)
    if assignment is None:
        return [Fault("gradebook", f"It does not hold the lab. {_REMEDY}")]
    changed = dict.fromkeys(key.name for key in {**new, **old} if old.get(key) != new.get(key))
    return [Fault(name, f"The gradebook differs from the source. {_REMEDY}") for name in changed]

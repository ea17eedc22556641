"""Finds a lab's packages that `pip install -e` left outside Python, so that code may read them."""

import importlib.metadata
import importlib.util
import json
import os
import re
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import urlparse
from urllib.request import url2pathname

from nbformat import NotebookNode

from holdout.course import Course, Lab, secret_places

_IMPORT = re.compile(r"\bfrom +(\w+)[\w.]* +import\b|\bimport +([\w., ]+)")


def editable_packages(
    course: Course, lab: Lab, notebooks: Iterable[NotebookNode]
) -> tuple[str, ...]:
    """Their own folders, and not the rest of their projects."""
    sources = [cell.source for each in notebooks for cell in each.cells if cell.cell_type == "code"]
    sources += [data.decode(errors="replace") for n, data in lab.files.items() if n.endswith(".py")]
    found = (one or several for source in sources for one, several in _IMPORT.findall(source))
    names = {name for each in found for name in re.findall(r"(?:^|,) *(\w+)", each)}
    names -= {"__main__", *(PurePosixPath(name).parts[0].removesuffix(".py") for name in lab.files)}
    specs = filter(None, map(importlib.util.find_spec, names))
    places = (
        each for spec in specs for each in spec.submodule_search_locations or [str(spec.origin)]
    )
    paths = {Path(place).resolve() for place in places if os.path.isabs(place)}
    pythons = {
        Path(sysconfig.get_path(part)).resolve() for part in ("stdlib", "purelib", "platlib")
    }
    if not (outside := sorted(path for path in paths if pythons.isdisjoint(path.parents))):
        return ()
    projects, secrets = list(_editable_projects()), secret_places(course)
    return tuple(
        str(path)
        for path in outside
        if any(map(path.is_relative_to, projects))
        if not any(path.is_relative_to(each) or each.is_relative_to(path) for each in secrets)
    )


def _editable_projects() -> Iterator[Path]:
    for installed in importlib.metadata.distributions():
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            yield Path(url2pathname(urlparse(origin["url"]).path)).resolve()

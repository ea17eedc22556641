"""Finds the files beside a lab's notebooks that hold its solutions, hidden tests or schemes."""

import contextlib
import gzip
import html
import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from holdout.course.folders import Course
from holdout.course.labs import file_names
from holdout.course.labs.markers import marker_lines
from holdout.errors import HoldoutError
from holdout.notebook.cells import Cells, grade_id, is_code_answer, is_for_staff, is_question
from holdout.notebook.mentions import asked_for
from holdout.notebook.reading import read_notebook
from holdout.notebook.regions import Region, Regions
from holdout.selfcheck.lifting import lifted

# In letters and digits. Less, such as one call of a library, may well stand in a hint too.
SHORTEST_SECRET = 45
_SEARCHED = 5 * 2**20  # Bytes of each file in which a solution is looked for by its words.
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")


def squeezed(text: str | bytes) -> bytes:
    """What is left of a text however it was saved: as JSON, in UTF-16, or indented anew."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return data.replace(b"\\n", b"").replace(b"\\t", b"").translate(None, _NOT_ALPHANUMERIC)


def secret_blocks(cell: NotebookNode, regions: Regions) -> Iterator[tuple[str, str]]:
    """Each kind and text that the release takes out of a cell."""
    if is_for_staff(cell):
        yield "staff-only cell", cell.source
    for region in regions:
        blocks = region.split(cell.source)[1]
        yield from ((region.kind, block) for block in blocks if not _is_all_lifted(block))
    if is_solution(cell) and regions.solution.begin not in cell.source:
        yield regions.solution.kind, cell.source


def _is_all_lifted(block: str) -> bool:
    """Whether it holds only self-checks, which students get."""
    with contextlib.suppress(SyntaxError):
        public = "".join(lifted(block).values())
        return bool(public) and squeezed(public) == squeezed(block)
    return False


class Secrets:
    def __init__(self, course: Course, lab: str, files: Mapping[str, bytes] | None = None) -> None:
        """`files` are those beside the notebooks, by default the source's."""
        source = course.folder("source", lab)
        self._files = course.files(source, "*.ipynb") if files is None else files
        self._regions = regions = Regions.of(course.config)
        self._public_files = course.settings.public_files.get(lab, [])
        self._own_files = course.config.Autograde.get("exclude_overwriting", {}).get(lab, [])
        self._notebooks: dict[str, NotebookNode] = {}
        for path in source.glob("[!.]*.ipynb"):
            with contextlib.suppress(HoldoutError):  # Releasing will report it.
                self._notebooks[path.stem] = read_notebook(path)
        # The notebooks that are no part of the lab, since they hold its answers with no markers.
        self.solved_notebooks = set(filter(self._is_solved_copy, self._notebooks))
        for name in self.solved_notebooks:
            del self._notebooks[name]
        self._texts: dict[tuple[str, bool], str] = defaultdict(str)  # By kind, and whether code.
        self._secrets: dict[bytes, str] = {}
        for notebook in self._notebooks.values():
            shown = squeezed("\n".join(map(self._given_text, notebook.cells)))
            for cell in notebook.cells:
                blocks = list(secret_blocks(cell, regions))
                for kind, text in [("given", self._given_text(cell)), *blocks]:
                    self._texts[kind, cell.cell_type == "code"] += f"{text}\n"
                for kind, text in blocks:
                    if len(secret := squeezed(text)) >= SHORTEST_SECRET and secret not in shown:
                        self._secrets[secret] = kind

    @cached_property
    def given(self) -> set[str]:
        """The files that what students read asks for."""
        return asked_for(self._files, self._texts["given", True], self._texts["given", False])

    @cached_property
    def for_tests(self) -> set[str]:
        """The files that hidden tests need, and that students do not get."""
        return self._used_by(self._regions.hidden) & self.withheld.keys() - self.given

    @cached_property
    def withheld(self) -> dict[str, str]:
        """The files that students must not get, each with the reason."""
        regions = self._regions
        needed, tested = self.given | self._used_by(regions.solution), self._used_by(regions.hidden)
        staffs = "".join(self._texts[region.kind, False] for region in regions)
        pictured = asked_for(self._files, "", staffs) - tested
        private = [PurePosixPath(name).stem for name in tested - needed if name.endswith(".py")]
        found = {}
        for name in sorted(self._files.keys() - set(self._public_files)):
            path = PurePosixPath(name)
            answers = file_names.is_named_as_answers(name, self._notebooks)
            if reason := self.found_in(name, self._files[name]):
                found[name] = reason
            elif name in needed or name in self._own_files:
                continue
            elif name in tested:
                if path.suffix == ".py" or answers:
                    found[name] = "is used by hidden tests alone"
            elif name in pictured and path.suffix.lower() in _PICTURES:
                found[name] = "belongs to a model answer"
            elif answers and file_names.is_for_reading(name):
                found[name] = "is named as the solutions"
            elif file_names.may_be_a_print(name, self._notebooks):
                found[name] = "may be a print of the solutions"
            elif ".py" in path.name and file_names.addition(name, private) is not None:
                found[name] = "is a copy of a module for the hidden tests"
        return found

    def for_grading(self) -> dict[str, bytes]:
        """All files but those with secrets that no cell asks for."""
        spare = self.withheld.keys() - self.given - self.for_tests
        return {name: data for name, data in self._files.items() if name not in spare}

    def found_in(self, name: str, data: bytes) -> str | None:
        for content in _contents(name, data):
            if b'"nbgrader"' in content and re.search(rb'"cell_type"\s*:', content):
                return "is a copy of a notebook"
            for region in self._regions:
                found = sum(marker.encode() in content for marker in (region.begin, region.end))
                if found == 2 or (found and any(marker_lines(content.decode(errors="replace")))):
                    return f"holds a {region.kind}"
            if kind := self.quoted_in(content[:_SEARCHED]):
                return f"holds a {kind}"
        return None

    def quoted_in(self, text: str | bytes) -> str | None:
        """The kind of a secret that stands in it."""
        words = squeezed(text)
        return next((kind for secret, kind in self._secrets.items() if secret in words), None)

    def _is_solved_copy(self, name: str) -> bool:
        cells, file = self._notebooks[name].cells, f"{name}.ipynb"
        marked = any(region.begin in cell.source for cell in cells for region in self._regions)
        others = self._notebooks.keys() - {name}
        return not (marked or file in self._public_files) and any(
            self._solves(file, cells, other) for other in others
        )

    def _solves(self, file: str, cells: Cells, notebook: str) -> bool:
        """Whether a notebook with no markers holds the answers to another."""
        theirs = self._notebooks[notebook].cells
        texts = {squeezed(cell.source) for cell in cells} - {b""}
        answers = {squeezed(self._regions.solved(c.source)) for c in theirs if is_code_answer(c)}
        same = texts & {*answers, *(squeezed(cell.source) for cell in theirs)}
        copied = 2 * len(same) > len(texts)
        named = file_names.is_named_as_answers(file, [notebook])
        if questions := _questions(cells):  # It may be a part of the lab, so all must agree.
            twin = copied or file_names.addition(file, [notebook]) is not None
            original = not file_names.is_named_as_answers(notebook, [])
            return named and twin and original and questions <= _questions(theirs)
        everywhere = (cell for each in self._notebooks.values() for cell in each.cells)
        linked = any(file in self._given_text(cell) for cell in everywhere)
        return (named and not linked) or (copied and bool(texts & answers))

    def _used_by(self, region: Region) -> set[str]:
        return asked_for(self._files, self._texts[region.kind, True])

    def _given_text(self, cell: NotebookNode) -> str:
        if is_for_staff(cell):
            return ""
        if is_solution(cell) and self._regions.solution.begin not in cell.source:
            return ""
        return self._regions.solution.split(self._regions.released(cell.source))[0]


def _questions(cells: Cells) -> set[str]:
    return set(map(grade_id, filter(is_question, cells)))


def _contents(name: str, data: bytes) -> Iterator[bytes]:
    """Of an archive, the start of each file in it."""
    yield data
    with contextlib.suppress(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        if data.startswith(b"\x1f\x8b"):
            yield gzip.GzipFile(fileobj=io.BytesIO(data)).read(_SEARCHED)
        elif data.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            for member in archive.infolist():
                if not member.filename.lower().endswith((*_PICTURES, ".npy")):
                    yield archive.open(member).read(_SEARCHED)
        elif name.lower().endswith((".html", ".htm")):
            yield html.unescape(re.sub("<[^<>]*>", "", data.decode(errors="replace"))).encode()

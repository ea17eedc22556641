"""Turns a file into cells, keeping only what a student's notebook is allowed to say."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import nbformat
from nbgrader.utils import compute_checksum

from holdout.errors import Unreadable
from holdout.notebook.code import Code, read_code
from holdout.notebook.packed import without_unpacking
from holdout.repair.template import Lines, Slot, lines_of

MAX_CELLS = 10_000
MAX_LINES = 200_000
MAX_CODE_MB = 2
_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"PK": "an archive that is damaged, locked or without a notebook",
    b"<": "a web page",
    b"{\\rtf": "a rich text document",
    b"version https://git-lfs": "a Git LFS pointer",
}


@dataclass(eq=False)
class Piece:
    """A submitted cell, or a part of one. Its text never changes; `replace` makes another."""

    kind: str
    text: str
    marks: dict[str, Any] = field(default_factory=dict)  # Its nbgrader metadata: only ever a hint.
    cell_id: str = ""
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)
    outputs: Any = None
    execution_count: int | None = None
    tags: tuple[str, ...] = ()
    slot: Slot | None = None  # The master's cell that it is taken for.
    host: Slot | None = None  # The locked cell that it was typed into.
    position: int = -1  # In the student's order.
    place: float | None = None  # Among the master's cells, once that is decided.

    @cached_property
    def lines(self) -> Lines:
        return lines_of(self.text)

    @cached_property
    def code(self) -> Code:
        return read_code(self.text)

    @property
    def anew(self) -> set[str]:
        """The names that it defines without building on their earlier values."""
        return self.code.defines - self.code.needs

    @property
    def grade_id(self) -> str | None:
        return _typed(self.marks.get("grade_id"), str) or None

    @cached_property
    def is_as_released(self) -> bool:
        """Whether it still fits its own checksum, which may be that of an earlier release."""
        cell = {"cell_type": self.kind, "source": self.text}
        node = nbformat.NotebookNode(cell, metadata=nbformat.NotebookNode())
        node.metadata["nbgrader"] = nbformat.NotebookNode(self.marks)
        try:
            return compute_checksum(node) == self.marks["checksum"]
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            return False


@dataclass(frozen=True)
class Submitted:
    pieces: list[Piece]
    kernel: str
    old_format: bool
    single_file: bool = False  # It was handed out with the lab's other files inside.


def parse(name: str, data: bytes) -> Submitted:
    content = _load(name, data)
    old_format = isinstance(content, dict) and "worksheets" in content and "cells" not in content
    if old_format:
        content = _upgrade(name, content)
    cells = _typed(content, dict).get("cells")
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise Unreadable(f"{name!r} is JSON, but not a notebook: it has no list of cells.")
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"{name!r} has more than {MAX_CELLS:,} cells.")
    whole = [_piece(name, cell) for cell in cells]
    pieces = list(filter(None, map(_without_packed_files, whole)))
    if sum(len(piece.text) for piece in pieces if piece.kind == "code") > MAX_CODE_MB * 2**20:
        raise Unreadable(f"{name!r} has more than {MAX_CODE_MB} MB of code.")
    if sum(piece.text.count("\n") + piece.text.count("\r") for piece in pieces) > MAX_LINES:
        raise Unreadable(f"{name!r} has more than {MAX_LINES:,} lines in its cells.")
    kernelspec = _typed(_typed(content.get("metadata"), dict).get("kernelspec"), dict)
    return Submitted(pieces, _typed(kernelspec.get("name"), str), old_format, pieces != whole)


def _without_packed_files(piece: Piece) -> Piece | None:
    if (text := without_unpacking(piece.text)) == piece.text:
        return piece
    return replace(piece, text=text, outputs=None) if text.strip() else None


def _load(name: str, data: bytes) -> Any:
    try:
        return json.loads(data, strict=False)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"{name!r} {_diagnose(data.strip(), error)}.") from error


def _diagnose(data: bytes, error: Exception) -> str:
    data = data.removeprefix(b"\xef\xbb\xbf")
    if not data:
        return "is empty"
    for start, what in _OTHER_FORMATS.items():
        if data.startswith(start):
            return f"is {what}, not a notebook"
    if b"\n<<<<<<< " in data:
        return "holds the markers of an unresolved git merge conflict"
    if not data.startswith(b"{"):
        return "is not a notebook: it is not in Jupyter's JSON format"
    if isinstance(error, UnicodeDecodeError) and error.end < len(data):
        return f"is not saved as UTF-8 (byte {error.start:,}); save it again from Jupyter"
    if not data.endswith(b"\n}") and data.count(b"{") > data.count(b"}"):
        return f"is truncated: it breaks off after {len(data):,} bytes"
    if isinstance(error, json.JSONDecodeError):
        return f"is damaged or truncated at line {error.lineno}: {error.msg}"
    return "is damaged: its JSON cannot be read"


def _upgrade(name: str, content: dict[str, Any]) -> Any:
    try:
        return nbformat.convert(nbformat.versions[content["nbformat"]].to_notebook_json(content), 4)
    except Exception as error:  # nbformat assumes a well-formed notebook, and fails in many ways.
        raise Unreadable(f"{name!r} is a damaged notebook in a format older than 4.") from error


def _piece(name: str, cell: dict[str, Any]) -> Piece:
    text = _text(cell.get("source") or "")
    if text is None:
        raise Unreadable(f"{name!r} is damaged: the source of one of its cells is not text.")
    kind, count = cell.get("cell_type"), cell.get("execution_count")
    metadata = _typed(cell.get("metadata"), dict)
    return Piece(
        kind if kind in ("code", "markdown") else "raw",
        text,
        marks=_typed(metadata.get("nbgrader"), dict),
        cell_id=_typed(cell.get("id") or metadata.get("id"), str),  # Colab keeps it in metadata.
        attachments={
            _encodable(file): {
                _encodable(mime): _text(data) or "" for mime, data in _typed(bundle, dict).items()
            }
            for file, bundle in _typed(cell.get("attachments"), dict).items()
        },
        outputs=cell.get("outputs"),
        tags=tuple(_encodable(tag) for tag in _typed(metadata.get("tags"), list) if _is_tag(tag)),
        execution_count=count if type(count) is int and count >= 0 else None,
    )


def _is_tag(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and "," not in value


def _text(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "".join(value)
    return _encodable(value) if isinstance(value, str) else None


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which nothing later could write out."""
    return text.encode(errors="replace").decode()


def _typed(value: Any, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()

"""Cleans every part of a notebook that a student wrote or that their code displayed."""

import base64
import re
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode, from_dict
from nbgrader.utils import is_locked

from holdout.notebook import parts
from holdout.notebook.cells import grade_id, is_as_released
from holdout.notebook.record import add_notes
from holdout.notebook.sanitise.markdown import as_plain_text, clean_markdown
from holdout.notebook.sanitise.markup import clean_html, clean_svg, defuse_tex

# Both parsers take quadratic time on some input, so each has a limit for one text and for all.
MAX_MARKDOWN, MAX_MARKDOWN_IN_ALL = 20_000, 200_000  # Characters, not counting pictures.
MAX_MARKUP, MAX_MARKUP_IN_ALL = 1_000_000, 3_000_000
MAX_TAGS = 20_000
SVG = "image/svg+xml"
BITMAPS = ("image/png", "image/jpeg", "image/gif", "image/webp")
REMOVED = "[An output was removed: it was active, of an unknown type, or too large to show.]"
_PICTURE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/]{40,}")


def sanitise(notebook: NotebookNode) -> None:
    """Clean `notebook` in place. Its metadata must be the master's, as it is after repair."""
    names = map(grade_id, notebook.cells)
    ends = ("", "-comment", "_extra_credit")
    cleaner = _Cleaner({name + end for name in names if name for end in ends})
    # Answers come first, so that other cells cannot use up their share of the limits.
    for cell in sorted(notebook.cells, key=lambda cell: "nbgrader" not in cell.metadata):
        if cell.cell_type != "code" and not (is_locked(cell) or is_as_released(cell)):
            cleaner.text_cell(cell)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "data" in output:
                cleaner.output(output)


@dataclass
class _Cleaner:
    page_ids: set[str]
    markdown_left: int = MAX_MARKDOWN_IN_ALL
    markup_left: int = MAX_MARKUP_IN_ALL

    def text_cell(self, cell: NotebookNode) -> None:
        pictures = {name: self.picture(each) for name, each in cell.pop("attachments", {}).items()}
        if pictures := {name: bundle for name, bundle in pictures.items() if bundle}:
            cell.attachments = from_dict(pictures)
        typed = cell.source
        if cell.cell_type == "markdown":
            cell.source = self.markdown(cell.source, pictures)
        elif "<" in cell.source or "\\" in cell.source:
            # A raw cell is meant as plain text, but Formgrader writes it into the page.
            cell.source = defuse_tex(cell.source.replace("<", "&lt;"))
        if cell.source != typed:
            add_notes(cell, typed=typed)  # Holdout's own pages show this, with its HTML as text.

    def picture(self, bundle: dict[str, str]) -> dict[str, str]:
        kept = {mime: bundle[mime] for mime in BITMAPS if _decoded(bundle.get(mime, ""))}
        if svg := self.svg(_decoded(bundle.get(SVG, "")).decode(errors="replace")):
            kept[SVG] = base64.b64encode(svg.encode()).decode()
        return kept

    def output(self, output: NotebookNode) -> None:
        texts = {mime: data for mime, data in output.data.items() if isinstance(data, str)}
        kept = {mime: text for mime in texts if (text := self.data(mime, texts[mime]))}
        if parts.MIME in output.data:  # Data that no page renders, and that `read_parts` checks.
            kept[parts.MIME] = output.data[parts.MIME]
        output.data = from_dict(kept or {"text/plain": REMOVED if output.data else ""})
        sizes = {mime: _size(output.get("metadata", {}).get(mime)) for mime in BITMAPS}
        output.metadata = from_dict({mime: size for mime, size in sizes.items() if size})

    def data(self, mime: str, text: str) -> str:
        """What is left of one form of an output, which may be nothing."""
        match mime:
            case "text/plain":
                return text
            # Without its style sheet, scikit-learn's diagram is a jumble. Its plain form is not.
            case "text/html" if "sk-top-container" not in text and self.affords(text):
                return clean_html(text).strip()
            case "text/markdown":
                return self.markdown(text, {})
            case "text/latex":
                return defuse_tex(text).replace("<", r"\lt ")
            case "image/svg+xml":
                return self.svg(text)
        return text if mime in BITMAPS and _decoded(text) else ""

    def markdown(self, source: str, attachments: dict[str, dict[str, str]]) -> str:
        length = len(_PICTURE_DATA.sub("", source))
        if length > min(MAX_MARKDOWN, self.markdown_left):
            return as_plain_text(source)
        self.markdown_left -= length
        return clean_markdown(source, attachments, self.page_ids)

    def svg(self, text: str) -> str:
        return clean_svg(text) if text and self.affords(text) else ""

    def affords(self, markup: str) -> bool:
        length = len(_PICTURE_DATA.sub("", markup))
        if length > min(MAX_MARKUP, self.markup_left) or markup.count("<") > MAX_TAGS:
            return False
        self.markup_left -= length
        return True


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        return b""


def _size(metadata: Any) -> dict[str, float]:
    items = metadata.items() if isinstance(metadata, dict) else []
    return {k: v for k, v in items if k in ("width", "height") and type(v) in (int, float)}

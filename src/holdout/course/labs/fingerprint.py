"""Two digests of a lab. Gradebooks store them, so a change here has all work graded again."""

import ast
import contextlib
import io
import json
import re
import tokenize
from collections.abc import Callable
from typing import Any

from nbformat import NotebookNode

from holdout.files import digest
from holdout.notebook.record import notes

Masters = dict[str, NotebookNode]
_TWO_WORDS = re.compile(r"[^\W\d_][,.:]?\s+[^\W\d_]")


def fingerprint(masters: Masters, files: dict[str, bytes], settings: dict[str, Any]) -> str:
    return _digest(masters, files, settings, _whole_cell, _without_comments)


def outline(masters: Masters, files: dict[str, bytes], settings: dict[str, Any]) -> str:
    """What counts as prose is a guess, so reworded labs are graded again before marks go out."""
    return _digest(masters, files, settings, _cell_without_prose, _without_prose)


def _digest(
    masters: Masters,
    files: dict[str, bytes],
    settings: dict[str, Any],
    of_cell: Callable[[NotebookNode], object],
    of_module: Callable[[bytes], bytes],
) -> str:
    """Without what Jupyter changes by itself, such as cell ids and Python's version."""
    notebooks = {
        name: [
            list(filter(None, map(of_cell, master.cells))),
            notes(master),
            master.metadata.get("kernelspec", {}).get("name"),
        ]
        for name, master in masters.items()
    }
    files = {
        name: of_module(data) if name.endswith(".py") else data for name, data in files.items()
    }
    return digest({**files, "": json.dumps([notebooks, settings], sort_keys=True).encode()})


def _whole_cell(cell: NotebookNode) -> object:
    return cell.cell_type, cell.source, cell.metadata.get("nbgrader"), cell.metadata.get("tags", [])


def _cell_without_prose(cell: NotebookNode) -> object:
    marking = {**cell.metadata.get("nbgrader", {}), "checksum": None}
    if cell.cell_type != "code":
        return marking if marking.get("solution") or marking.get("task") else None
    return _without_prose(cell.source.encode()).decode(), marking, cell.metadata.get("tags", [])


def _without_comments(module: bytes) -> bytes:
    with contextlib.suppress(SyntaxError, ValueError, tokenize.TokenError):
        lines = module.decode().split("\n")
        for token in tokenize.generate_tokens(io.StringIO(module.decode()).readline):
            if token.type in (tokenize.COMMENT, tokenize.NL):
                row, column = token.start
                lines[row - 1] = lines[row - 1][:column].rstrip() or "#"
        return "\n".join(line for line in lines if line != "#").encode()
    return module


def _without_prose(module: bytes) -> bytes:
    """A string of two or more words is taken for prose."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        tree = ast.parse(module)
        for node in ast.walk(tree):
            text = isinstance(node, ast.Constant) and node.value
            if isinstance(text, str) and _TWO_WORDS.search(text):
                vars(node)["value"] = "prose"
        return ast.dump(tree).encode()
    return module

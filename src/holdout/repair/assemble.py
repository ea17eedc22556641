"""Writes the repaired notebook. Little of the student's cells goes into it but their text."""

import json
from itertools import count
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4.rwbase import rejoin_lines
from nbformat.validator import iter_validate

from holdout.notebook.illustrations import is_illustration
from holdout.repair.draft import is_stub
from holdout.repair.parse import Piece


def assemble(master: NotebookNode, row: list[Piece], keep_outputs: bool) -> NotebookNode:
    reserved = {cell.get("id") for cell in master.cells}
    fresh = (name for number in count(1) if (name := f"added-{number}") not in reserved)
    cells: dict[str, dict[str, Any]] = {}
    for piece in row:
        cell = _cell(piece, keep_outputs)
        if "id" not in cell or cell["id"] in cells:
            cell["id"] = next(fresh)
        cells[cell["id"]] = cell
    notebook = nbformat.from_dict(
        {
            "cells": [*cells.values()],
            "metadata": master.metadata,
            "nbformat": 4,
            "nbformat_minor": 5,
        }
    )
    return rejoin_lines(notebook)


def _cell(piece: Piece, keep_outputs: bool) -> dict[str, Any]:
    slot = piece.slot
    cell: dict[str, Any] = dict(slot.cell) if slot else {"cell_type": piece.kind, "metadata": {}}
    if not slot or not (slot.is_locked or (slot.is_answer and is_stub(piece, slot))):
        cell["source"] = piece.text
        if piece.attachments and cell["cell_type"] != "code":
            cell["attachments"] = {**cell.get("attachments", {}), **piece.attachments}
    if not slot and piece.tags and not piece.marks and not piece.host:  # One may say to skip it.
        cell["metadata"] = {"tags": sorted(set(piece.tags))}
    if cell["cell_type"] == "code":
        # Grading may show what an illustration showed the student, in place of running it.
        shown = slot is not None and piece.lines == slot.lines and is_illustration(slot.cell)
        kept = (keep_outputs or shown) and isinstance(piece.outputs, list)
        outputs = piece.outputs if kept else []
        cell["outputs"] = list(filter(_is_valid, outputs))
        cell["execution_count"] = piece.execution_count if keep_outputs else None
    return cell


def _is_valid(output: Any) -> bool:
    try:
        json.dumps(nbformat.from_dict(output), ensure_ascii=False).encode()
    except (RecursionError, UnicodeError):
        return False
    return isinstance(output, dict) and not any(
        True for _ in iter_validate(output, ref="output", version=4, version_minor=5)
    )

"""Undoes splits and merges, so that each piece is one cell again."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from holdout.notebook.code import read_code
from holdout.repair.draft import Draft, joined
from holdout.repair.parse import Piece
from holdout.repair.template import Slot, lines_of

MAX_PARTS = 8
SPLIT = "{} was split over several cells, which were joined again."


class _Line(NamedTuple):
    piece: Piece
    text: str


def recut_given(draft: Draft) -> None:
    """Find the text of each missing given cell wherever it runs, across cells or inside one."""
    by_lines = draft.template.by_lines
    intact = {piece for piece in draft.pieces if piece.lines and piece.lines in by_lines}
    present = {piece.lines for piece in intact if piece.slot is None}
    whole = {piece.slot for piece in intact if piece.slot and piece.lines == piece.slot.lines}
    lost = [
        slot
        for slot in draft.template.slots
        if slot.lines and slot not in whole and slot.lines not in present
    ]
    loose = [piece for piece in draft.pieces if not piece.slot or piece.lines != piece.slot.lines]
    if not lost or [piece.slot for piece in loose] == lost == _answers(lost):
        return
    stream = [
        _Line(piece, text) for piece in draft.pieces for text in piece.text.splitlines() or [""]
    ]
    owners = _find(draft, stream, lost, set(loose))
    cut_from = {stream[at].piece: slot for at, slot in owners.items()}
    pieces: list[Piece] = []
    for owner, group in groupby(enumerate(stream), lambda at: owners.get(at[0]) or at[1].piece):
        lines = [line for _, line in group]
        text = "\n".join(line.text for line in lines).strip("\n")
        if isinstance(owner, Slot):
            if lines[0].piece is not lines[-1].piece:
                draft.note(owner, SPLIT)
            else:
                draft.note(owner, "{} shared a cell with other text, and was separated from it.")
            pieces.append(Piece(owner.kind, text, owner.marks, slot=owner))
        elif len(lines) >= len(owner.text.splitlines()):
            pieces.append(owner)
        elif text.strip():
            host = owner.slot or cut_from.get(owner)
            host = host if host and host.is_locked else None
            pieces.append(replace(owner, text=text, marks={}, slot=None, host=host))
    draft.arrange(pieces)


def _answers(slots: list[Slot]) -> list[Slot]:
    return [slot for slot in slots if slot.is_answer]


def _find(
    draft: Draft, stream: list[_Line], lost: list[Slot], loose: set[Piece]
) -> dict[int, Slot]:
    """Which lines of the stream are the text of a lost slot."""
    rows = [(at, text) for at, line in enumerate(stream) for text in lines_of(line.text)]
    texts = tuple(text for _, text in rows)
    starts: dict[str, list[Slot]] = {}
    for slot in sorted(lost, key=lambda slot: -len(slot.lines)):
        starts.setdefault(slot.lines[0], []).append(slot)
    claimed = {piece.slot for piece in draft.pieces}
    owners: dict[int, Slot] = {}
    for row, (first, text) in enumerate(rows):
        for slot in starts.get(text, []):
            stop = row + len(slot.lines)
            if first in owners or texts[row:stop] != slot.lines:
                continue
            span = range(first, rows[stop - 1][0] + 1)
            pieces = {stream[at].piece for at in span}
            elsewhere = slot in claimed and all(piece.slot is not slot for piece in pieces)
            if elsewhere or not pieces <= loose:
                continue
            # An answer or an editable cell may well contain all that it began with, and more.
            if slot.is_locked or sum(len(piece.lines) for piece in pieces) == len(slot.lines):
                owners.update(dict.fromkeys(span, slot))
                starts[text].remove(slot)
                break
    return owners


def rejoin_code(draft: Draft) -> None:
    """Join neighbours that are only Python together, as when a function is cut in two."""
    pieces, start = [], 0
    while start < len(draft.pieces):
        piece, count = _longest_join(draft.pieces[start : start + MAX_PARTS])
        if count > 1 and piece.slot:
            draft.note(piece.slot, SPLIT)
        pieces.append(piece)
        start += count
    draft.arrange(pieces)


def _longest_join(row: list[Piece]) -> tuple[Piece, int]:
    best, count = row[0], 1
    for stop in range(2, len(row) + 1):
        slots = {piece.slot for piece in row[:stop]} - {None}
        if len(slots) > 1 or any(slot and not slot.is_answer for slot in slots):
            break
        if any(piece.kind != "code" for piece in row[:stop]):
            break
        if stop == count + 1 and best.code.parses and row[count].code.parses:
            break
        # A copy of a cell begins as the cell does. The rest of a split cell does not.
        if row[stop - 1].lines[:1] == row[0].lines[:1]:
            break
        for separator in ("\n", "") if stop == count + 1 else ("\n",):
            if read_code((whole := joined([best, *row[count:stop]], separator)).text).parses:
                best, count = whole, stop
                break
    return best, count

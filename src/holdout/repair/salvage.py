"""Rescues what a student typed into locked cells, which are about to be restored."""

import ast
from dataclasses import replace

from holdout.notebook.code import Statement, read_code, text_of
from holdout.repair.draft import ALIKE, Draft, is_attempt, likeness
from holdout.repair.parse import Piece
from holdout.repair.template import Slot


def lift_additions(draft: Draft) -> None:
    """Put each addition in a cell of its own: before a test, and after any other cell."""
    pieces = []
    for piece in draft.pieces:
        slot, row = piece.slot, [piece]
        if slot and slot.is_locked and piece.lines != slot.lines:
            if piece.is_as_released:
                if not _is_excerpt(piece, slot):
                    draft.note(slot, "{} came from an earlier release, and was updated.")
            else:
                draft.note(slot, "{} had been edited, and was restored.")
                added = (_added_code if slot.kind == "code" else _added_prose)(piece, slot)
                if added:
                    lifted = Piece(slot.kind, added, attachments=piece.attachments, host=slot)
                    row.insert(0 if slot.is_test else 1, lifted)
        pieces += row
    draft.arrange(pieces)


def _is_excerpt(piece: Piece, slot: Slot) -> bool:
    """So is a test whose hidden part a course marks with words of its own."""
    return slot.is_test and slot.text == slot.cell.source and set(piece.lines) < set(slot.lines)


def _added_code(piece: Piece, slot: Slot) -> str:
    if not piece.code.parses:
        return ""
    given = read_code(slot.text).statements
    shapes = {statement.shape for statement in given}
    kept = {statement.shape for statement in piece.code.statements}
    removed = [statement.text for statement in given if statement.shape not in kept]

    def is_rewrite(statement: Statement) -> bool:
        return not statement.names.binds and (
            isinstance(statement.node, ast.Assert)
            or statement.is_placeholder
            or any(likeness(statement.text, text) >= ALIKE for text in removed)
        )

    return text_of(
        [s for s in piece.code.statements if s.shape not in shapes and not is_rewrite(s)]
    )


def _added_prose(piece: Piece, slot: Slot) -> str:
    given, removed = set(slot.lines), set(slot.lines) - set(piece.lines)
    added = []
    for line in piece.lines:
        if start := next((text for text in removed if line.startswith(text)), None):
            added.append(line.removeprefix(start).strip())
        elif line not in given and all(likeness(line, text) < ALIKE for text in removed):
            added.append(line)
    # Text in place of the given text is a rewording, as from another release.
    reworded = any(all(not line.startswith(text) for line in piece.lines) for text in removed)
    return "" if reworded and len(added) <= len(removed) else "\n".join(added)


def trim_additions(draft: Draft) -> None:
    """An addition that is no answer may add names, but not change the given ones or an answer."""
    if not any(piece.host for piece in draft.pieces):
        return
    answered: set[str] = set()
    for slot, piece in draft.filled.items():
        if slot.is_answer and is_attempt(piece, slot):
            answered |= piece.code.defines
    pieces = []
    for piece in draft.pieces:
        if piece.host and piece.slot is None:
            if piece.kind == "code" and piece.code.parses:
                fixed = answered | piece.host.code.defines
                kept = [
                    s for s in piece.code.statements if s.is_import or not s.names.binds & fixed
                ]
                if not kept:
                    continue
                piece = replace(piece, text=text_of(kept))
            if piece.host:
                draft.note(piece.host, "What was added to {} is kept in a cell of its own.")
        pieces.append(piece)
    draft.pieces = pieces

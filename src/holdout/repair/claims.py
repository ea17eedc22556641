"""Chooses between cells that claim to be the same one, as copies and the halves of a split do."""

from itertools import groupby

from holdout.repair.draft import (
    ALIKE,
    Draft,
    heaviest_in_order,
    is_attempt,
    is_stub,
    joined,
    likeness,
    weight,
)
from holdout.repair.parse import Piece
from holdout.repair.recut import SPLIT
from holdout.repair.template import Slot

COPIED = "{} was copied or split. The cell that holds the answer is graded."
RIVALS = "{} was there more than once, with different answers. "


def settle_claims(draft: Draft) -> None:
    """Leave each slot one piece. Spare copies go, or become the student's own cells."""
    claims: dict[Slot, list[Piece]] = {}
    for piece in draft.pieces:
        if piece.slot:
            claims.setdefault(piece.slot, []).append(piece)
    anchors = heaviest_in_order(
        (piece, slot, weight(slot)) for slot in claims for piece in claims[slot]
    )
    # Claims that stand in a row with their slot's anchor are all in place.
    in_place: set[Piece] = set()
    for _, group in groupby((piece for piece in draft.pieces if piece.slot), lambda p: p.slot):
        if not anchors.keys().isdisjoint(row := list(group)):
            in_place.update(row)
    spare: set[Piece] = set()
    for slot, pieces in claims.items():
        if len(pieces) == 1:
            draft.fill(slot, pieces[0])
            continue
        for piece in pieces:
            piece.slot = None
        choose = _given if not slot.is_answer else _code if slot.kind == "code" else _written
        # The best comes last: in its place, and late, as the one that the self-check saw.
        pieces.sort(key=lambda piece: piece in in_place)
        chosen, used = choose(draft, slot, pieces, in_place)
        draft.fill(slot, chosen)
        spare |= used | {p for p in pieces if p in in_place and p.lines == chosen.lines}
        spare |= {piece for piece in pieces if slot.is_answer and is_stub(piece, slot)}
        spare.discard(chosen)
    draft.arrange(piece for piece in draft.pieces if piece not in spare)


# Each of these returns the slot's piece, and the others that went into it.
Choice = tuple[Piece, set[Piece]]


def _given(draft: Draft, slot: Slot, pieces: list[Piece], in_place: set[Piece]) -> Choice:
    draft.note(slot, "{} was there more than once. Only one counts as that cell.")
    return max(reversed(pieces), key=lambda piece: likeness(piece.text, slot.text)), set()


def _code(draft: Draft, slot: Slot, pieces: list[Piece], in_place: set[Piece]) -> Choice:
    wanted = draft.template.exercises[slot].wanted
    attempts = [piece for piece in pieces if is_attempt(piece, slot)]
    # A distant copy that defines none of the names was the start of some other work.
    answers = [piece for piece in attempts if wanted & piece.code.defines]
    answers = answers or [piece for piece in attempts if piece in in_place or not wanted]
    chosen = (answers or pieces)[-1]
    if any(
        piece.lines != chosen.lines and (not wanted or wanted & piece.anew & chosen.anew)
        for piece in answers
    ):
        draft.note(slot, RIVALS + "The last in its place is graded; all are kept.", review=True)
    else:
        draft.note(slot, COPIED)
    return chosen, set()


def _written(draft: Draft, slot: Slot, pieces: list[Piece], in_place: set[Piece]) -> Choice:
    attempts = [piece for piece in pieces if is_attempt(piece, slot)]
    chosen = (attempts or pieces)[-1]
    others = {piece.lines: piece for piece in attempts if piece.lines != chosen.lines}
    parts = [piece for piece in others.values() if piece in in_place]
    if len(parts) < len(others):
        draft.note(slot, RIVALS + "The one in its place is graded; all are kept.", review=True)
    elif any(likeness(part.text, chosen.text) >= ALIKE for part in parts):
        draft.note(slot, RIVALS + "The cell now holds them all.", review=True)
    else:
        draft.note(slot, SPLIT if parts else COPIED)
    whole = draft.pieces[chosen.position] = joined([*parts, chosen], "\n\n")
    return whole, set(parts)

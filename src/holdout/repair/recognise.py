"""Decides which submitted cell is which of the master's: by metadata, id, text, then place."""

from collections import Counter
from itertools import groupby

from holdout.repair.draft import (
    ALIKE,
    Draft,
    in_order,
    is_attempt,
    is_stub,
    joined,
    likeness,
    weight,
)
from holdout.repair.parse import Piece
from holdout.repair.recut import SPLIT
from holdout.repair.template import Slot


def claim(draft: Draft) -> None:
    """Give each piece the slot that it says it is. Several may claim the same one."""
    template = draft.template
    for piece in draft.pieces:
        piece.slot = template.by_grade_id.get(piece.grade_id or "")
        piece.slot = piece.slot or template.by_cell_id.get(piece.cell_id)
    named = {piece.slot for piece in draft.pieces if piece.slot and piece.lines == piece.slot.lines}
    answers = {piece.slot for piece in draft.pieces if piece.slot and piece.slot.is_answer}
    taken = named | answers
    for piece in draft.pieces:
        same = template.by_lines.get(piece.lines, [])
        if piece.lines and len(same) == 1 and same[0] not in taken and piece.slot not in answers:
            piece.slot = same[0]


def claim_by_telling_lines(draft: Draft) -> None:
    """An edited cell still holds most of the lines, such as hints, that only it was given."""
    claimed = {piece.slot for piece in draft.pieces}
    if len(claimed - {None}) == len(draft.template.slots):
        return
    telling = draft.template.by_telling_line
    totals = Counter(telling.values())
    for piece in draft.own():
        found = Counter(telling[line] for line in set(piece.lines) if line in telling)
        for slot, count in found.most_common(1):
            fits = slot.is_answer or (slot.kind == piece.kind and count > 1)
            if fits and slot not in claimed and 2 * count > totals[slot]:
                piece.slot = slot


def settle_claims(draft: Draft) -> None:
    """Leave each slot one piece. Spare copies go, or become the student's own cells."""
    claims: dict[Slot, list[Piece]] = {}
    for piece in draft.pieces:
        if piece.slot:
            claims.setdefault(piece.slot, []).append(piece)
    anchors = in_order((piece, slot, weight(slot)) for slot in claims for piece in claims[slot])
    # Claims that stand in a row with their slot's anchor are all in place.
    in_place: set[Piece] = set()
    for _, group in groupby((piece for piece in draft.pieces if piece.slot), lambda p: p.slot):
        if not anchors.keys().isdisjoint(row := list(group)):
            in_place.update(row)
    spare: set[Piece] = set()
    for slot, pieces in claims.items():
        if len(pieces) == 1:
            draft.fill(slot, pieces[0])
        else:
            spare |= _settle(draft, slot, pieces, in_place)
    draft.arrange(piece for piece in draft.pieces if piece not in spare)


def _settle(draft: Draft, slot: Slot, pieces: list[Piece], in_place: set[Piece]) -> set[Piece]:
    """Choose among the claims to one slot, and return those to discard."""
    for piece in pieces:
        piece.slot = None
    if slot.is_answer:
        chosen = _choose_answer(draft, slot, pieces, in_place)
    else:
        chosen = max(pieces, key=lambda p: (likeness(p.text, slot.text), p in in_place))
        draft.note(slot, "{} was there more than once. The copy does not count as that cell.")
    draft.fill(slot, chosen)
    return {
        piece
        for piece in pieces
        if piece is not chosen
        and (
            (slot.is_answer and is_stub(piece, slot))
            or (piece in in_place and _repeats(piece, chosen, slot))
        )
    }


def _repeats(piece: Piece, chosen: Piece, slot: Slot) -> bool:
    return piece.lines == chosen.lines if slot.kind == "code" else piece.text in chosen.text


def _choose_answer(draft: Draft, slot: Slot, pieces: list[Piece], in_place: set[Piece]) -> Piece:
    """The last attempt in its place: the one that the self-check saw."""
    attempts = [piece for piece in pieces if is_attempt(piece, slot)]
    if slot.kind == "code":
        wanted = draft.template.exercises[slot].wanted
        # A copy that defines none of the names was the start of some other work.
        answering = [piece for piece in attempts if wanted & piece.code.defines]
        attempts = answering or [piece for piece in attempts if piece in in_place]
    chosen = max(attempts or pieces, key=lambda piece: (piece in in_place, piece.position))
    rivals = list(
        {piece.lines: piece for piece in attempts if piece.lines != chosen.lines}.values()
    )
    if slot.kind != "code":
        parts = [p for p in rivals if p in in_place and likeness(p.text, chosen.text) < ALIKE]
        if parts and len(parts) == len(rivals):
            draft.note(slot, SPLIT)
            chosen = draft.pieces[chosen.position] = joined([*parts, chosen], "\n\n")
            return chosen
    else:
        rivals = [piece for piece in rivals if _redefines(piece, chosen, wanted)]
    if rivals:
        message = "{} was there more than once, with different answers. The last one in its place"
        draft.note(slot, message + " is graded, and the others are kept as they stand.", True)
    else:
        draft.note(slot, "{} was copied or split. The cell that holds the answer is graded.")
    return chosen


def _redefines(piece: Piece, chosen: Piece, wanted: set[str]) -> bool:
    return not wanted or bool(wanted & piece.code.defines & chosen.code.defines)


def fill_gaps(draft: Draft) -> None:
    """Match what is left by likeness, among the cells that lie where a slot should be."""
    if len(draft.filled) == len(draft.template.slots):
        return
    for indices, own in draft.gaps():
        slots = [slot for i in indices if (slot := draft.template.slots[i]) not in draft.filled]
        matches = ((piece, slot, _fit(draft, piece, slot)) for slot in slots for piece in own)
        for piece, slot in in_order(match for match in matches if match[2]).items():
            draft.fill(slot, piece)


def _fit(draft: Draft, piece: Piece, slot: Slot) -> float:
    if piece.lines == slot.lines:
        return 2 if piece.lines or piece.kind == slot.kind else 0
    if slot.is_answer:
        # Only to keep a neighbour from taking the answer; the choice of answers comes later.
        exercise = draft.template.exercises.get(slot)
        return bool(exercise and exercise.wanted and exercise.wanted <= piece.code.defines) and (
            1 + piece.position * 1e-6
        )
    if piece.kind != slot.kind or piece.host:
        return 0
    alike = likeness(piece.text, slot.text)
    if not slot.is_locked:
        return 0.01 + alike / 2  # The student was free to rewrite it.
    return alike if alike >= ALIKE else 0

"""Decides which submitted cell is which of the master's: by metadata, id, text, then place."""

from collections import Counter

from holdout.repair.draft import ALIKE, Draft, heaviest_in_order, likeness
from holdout.repair.parse import Piece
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


def fill_gaps(draft: Draft) -> None:
    """Match what is left by likeness, among the cells that lie where a slot should be."""
    if len(draft.filled) == len(draft.template.slots):
        return
    for indices, own in draft.gaps():
        slots = [slot for i in indices if (slot := draft.template.slots[i]) not in draft.filled]
        matches = ((piece, slot, _fit(draft, piece, slot)) for slot in slots for piece in own)
        for piece, slot in heaviest_in_order(match for match in matches if match[2]).items():
            if not slot.is_answer or piece.lines == slot.lines:
                draft.fill(slot, piece)


def _fit(draft: Draft, piece: Piece, slot: Slot) -> float:
    if piece.lines == slot.lines:
        return 2 if piece.lines or piece.kind == slot.kind else 0
    if slot.is_answer:
        # Only to keep a neighbour from taking the answer; the choice of answers comes later.
        exercise = draft.template.exercises.get(slot)
        return bool(exercise and exercise.wanted and exercise.wanted <= piece.code.defines)
    if piece.kind != slot.kind or piece.host:
        return 0
    extended = slot.lines and piece.text.startswith(slot.text.rstrip())
    alike = 0.9 if extended else likeness(piece.text, slot.text)
    if not slot.is_locked:
        return 0.01 + alike / 2  # The student was free to rewrite it.
    return alike if alike >= ALIKE else 0

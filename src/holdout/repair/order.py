"""Puts the cells in the master's order, with the student's own cells where they were."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from holdout.notebook.code import Code, read_code
from holdout.notebook.record import Repair
from holdout.repair.draft import Draft
from holdout.repair.parse import Piece

MAX_CHAIN = 20  # Of cells that are brought forward for each other.


def put_in_order(draft: Draft) -> list[Piece]:
    """Every slot's piece, restored if it is missing, and the student's own."""
    slots, anchors = draft.template.slots, draft.anchors()
    _place_own_cells(draft)
    moved = [slot for slot, piece in draft.filled.items() if piece not in anchors]
    for slot in moved:
        if slot not in draft.noted:
            draft.note(slot, "{} had been moved, and was put back.")
    for slot in slots:
        if slot not in draft.filled:
            draft.note(slot, "{} was missing, and was restored.", restored=True)
            draft.fill(slot, Piece(slot.kind, slot.text, slot.marks))
        draft.filled[slot].place = slot.index
    own = draft.own()
    row = sorted([*draft.filled.values(), *own], key=lambda piece: piece.place or 0)
    if moved or any(piece.kind == "code" for piece in own):
        return _Run(draft, row).in_working_order()
    return row


def _place_own_cells(draft: Draft) -> None:
    slots = draft.template.slots
    # Cells between two neighbours of the master stay between them, even if both were moved.
    filled = [(at, piece.slot) for at, piece in enumerate(draft.pieces) if piece.slot]
    for (start, first), (stop, second) in pairwise(filled):
        for piece in draft.pieces[start + 1 : stop] if second.index == first.index + 1 else []:
            piece.place = first.index + 0.5 if piece.place is None else piece.place
    for indices, own in draft.gaps():
        # After the given cells that come back into the gap, and before its first test.
        stop = next((index for index in indices if slots[index].is_test), indices.stop)
        for piece in own:
            piece.place = stop - 0.5 if piece.place is None else piece.place


def _code(piece: Piece) -> Code:
    if piece.slot and piece.slot.is_locked:
        return piece.slot.code
    return piece.code if (piece.slot or piece).kind == "code" else read_code("")


@dataclass
class _Run:
    """Follows the names through the notebook, and brings forward a cell that comes too late."""

    draft: Draft
    row: list[Piece]
    done: dict[Piece, None] = field(default_factory=dict)
    defined: set[str] = field(default_factory=set)
    providers: dict[str, list[Piece]] = field(default_factory=dict)
    tried: set[Piece] = field(default_factory=set)

    def in_working_order(self) -> list[Piece]:
        for piece in self.row:
            if not (piece.slot and piece.slot.is_test):
                for name in _code(piece).defines:
                    self.providers.setdefault(name, []).append(piece)
        called: dict[str, Piece] = {}
        for piece in self.row:
            code, slot = _code(piece), piece.slot
            if piece in self.done:
                continue
            if slot and slot.is_test:
                for name in sorted((code.needs | code.needs_later) - code.defines | called.keys()):
                    self.provide(name, called.get(name, piece))
                called.clear()
            elif slot is None or slot.is_answer:
                for name in sorted(code.needs):
                    self.provide(name, piece)
                called.update(dict.fromkeys(code.needs_later if slot else [], piece))
            if slot:
                self.tried.clear()
            self.run(piece)
        return list(self.done)

    def run(self, piece: Piece) -> None:
        self.done[piece] = None
        self.defined -= _code(piece).blanks
        self.defined |= _code(piece).defines

    def provide(self, name: str, user: Piece, depth: int = 0) -> bool:
        """Whether `name` is defined by now, or is one that no cell defines."""
        if name in self.defined or name not in self.providers:
            return True
        for provider in self.providers[name][:MAX_CHAIN] if depth < MAX_CHAIN else []:
            if (
                provider is user
                or provider in self.tried
                or not self.may_bring(provider, user, depth)
            ):
                continue
            self.tried.add(provider)
            if all(
                self.provide(need, provider, depth + 1) for need in sorted(_code(provider).needs)
            ):
                self.bring(provider, name)
                return True
        return False

    def may_bring(self, provider: Piece, user: Piece, depth: int) -> bool:
        stood_before = 0 <= provider.position < user.position and provider not in self.done
        if provider.slot:
            return stood_before and not (user.slot and user.slot.is_test)
        return stood_before or user.slot is not None or depth > 0

    def bring(self, provider: Piece, name: str) -> None:
        if provider.slot:
            self.draft.note(provider.slot, f"{{}} runs early, because `{name}` is needed early.")
            self.run(provider)
        else:
            message = f"The added cell that defines `{name}` is also run where that is needed."
            self.draft.repairs.append(Repair(message))
            self.run(replace(provider))

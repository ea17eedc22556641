"""A notebook under repair: the state that the stages share."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from rapidfuzz import fuzz

from holdout.notebook.record import Repair
from holdout.repair.parse import Piece
from holdout.repair.template import Slot, Template

Match = tuple[Piece, Slot, float]  # With the weight of the evidence for it.
ALIKE = 0.6  # The likeness from which one text is taken for an edit of another.


@dataclass
class Draft:
    template: Template
    pieces: list[Piece]  # In the student's order.
    filled: dict[Slot, Piece] = field(default_factory=dict)
    repairs: list[Repair] = field(default_factory=list)
    noted: set[Slot] = field(default_factory=set)

    def note(self, slot: Slot, message: str, review: bool = False, restored: bool = False) -> None:
        """`{}` in the message stands for the slot's name."""
        text = message.replace("{}", slot.name, 1)
        self.repairs.append(Repair(text[0].upper() + text[1:], slot.grade_id, review, restored))
        self.noted.add(slot)

    def arrange(self, pieces: Iterable[Piece]) -> None:
        self.pieces = list(pieces)
        for position, piece in enumerate(self.pieces):
            piece.position = position

    def fill(self, slot: Slot, piece: Piece) -> None:
        piece.slot, self.filled[slot] = slot, piece

    def own(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.slot is None]

    def anchors(self) -> dict[Piece, Slot]:
        """The filled slots that are in the master's order. The others have been moved."""
        submitted = (item for item in self.filled.items() if item[1].position >= 0)
        return heaviest_in_order((piece, slot, weight(slot)) for slot, piece in submitted)

    def gaps(self) -> list[tuple[range, list[Piece]]]:
        """Between each two anchors: the indices of the slots there, and the student's own cells."""
        anchors, gaps, start = self.anchors(), [], 0
        own: list[Piece] = []
        for piece in self.pieces:
            if slot := anchors.get(piece):
                gaps.append((range(start, slot.index), own))
                start, own = slot.index + 1, []
            elif piece.slot is None:
                own.append(piece)
        return [*gaps, (range(start, len(self.template.slots)), own)]


def weight(slot: Slot) -> float:
    """When two cells have swapped places, the prose is taken to have stood still."""
    return 1 if slot.kind == "code" or slot.is_answer else 1.1


def heaviest_in_order(matches: Iterable[Match]) -> dict[Piece, Slot]:
    """The heaviest set of matches in which pieces and slots both keep their order."""
    # A staircase: the best chain that ends at each slot, where it beats all that end before.
    ends: list[int] = [-1]
    chains: list[tuple[float, tuple | None]] = [(0, None)]
    for piece, slot, evidence in sorted(matches, key=lambda m: (m[0].position, -m[1].index)):
        step = stop = bisect_left(ends, slot.index)
        total = chains[step - 1][0] + evidence
        while stop < len(ends) and chains[stop][0] < total:
            stop += 1
        if stop > step or ends[step : step + 1] != [slot.index]:
            ends[step:stop] = [slot.index]
            chains[step:stop] = [(total, (piece, slot, chains[step - 1][1]))]
    chosen, link = {}, chains[-1][1]
    while link:
        piece, slot, link = link
        chosen[piece] = slot
    return chosen


def likeness(one: str, other: str) -> float:
    return fuzz.ratio(one.strip()[:1000], other.strip()[:1000]) / 100


def joined(pieces: list[Piece], separator: str = "\n") -> Piece:
    """One piece, with the identity of the first that has any."""
    return replace(
        next((piece for piece in pieces if piece.slot), pieces[0]),
        text=separator.join(piece.text for piece in pieces),
        attachments={name: data for piece in pieces for name, data in piece.attachments.items()},
    )


def is_stub(piece: Piece, slot: Slot) -> bool:
    """Whether an answer cell holds nothing of the student's."""
    if piece.lines == slot.lines or not piece.lines:
        return True
    if slot.kind != "code" and set(piece.lines) <= set(slot.lines):
        return True
    return not set(piece.lines).isdisjoint(slot.lines) and piece.is_as_released


def is_attempt(piece: Piece | None, slot: Slot) -> bool:
    """Whether it says more than the stub. In code, a comment or a `pass` does not."""
    if piece is None or is_stub(piece, slot):
        return False
    return slot.kind != "code" or piece.code.adds_to(slot.code)

"""Finds the code answers that are not in their cells, by the names that they define."""

from dataclasses import replace

from holdout.notebook.code import Statement, text_of
from holdout.repair.draft import Draft, is_attempt, is_stub
from holdout.repair.parse import Piece
from holdout.repair.template import Slot

MOVED_IN = "{} held no answer. One was found in another cell, and put there."
ELSEWHERE = "# This is answered in another cell."


class Surroundings:
    """The cells that could be answers, by where they stand."""

    def __init__(self, draft: Draft) -> None:
        self.gaps = [
            (indices, [piece for piece in own if _is_students(draft, piece)])
            for indices, own in draft.gaps()
        ]

    def between(self, start: int, stop: int) -> list[Piece]:
        """The free cells that may stand from just before slot `start` to just before `stop`."""
        return [
            piece
            for indices, own in self.gaps
            if indices.stop >= start and indices.start <= stop
            for piece in own
            if piece.slot is None and piece.place is None
        ]


def _is_students(draft: Draft, piece: Piece) -> bool:
    return bool(piece.lines) and not (
        piece.lines in draft.template.by_lines or piece.is_as_released
    )


def find_code_answers(draft: Draft, around: Surroundings) -> None:
    exercises, last = draft.template.exercises, len(draft.template.slots)
    unanswered = [slot for slot in exercises if not is_attempt(draft.filled.get(slot), slot)]
    # Each exercise has first call on the cells before its test, then on those just after it.
    for reach in (0, 1, last):
        for slot in list(unanswered):
            end = exercises[slot].end
            nearby = around.between(slot.index if reach < last else 0, end + reach)
            if found := [piece for piece in nearby if exercises[slot].wanted & piece.code.defines]:
                afar = reach == last and slot in draft.filled
                _adopt(draft, slot, found, nearby, afar, set(around.between(last, last)))
                unanswered.remove(slot)
    for slot in unanswered:
        _fall_back(draft, slot, around.between(slot.index, slot.index + 1))
        if not exercises[slot].wanted and not is_attempt(draft.filled.get(slot), slot):
            _adopt_changes(draft, slot, around)
    _flag_second_versions(draft, around)


def _adopt(
    draft: Draft, slot: Slot, found: list[Piece], nearby: list[Piece], afar: bool, last: set[Piece]
) -> None:
    """Make the fullest and latest of `found` the answer. Cells that build on it go with it."""
    wanted = draft.template.exercises[slot].wanted
    best = max(
        found, key=lambda p: (p.kind == "code", len(wanted & p.anew), not p.host, p.position)
    )
    rivals = [p for p in found if p.lines != best.lines and wanted & p.anew & best.anew]
    by_position = {piece.position: piece for piece in nearby}
    row = [best]
    while (after := by_position.get(row[-1].position + 1)) and _builds_on(after, wanted):
        row.append(after)
    if afar and best not in last:
        # It may be there for some other purpose, so it also runs where it is.
        row = [replace(piece, position=-1) for piece in row]
        draft.pieces += row
    for piece in row[1:]:
        piece.place = slot.index + 0.2
    if slot in draft.filled or best.host:
        draft.note(slot, MOVED_IN, afar)
    if rivals:
        draft.note(slot, "Several cells could stand for {}. The last of them is graded.", True)
    take_as_answer(draft, slot, row[0])


def _builds_on(piece: Piece, wanted: set[str]) -> bool:
    return piece.kind == "code" and bool(wanted & piece.code.needs)


def take_as_answer(draft: Draft, slot: Slot, answer: Piece) -> None:
    """Put `answer` in the stub's place, between the stub's given lines that it does not repeat."""
    if stub := draft.filled.get(slot):
        draft.pieces.remove(stub)
    draft.fill(slot, answer)
    if stub is None or slot.kind != "code":
        return
    open_names = stub.code.blanks | answer.code.defines
    before: list[Statement] = []
    after: list[Statement] = []
    for each in stub.code.statements:
        if each.names.binds - answer.code.defines and not each.is_placeholder:
            waits = bool(each.names.reads & open_names)
            (after if waits else before).append(each)
            open_names |= each.names.binds if waits else set()
    # A stub with the student's comments or imports in it is kept whole.
    opening = text_of(before) if is_stub(stub, slot) else stub.text
    for text, offset in ((opening, -0.6), (text_of(after), 0.3)):
        if text:
            draft.pieces.append(Piece("code", text, place=slot.index + offset))


def _fall_back(draft: Draft, slot: Slot, beside: list[Piece]) -> None:
    """No cell of the student's own defines the names, so only its place can mark an answer."""
    wanted = draft.template.exercises[slot].wanted
    missing = slot not in draft.filled
    code = [piece for piece in beside if piece.kind == "code" and not piece.host]
    if missing and not code:
        code = [piece for piece in beside if piece.host and piece.code.needs | piece.code.defines]
    neighbours = [
        piece
        for other, piece in draft.filled.items()
        if other in draft.template.exercises and not wanted & draft.template.exercises[other].wanted
    ]
    if missing and wanted and any(wanted <= piece.code.defines for piece in neighbours):
        # Restoring the stub would overwrite the answer with its placeholders.
        draft.fill(slot, Piece("code", ELSEWHERE))
        draft.note(slot, "{} was merged into another answer cell, and is graded from there.")
    elif code and (missing or slot.is_graded):
        if not missing or len(code) > 1:
            draft.note(slot, "The cell beside {} was taken as the answer.", review=True)
        take_as_answer(draft, slot, max(code, key=lambda piece: len(piece.text)))


def _adopt_changes(draft: Draft, slot: Slot, around: Surroundings) -> None:
    """Some answers, such as `model.fit(X, y)`, define nothing and change what was given."""
    exercise = draft.template.exercises[slot]

    def works_on_them(piece: Piece) -> bool:
        return 2 * len(exercise.examined & piece.code.needs) > len(exercise.examined)

    if not any(map(works_on_them, around.between(slot.index, exercise.end))):
        later = around.between(exercise.end + 1, len(draft.template.slots))
        if answer := next(filter(works_on_them, later), None):
            draft.note(slot, MOVED_IN, review=True)
            take_as_answer(draft, slot, answer)


def _flag_second_versions(draft: Draft, around: Surroundings) -> None:
    """A function written again after its test may be the one that the student meant."""
    functions: dict[str, list[tuple[int, str]]] = {}
    for piece in around.between(0, len(draft.template.slots)):
        for each in piece.code.statements if piece.kind == "code" else []:
            if each.is_definition and not each.is_placeholder:
                functions.setdefault(min(each.names.binds), []).append((piece.position, each.shape))
    for slot, exercise in draft.template.exercises.items():
        answer = draft.filled.get(slot)
        test = draft.filled.get(
            draft.template.slots[min(exercise.end, len(draft.template.slots) - 1)]
        )
        if answer and test and (names := exercise.wanted & functions.keys()):
            shapes = {each.shape for each in answer.code.statements}
            versions = (version for name in names for version in functions[name])
            if any(at > test.position and shape not in shapes for at, shape in versions):
                message = "A later cell holds another version of {}. The answer cell is graded."
                draft.note(slot, message, review=True)

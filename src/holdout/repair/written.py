"""Finds the written answers that are not in their cells, by where they stand."""

import re
from dataclasses import replace

from holdout.repair.answers import Surroundings, take_as_answer
from holdout.repair.draft import Draft, is_attempt, joined
from holdout.repair.parse import Piece
from holdout.repair.template import Slot

_QUOTED = re.compile(r"""(print\()?\s*['"].*['"]\s*\)?""", re.DOTALL)
_CODE_SIGNS = re.compile(r"^\s*[%!]|\w\(|^\s*[\w.]+ ?= ?\S", re.MULTILINE)


def find_written_answers(draft: Draft, around: Surroundings) -> None:
    blank = [
        slot
        for slot in draft.template.answers
        if slot.kind != "code" and not is_attempt(draft.filled.get(slot), slot)
    ]
    beside = {slot: around.between(slot.index, slot.index + 1) for slot in blank}
    for number, slot in enumerate(blank):
        found = [piece for piece in beside[slot] if piece.slot is None and _is_prose(piece)]
        # Where the cells between two questions are gone, each question gets one answer.
        later = [other for other in blank[number + 1 :] if other not in draft.filled]
        shared = any(found[-1] in beside[other] for other in later) if found else False
        if found:
            doubt = slot in draft.filled or len(found) > 1 or shared
            _adopt(draft, slot, found[:1] if shared else found, doubt)
    blank = [slot for slot in blank if not is_attempt(draft.filled.get(slot), slot)]
    everywhere = around.between(0, len(draft.template.slots)) if blank else []
    strays = [piece for piece in everywhere if piece.kind == "markdown"]
    for slot in blank if strays else []:
        if len(blank) == len(strays) == 1 and slot not in draft.filled:
            _adopt(draft, slot, strays, doubt=True)
        else:
            draft.note(slot, "{} is blank, but a text cell elsewhere may hold the answer.", True)


def _is_prose(piece: Piece) -> bool:
    if piece.kind != "code":
        return True
    if not piece.code.parses:
        return len(_CODE_SIGNS.findall(piece.text)) < len(piece.text.split()) / 8
    text = "\n".join(line for line in piece.lines if not line.lstrip().startswith("#"))
    return not text or bool(_QUOTED.fullmatch(text))


def _adopt(draft: Draft, slot: Slot, parts: list[Piece], doubt: bool) -> None:
    answer = joined([replace(part, text=_uncommented(part)) for part in parts], "\n\n")
    if doubt or answer.host:
        draft.note(slot, "The answer for {} was taken from text outside that cell.", review=True)
    for part in parts:
        part.slot = slot
    draft.pieces[draft.pieces.index(parts[0])] = answer
    draft.pieces = [
        piece
        for piece in draft.pieces
        if piece.slot is not slot or piece is answer or piece is draft.filled.get(slot)
    ]
    take_as_answer(draft, slot, answer)


def _uncommented(piece: Piece) -> str:
    """In Markdown a comment would turn into a heading."""
    return re.sub(r"(?m)^#+ ?", "", piece.text) if piece.kind == "code" else piece.text

"""Giving a mark or a comment, and taking that back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from holdout.course.gradebook.acts import Act, Conflict
from holdout.course.gradebook.doubts import confirm_doubts, unconfirm_doubts
from holdout.course.marking.book import MarkBook, MarkedAnswer
from holdout.course.marking.entries import Entry
from holdout.course.marking.history import events_of
from holdout.course.marking.questions import GradedCell
from holdout.course.marking.rubric import Rubric
from holdout.course.marking.versions import keep_seeds, rubric_numbered
from holdout.errors import HoldoutError

Action = Literal["marked", "commented", "confirmed", "regraded"]


@dataclass(frozen=True)
class MarkRequest:
    """What a TA asks for. "commented" and "confirmed" leave the mark.

    "regraded" takes only `plain`, and a reason in `note` that is added to the comment.
    """

    action: Action
    out_of: float  # As the TA saw it.
    note: str = ""
    plain: float | None = None
    items: tuple[str, ...] = ()
    staff_note: str = ""
    second_look: bool = False
    repairs: tuple[str, ...] = ()  # The keys of those that the TA was shown.


def save(
    book: MarkBook, cell: GradedCell, act: Act, seen: Mapping[str, str], request: MarkRequest
) -> None:
    """`seen` has the version of each answer that the TA was shown."""
    with book.writing(cell, seen):
        answers, rubric, out_of = book.answers(cell, seen), book.rubric(cell), book.out_of(cell)
        if events_of(book.db, cell.id, act.id, answers[0].id):
            return  # It went through before, and the reply was lost.
        for answer in answers:
            if answer.version != seen[answer.id]:
                raise Conflict(_what_changed(answer))
        if out_of != request.out_of and request.action in ("marked", "regraded"):
            raise Conflict(f"The question is now marked out of {out_of:g}.")
        if len(rubric.chosen(request.items)) != len(set(request.items)):
            raise Conflict("That item is no longer in the rubric.")
        changes = [(each, _requested(each, act, request, rubric, out_of)) for each in answers]
        if request.items or any(entry.item_comments(rubric, out_of) for _, entry in changes):
            keep_seeds(book.db, cell, act)
        for answer, entry in changes:
            _check(cell, request, answer.entry, entry, out_of)
        book.write(cell, act, request.action, changes)
        if request.action != "commented":
            confirm_doubts(book.db, act, request.repairs)


def undo_save(book: MarkBook, cell: GradedCell, act: Act, undone: str) -> list[str]:
    """Returns the answers that it changed back."""
    with book.writing(cell):
        if again := events_of(book.db, cell.id, act.id):
            return list(again)
        if not (events := events_of(book.db, cell.id, undone)):
            raise Conflict("That change is not in the gradebook.")
        answers = book.answers(cell, events)
        for answer in answers:
            event = events[answer.id]
            if (answer.entry, answer.fingerprint) != (event.after, event.fingerprint):
                raise Conflict(_what_changed(answer))
        # An item that comes back may have been edited meanwhile.
        then = rubric_numbered(book.db, cell, events[answers[0].id].rubric)
        rubrics = (then, book.rubric(cell), book.out_of(cell))
        changes = [(each, events[each.id].before.following(*rubrics)) for each in answers]
        book.write(cell, act, "undid a change", changes)
        unconfirm_doubts(book.db, undone)
    return list(events)


def _requested(
    answer: MarkedAnswer, act: Act, request: MarkRequest, rubric: Rubric, out_of: float
) -> Entry:
    old = answer.entry
    if request.action == "regraded":
        request = _as_mark(request, answer, rubric)
    asker = (old.second_look or act.marker) if request.second_look else ""
    entry = replace(
        old, note=request.note, staff_note=request.staff_note, second_look=asker, act=act.id
    )
    if request.action == "confirmed" and old.former:
        entry = replace(entry, former=None, marker=act.marker)
    if request.action == "marked":
        entry = replace(
            entry,
            former=None,
            fixed=False,
            items=tuple(item.id for item in rubric.chosen(request.items)),
            plain=request.plain,
            silent=tuple(i for i in old.silent if (i in request.items) == (i in old.items)),
            marker=act.marker,
        ).totalled(rubric, out_of)
        # The reason for replacing an automatic mark goes when that mark comes back.
        restored = answer.automatic is not None and old.mark is not None and entry.mark is None
        if restored and request.note == old.note:
            entry = replace(entry, note="")
    was, now = (
        (each.items, each.note, each.item_comments(rubric, out_of)) for each in (old, entry)
    )
    if was == now:
        return replace(entry, comment=old.comment)
    return entry.worded(rubric, out_of)


def _as_mark(request: MarkRequest, answer: MarkedAnswer, rubric: Rubric) -> MarkRequest:
    old = answer.entry
    if request.plain is None or not request.note:
        raise HoldoutError("Give the new mark, and a reason for it. The student sees the reason.")
    # Without an answer cell nbgrader can keep no comment, so only the staff read that reason.
    told, noted = (request.note, "") if answer.comment_id else ("", request.note)
    return replace(
        request,
        action="marked",
        note=f"{old.note}\n\n{told}".strip(),
        items=tuple(item.id for item in rubric.chosen(old.items) if not item.points),
        staff_note=f"{old.staff_note}\n\n{noted}".strip(),
        second_look=bool(old.second_look),
    )


def _check(cell: GradedCell, request: MarkRequest, old: Entry, entry: Entry, out_of: float) -> None:
    if request.action in ("marked", "regraded") and not 0 <= (entry.plain or 0) <= out_of:
        raise HoldoutError(f"The mark must be from 0 to {out_of:g}, and {entry.plain:g} is not.")
    if request.action == "confirmed" and (entry.mark or 0) > out_of:
        raise HoldoutError(f"The mark of {entry.mark:g} is above the maximum. Give another.")
    unexplained = entry.mark is not None and not entry.comment and entry.facts != old.facts
    if cell.is_test and cell.comment_cell and unexplained:
        raise HoldoutError("Give a reason for replacing the automatic mark. The student sees it.")


def _what_changed(answer: MarkedAnswer) -> str:
    entry = answer.entry
    if entry.former or not (entry.act or entry.mark is not None or entry.comment):
        return "It has changed since you saw it. Read it again."
    mark = "no mark" if entry.mark is None else f"the mark {entry.mark:g} from {entry.marker}"
    remark = f"the comment “{entry.comment}”" if entry.comment else "no comment"
    return f"It has changed since you saw it, and now has {mark} and {remark}."

"""Editing a rubric, which changes everyone who has or misses the item, and taking that back."""

from dataclasses import dataclass

from holdout.course.gradebook.acts import Act, Conflict
from holdout.course.marking.book import MarkBook, MarkedAnswer
from holdout.course.marking.entries import Entry
from holdout.course.marking.history import events_of
from holdout.course.marking.questions import GradedCell
from holdout.course.marking.rubric import Item
from holdout.course.marking.versions import add_version, edit_of
from holdout.errors import HoldoutError


@dataclass(frozen=True)
class Edit:
    id: str
    before: Item | None  # As the TA saw it, or None to add it.
    after: Item | None  # None to remove it.


@dataclass(frozen=True)
class Impact:
    """How many answers an edit concerns."""

    answers: int
    marks: int  # Those whose mark changes,
    unmarked: int  # of which these are left with none.
    fixed: int  # Those that keep a mark from Formgrader.


def impact_of(book: MarkBook, cell: GradedCell, edit: Edit) -> Impact:
    with book.reading():
        changes = _changes(book, cell, edit)
    moved = [entry for answer, entry in changes if entry.mark != answer.entry.mark]
    unmarked = sum(entry.mark is None for entry in moved)
    return Impact(len(changes), len(moved), unmarked, sum(entry.fixed for _, entry in changes))


def apply_edit(book: MarkBook, cell: GradedCell, act: Act, edit: Edit, shown: int) -> list[str]:
    """Returns the answers concerned. `shown` is how many the TA was told that there are."""
    with book.writing(cell):
        if edit_of(book.db, cell, act.id):  # It went through before, and the reply was lost.
            return list(events_of(book.db, cell.id, act.id))
        changes = _changes(book, cell, edit)
        if len(changes) != shown:
            raise Conflict(f"The number of answers that this edit reaches is now {len(changes)}.")
        add_version(book.db, cell, act, book.rubric(cell).changed(edit.id, edit.after))
        book.write(cell, act, "edited the rubric", changes)
    return [answer.id for answer, _ in changes]


def undo_edit(book: MarkBook, cell: GradedCell, act: Act, undone: str) -> list[str]:
    """Those who were given the item since then follow it back. Returns the answers concerned."""
    with book.writing(cell):
        if edit_of(book.db, cell, act.id):
            return list(events_of(book.db, cell.id, act.id))
        if not (rubrics := edit_of(book.db, cell, undone)):
            raise Conflict("That edit is not in the gradebook.")
        old, new = rubrics
        [item] = {each.id for each in set(old) ^ set(new)}
        edit = Edit(item, new.find(item), old.find(item))
        changes = {answer.id: (answer, entry) for answer, entry in _changes(book, cell, edit)}
        events = events_of(book.db, cell.id, undone)
        holders = {answer.id for answer, _ in changes.values() if item in answer.entry.items}
        if edit.after is None and holders - events.keys():
            raise Conflict("Answers have been given this item since. Edit it to remove it.")
        present, out_of = book.rubric(cell), book.out_of(cell)
        restored = present.changed(item, edit.after).ordered_as(old)
        for answer in book.answers(cell):
            event = events.get(answer.id)
            if event and (event.after, event.fingerprint) == (answer.entry, answer.fingerprint):
                changes[answer.id] = answer, event.before.following(old, restored, out_of)
        add_version(book.db, cell, act, restored)
        book.write(cell, act, "undid an edit of the rubric", list(changes.values()))
    return list(changes)


def _changes(book: MarkBook, cell: GradedCell, edit: Edit) -> list[tuple[MarkedAnswer, Entry]]:
    old, out_of = book.rubric(cell), book.out_of(cell)
    if old.find(edit.id) != edit.before:
        raise Conflict("Someone else has edited this item meanwhile.")
    if (new := old.changed(edit.id, edit.after)) == old:
        raise HoldoutError("The item is the same as before.")
    after = ((each, each.entry.following(old, new, out_of)) for each in book.answers(cell))
    return [
        (answer, entry)
        for answer, entry in after
        if edit.id in answer.entry.items or entry.comment != answer.entry.comment
    ]

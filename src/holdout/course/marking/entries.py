"""What stands on one answer: nbgrader's mark and comment, and how they came about."""

from dataclasses import dataclass, replace
from typing import Any

from holdout.course.marking.rubric import Rubric, total

ELSEWHERE = "Formgrader"  # The marker of whatever review did not write.


@dataclass(frozen=True)
class Entry:
    mark: float | None = None
    comment: str = ""  # As the student reads it: the items' comments, and then the note.
    extra_credit: float | None = None
    # The fingerprint and text of the answer that was marked, if the student has changed it since.
    former: tuple[str, str] | None = None
    items: tuple[str, ...] = ()
    plain: float | None = None
    note: str = ""
    fixed: bool = False  # The mark was set elsewhere, so it does not follow the items.
    silent: tuple[str, ...] = ()  # Items whose comments were taken out or reworded elsewhere.
    staff_note: str = ""
    second_look: str = ""  # Who put it in the head TA's queue.
    marker: str = ""  # Whose mark it is.
    act: str = ""  # Tells it from an equal entry that someone else made.

    @classmethod
    def load(cls, stored: dict[str, Any]) -> "Entry":
        tuples = {name: tuple(value) for name, value in stored.items() if isinstance(value, list)}
        fields: dict[str, Any] = stored | tuples
        return cls(**fields)

    @property
    def facts(self) -> tuple[float | None, str, float]:
        """The part that Formgrader can change."""
        return self.mark, self.comment, self.extra_credit or 0

    def totalled(self, rubric: Rubric, out_of: float) -> "Entry":
        if self.fixed:
            return self
        return replace(self, mark=total(rubric.chosen(self.items), self.plain, out_of))

    def worded(self, rubric: Rubric, out_of: float) -> "Entry":
        parts = [*self.item_comments(rubric, out_of), self.note]
        return replace(self, comment="\n\n".join(filter(None, parts)))

    def following(self, old: Rubric, new: Rubric, out_of: float) -> "Entry":
        """After an edit of the rubric. New words change no mark, and new points no comment."""
        entry = replace(self, items=tuple(item.id for item in new.chosen(self.items)))
        was, now = ([(i.points, i.deducts) for i in each.chosen(self.items)] for each in (old, new))
        if was != now:
            entry = entry.totalled(new, out_of)
        if self.item_comments(old, out_of) != entry.item_comments(new, out_of):
            entry = entry.worded(new, out_of)
        return entry

    def overruled(self, mark: float | None, comment: str, rubric: Rubric) -> "Entry":
        """Brought into line with what nbgrader's rows hold now."""
        entry = self
        if mark is None and self.mark is not None:
            return Entry(comment=comment, note=comment, act=self.act)
        if mark != self.mark:
            entry = replace(entry, mark=mark, plain=mark, fixed=True, marker=ELSEWHERE)
        if comment != self.comment:
            rest, silent = f"\n{comment}\n", []
            for item in rubric if self._is_itemised(rubric) else rubric.chosen(self.items):
                words = item.comment if item.id in self.items else item.if_missing
                if words and f"\n{words}\n" in rest:
                    rest = rest.replace(f"\n{words}\n", "\n", 1)
                elif words:
                    silent.append(item.id)
            entry = replace(entry, comment=comment, note=rest.strip(), silent=tuple(silent))
        return entry

    def item_comments(self, rubric: Rubric, out_of: float) -> list[str]:
        """The comments of its items, and then what the other items say is missing."""
        voiced = [item for item in rubric if item.id not in self.silent]
        comments = [item.comment for item in voiced if item.id in self.items]
        if self._is_itemised(rubric) and (self.mark or 0) < out_of:
            comments += [item.if_missing for item in voiced if item.id not in self.items]
        return list(filter(None, comments))

    def _is_itemised(self, rubric: Rubric) -> bool:
        """A typed mark does not tell which items were missed, unless it is 0."""
        if self.plain is None:
            return any(item.gains for item in rubric.chosen(self.items))
        return self.plain == 0 and not self.fixed

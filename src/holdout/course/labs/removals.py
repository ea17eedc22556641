"""Questions and notebooks that leave a lab. No mark given by hand goes with them unasked."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from nbgrader import api
from sqlalchemy import select
from sqlalchemy.orm import scoped_session

from holdout.course.gradebook.stored_cells import Rows, added_answers, endangered_marks
from holdout.course.gradebook.tables import DECISIONS, METADATA, write_state

_LISTED = 10  # Of the marks that are in the way.


@dataclass(frozen=True)
class Consent:
    """What the instructor does on purpose."""

    drop: tuple[str, ...] = ()  # The ids of cells that go with their marks.
    rename: tuple[tuple[str, str], ...] = ()  # Notebooks' old and new names.

    @property
    def options(self) -> list[str]:
        drops = (word for cell in self.drop for word in ("--drop", cell))
        return [*drops, *(word for names in self.rename for word in ("--rename", *names))]


NO_CONSENT = Consent()


class Removal:
    """Of what a lab has in the gradebook, and its `new` cells lack."""

    def __init__(
        self, lab: api.Assignment, old: dict[str, Rows], new: dict[str, Rows], consent: Consent
    ) -> None:
        self._lab, self._old, self._new, self._consent = lab, old, new, consent
        asked = [[name.removesuffix(".ipynb") for name in pair] for pair in consent.rename]
        gone, added = old.keys() - new.keys(), new.keys() - old.keys()
        self._asked = {was: now for was, now in asked if was in gone and now in added}
        # Where no mark is at stake, a notebook with the same cells takes the rubrics along.
        self.renames = dict(self._asked)
        for was in sorted(gone - self._asked.keys()):
            free = sorted(added - set(self.renames.values()))
            alike = [n for n in free if 2 * len(old[was].keys() & new[n].keys()) > len(old[was])]
            if len(alike) == 1:
                self.renames[was] = alike[0]

    def refusal(self, *command: str) -> str | None:
        """The marks that are in the way, and how `command` would go through."""
        if not (endangered := endangered_marks(self._lab, self._spared(self._asked))):
            return None
        lines = [f"  {line}" for line in endangered[:_LISTED]]
        if more := endangered[_LISTED:]:
            lines.append(f"  and {len(more)} more")
        staying = self._spared(self.renames)
        drop = {
            key.name
            for name, rows in self._old.items()
            for key in rows.keys() - staying[name].keys()
            if endangered_marks(self._lab, self._old | {name: _without(rows, key)})
        }
        wanted = Consent((*self._consent.drop, *sorted(drop)), tuple(self.renames.items()))
        if drop or self.renames != self._asked:
            effect = "drop these marks" if drop else "rename the notebook and keep its marks"
            lines.append(f"To {effect}, run `{shlex.join([*command, *wanted.options])}`.")
        if endangered_marks(self._lab, self._spared(self.renames, wanted)):
            lines.append("A mark above the new maximum must be lowered or cleared first.")
        return "\n".join(lines)

    def _spared(
        self, renames: Mapping[str, str], consent: Consent | None = None
    ) -> dict[str, Rows]:
        """The new cells by their notebooks' old names, with those whose marks may go."""
        drop = (consent or self._consent).drop
        return {
            name: {key: row for key, row in rows.items() if key.name in drop}
            | self._new.get(renames.get(name, name), {})
            for name, rows in self._old.items()
        }

    def rename_notebooks(self, db: scoped_session) -> None:
        """With no commit. Marks and their history go by ids, and so follow by themselves."""
        by_name = [
            each for each in METADATA.sorted_tables if {"lab", "notebook"} <= {*each.c.keys()}
        ]
        for notebook in self._lab.notebooks:
            if now := self.renames.get(notebook.name):
                for table in by_name:
                    own = {"lab": self._lab.name, "notebook": notebook.name}
                    if db.execute(select(table).filter_by(**own)).first():
                        db.execute(table.delete().filter_by(**own | {"notebook": now}))
                        db.execute(table.update().filter_by(**own).values(notebook=now))
                decided = DECISIONS.update().filter_by(lab=self._lab.name)
                for cell in {key.name for key in self._old[notebook.name]}:
                    question = decided.filter_by(subject=f"{notebook.name}/{cell}")
                    db.execute(question.values(subject=f"{now}/{cell}"))
                notebook.name = now
        added = added_answers(db, self._lab.name).items()
        write_state(
            db, f"added:{self._lab.name}", {self.renames.get(n, n): c for n, c in added} or None
        )


def _without(rows: Rows, key: object) -> Rows:
    return {each: row for each, row in rows.items() if each != key}

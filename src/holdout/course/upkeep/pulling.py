"""Takes a colleague's commits into a clone whose tracked gradebook is also the live one.

Git is only ever told what that file should hold. What a release writes is never merged: it is
made again from the merged source.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbgrader import api
from sqlalchemy import select

from holdout.course.folders import Course
from holdout.course.gradebook import stored_cells as cells
from holdout.course.gradebook import tables
from holdout.course.labs.removals import Consent, Removal
from holdout.course.labs.selfchecks import SELF_CHECKS, copy_self_checks, self_checks
from holdout.course.students import read_students
from holdout.course.upkeep.backups import back_up
from holdout.course.upkeep.git import git, gradebook_file, guard_gradebook
from holdout.errors import HoldoutError
from holdout.files import remove


class Pull:
    """Files are named as git names them, from the repository's top."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self._top = course.root
        self._top = Path(self._git("rev-parse", "--show-toplevel")).resolve()
        live = gradebook_file(course.directory.db_url)
        self._gradebook = self._name(live) if live else None
        self._made_a_commit = False

    def merge(self, consent: Consent) -> bool:
        """Returns whether there was anything new. The caller has the turn of every lab."""
        self._git("fetch")
        ours, theirs = self._git("rev-parse", "HEAD", "@{upstream}").split()
        if (base := self._git("merge-base", ours, theirs)) == theirs:
            return False
        generated = self._generated(ours, theirs)
        if base != ours:
            theirs, self._made_a_commit = self._merged(ours, theirs, generated), True
        changed = set(self._names("diff", "--name-only", "--no-renames", ours, theirs))
        self._refuse_to_lose_marks(theirs, changed, consent)
        for lab in self._course.labs():
            copy_self_checks(self._course, lab)  # It refuses a copy that was edited by hand.
        with (
            self._course.lock(),
            self._gradebook_held(base, theirs),
            self._aside(generated & changed),
        ):
            self._git("merge", "--ff-only", theirs)
        for name in generated & changed:
            if Path(name).name == SELF_CHECKS and (self._top / name).exists():
                os.utime(self._top / name, (0, 0))  # Or it would be taken for an edited copy.
        return True

    def commit_release(self) -> None:
        """Put what was made again into the merge, unless it holds work that is not committed."""
        if not self._made_a_commit:
            return
        changed = set(self._names("diff", "--name-only", "--no-renames", "HEAD"))
        generated = self._generated("HEAD")
        if changed - generated - {self._gradebook}:
            return
        new = self._names("ls-files", "--others", "--exclude-standard")
        if changed := changed if self._holds_only_labs("HEAD^") else changed - {self._gradebook}:
            sources = self._name(self._course.folder("source", "."))
            if not any(name.startswith(f"{sources}/") for name in new):
                self._git("commit", "--amend", "--no-edit", "--only", "--", *changed)

    def _generated(self, *commits: str) -> set[str]:
        """What a release writes. A file that was only put into release/ is somebody's work."""
        course, found = self._course, set()
        tracked = {n for each in commits for n in self._names("ls-tree", "-r", "--name-only", each)}
        for lab in course.labs():
            source, release = (
                self._name(course.folder(step, lab)) for step in ("source", "release")
            )
            if source and release:
                own = (name for name in tracked if name.startswith(f"{source}/"))
                found |= {release + name.removeprefix(source) for name in own}
                if self_checks(course, lab):
                    found |= {f"{source}/{SELF_CHECKS}", f"{release}/{SELF_CHECKS}"}
        return found

    def _merged(self, ours: str, theirs: str, generated: set[str]) -> str:
        """A merge commit that no branch has yet. Of a generated file in conflict, it has theirs."""
        words = ("merge-tree", "-z", "--write-tree", "--name-only", "--no-messages", ours, theirs)
        tree, *conflicts = filter(None, self._git(*words, may_exit_with=1).split("\0"))
        upstream = self._git("rev-parse", "--abbrev-ref", "@{upstream}")
        if real := sorted(set(conflicts) - generated - {self._gradebook}):
            raise HoldoutError(
                f"Nothing was pulled, since your commits and {upstream} conflict in:\n"
                + "".join(f"  {name}\n" for name in real)
                + "Merge them with git in another clone, which has no marks, and pull from there."
            )
        if conflicts:
            with TemporaryDirectory() as scratch:
                index = Path(scratch, "index")
                self._git("read-tree", tree, index=index)
                self._git("reset", "-q", theirs, "--", *conflicts, index=index)
                ours_has = self._names("ls-tree", "--name-only", ours, "--", *conflicts)
                if taken_out := set(conflicts) - {*ours_has}:  # They stay out of the release.
                    self._git("update-index", "--force-remove", "--", *taken_out, index=index)
                tree = self._git("write-tree", index=index)
        return self._git("commit-tree", tree, "-p", ours, "-p", theirs, "-m", f"Merge {upstream}")

    def _refuse_to_lose_marks(self, merged: str, changed: set[str], consent: Consent) -> None:
        course = self._course
        for lab in cells.labs_with_marks(course):
            source, old = self._name(course.folder("source", lab)), cells.stored_cells(course, lab)
            new = dict(old)
            for file in (
                n for n in changed if n.rpartition("/")[0] == source and n.endswith(".ipynb")
            ):
                name = Path(file).stem
                with contextlib.suppress(ValueError, nbformat.ValidationError):  # Releasing tells.
                    before, after = self._cells("HEAD", file) or {}, self._cells(merged, file)
                    # A header's cells are in the gradebook, but in neither of these.
                    framing = {k: row for k, row in new.pop(name, {}).items() if k not in before}
                    if after is not None:
                        new[name] = framing | after
            with course.gradebook() as gradebook:
                removal = Removal(gradebook.find_assignment(lab), old, new, consent)
                if new != old and (refusal := removal.refusal("holdout", "pull")):
                    raise HoldoutError(
                        f"Nothing was pulled. The new commits do not fit what was marked by hand "
                        f"in {lab}:\n{refusal}"
                    )

    def _cells(self, commit: str, notebook: str) -> cells.Rows | None:
        shown = git(self._top, "cat-file", "blob", f"{commit}:{notebook}")
        return None if shown.returncode else cells.wanted_cells(nbformat.reads(shown.stdout, 4))

    @contextlib.contextmanager
    def _aside(self, names: set[str]) -> Iterator[None]:
        """Takes uncommitted versions out of git's way, and puts them back if it refuses."""
        changed = self._names("diff", "--name-only", "--no-renames", "HEAD")
        untracked = names.intersection(self._names("ls-files", "--others", "--exclude-standard"))
        paths = (self._top / name for name in names.intersection(changed) | untracked)
        saved = {path: path.read_bytes() for path in paths if path.is_file()}
        try:
            if names := names.intersection(changed):
                self._git("reset", "-q", "HEAD", "--", *names)
            for path in saved:
                path.unlink()  # Git does not mind a file that is missing.
            yield
        except BaseException:
            for path, content in saved.items():
                path.write_bytes(content)
            raise
        remove(*{self._top / name for name in names} - saved.keys())  # They had been deleted.

    @contextlib.contextmanager
    def _gradebook_held(self, base: str, merged: str) -> Iterator[None]:
        course, name = self._course, self._gradebook
        if not name:
            yield
        elif self._holds_only_labs(base) and self._git("ls-files", "-t", name).startswith("H"):
            with self._aside(
                {name} if self._git("diff", "--name-only", "HEAD", merged, "--", name) else set()
            ):
                yield
        else:
            back_up(course)
            try:
                self._hold(name, merged)
                yield
            finally:
                self._hold(name, "HEAD")
                if read_students(course):
                    guard_gradebook(course.directory.db_url)
                else:
                    git(self._top, "update-index", "--no-skip-worktree", name)

    def _hold(self, name: str, commit: str) -> None:
        """Make the index agree with `commit` on a file, so that git has nothing to do."""
        if not (entry := self._git("ls-tree", commit, "--", name)):
            self._git("update-index", "--force-remove", name)
            return
        mode, _, blob, _ = entry.split(maxsplit=3)
        self._git("update-index", "--add", "--cacheinfo", f"{mode},{blob},{name}")
        self._git("update-index", "--skip-worktree", name)

    def _holds_only_labs(self, commit: str) -> bool:
        """Whether the gradebook has nothing that a release or that commit would not bring back."""
        if not (name := self._gradebook):
            return False
        key, due = tables.STATE.c.key, api.Assignment.duedate
        own = [api.Student.__table__, *tables.METADATA.sorted_tables]
        queries = [select(table) for table in own if table is not tables.STATE]
        with self._course.gradebook() as gradebook:
            if git(self._top, "diff", "--quiet", commit, "--", name).returncode:
                of_a_release = (key == "format") | (key.like("files:%") & key.not_like("%:options"))
                queries += [select(key).where(~of_a_release), select(due).where(due.is_not(None))]
            return not any(gradebook.db.execute(query.limit(1)).first() for query in queries)

    def _name(self, path: Path) -> str | None:
        path = path.resolve()
        return path.relative_to(self._top).as_posix() if path.is_relative_to(self._top) else None

    def _names(self, command: str, *words: str) -> list[str]:
        return list(filter(None, self._git(command, "-z", *words).split("\0")))

    def _git(self, *words: str, index: Path | None = None, may_exit_with: int = 0) -> str:
        done = git(self._top, *words, index=index)
        if done.returncode and not (done.returncode == may_exit_with and done.stdout):
            said = (done.stderr or done.stdout).strip()
            raise HoldoutError(f"`git {words[0]}` failed, and the gradebook is as it was:\n{said}")
        return done.stdout.strip()

"""An nbgrader course on disk, with the configuration that nbgrader's own commands would see."""

import contextlib
import copy
import functools
import glob
import os
import re
import sqlite3
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from filelock import BaseFileLock, FileLock, Timeout
from jupyter_core.paths import jupyter_config_path
from nbgrader.api import Gradebook
from nbgrader.converters.base import BaseConverter
from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import find_all_files
from sqlalchemy.exc import ArgumentError
from traitlets.config import Config, PyFileConfigLoader

from holdout.course import groupshared
from holdout.course.gradebook import locks, tables
from holdout.course.gradebook.migration import migrate
from holdout.course.settings import Holdout
from holdout.errors import HoldoutError
from holdout.files import as_compared

CONFIG_FILE = "nbgrader_config.py"
# Finder and Explorer leave these in a folder that was only looked at.
_BROWSING = (".DS_Store", "._*", "Thumbs.db", "desktop.ini")
_LAB, _WHO = "\ue000", "\ue001"  # Letters that no path holds.
IMPORTS = ".imports"  # Stands where a student's id would. nbgrader's globs skip dot folders.
Converter = TypeVar("Converter", bound=BaseConverter)


@dataclass(frozen=True)
class Course:
    directory: CourseDirectory
    config: Config
    is_dry_run: bool = False

    @classmethod
    def load(cls, root: Path | str = ".") -> "Course":
        root = Path(root).resolve()
        if not (root / CONFIG_FILE).exists():
            raise HoldoutError(
                f"{root} has no {CONFIG_FILE}. Run this at the top of a course, "
                "or start one with `holdout init DIR`."
            )
        config = Config({"CourseDirectory": {"root": str(root)}})
        for folder in [*reversed(jupyter_config_path()), str(root)]:
            if (path := Path(folder, CONFIG_FILE)).exists():
                try:
                    config.merge(PyFileConfigLoader(CONFIG_FILE, path=folder).load_config())
                except Exception as error:
                    raise HoldoutError(f"{path} failed: {type(error).__name__}: {error}") from error
        return cls(CourseDirectory(config=config), config)

    @classmethod
    def of(cls, converter: Any) -> "Course":
        """Not `coursedir.config`: on the command line, that is from before the files were read."""
        return cls(converter.coursedir, converter.config)

    @property
    def root(self) -> Path:
        return Path(self.directory.root)

    @functools.cached_property
    def settings(self) -> Holdout:
        return Holdout(config=self.config)

    @property
    def state(self) -> Path:
        """An ignored folder for locks, backups and other things that only Holdout reads."""
        path = self.root / ".holdout"
        if self.is_dry_run:
            return path
        path.mkdir(exist_ok=True)
        return self._shared(path)

    @property
    def excluded_students(self) -> set[str]:
        return {student.strip() for student in self.directory.student_id_exclude.split(",")}

    @property
    def result_folders(self) -> list[Path]:
        """All that hold students' work and marks."""
        steps = [self.folder(step, ".") for step in ("submitted", "autograded", "feedback")]
        return [*steps, self.root / "reports", self.root / ".holdout"]

    def lock(self) -> BaseFileLock:
        """Held while work, results or a release are moved. A thread may take it again."""
        return self._lock("course", "commit.lock")

    @contextlib.contextmanager
    def changing(self, *labs: str) -> Iterator[None]:
        """Held throughout by whatever grades or changes these labs. Take it before `lock`."""
        with contextlib.ExitStack() as stack:
            for lab in sorted(labs):
                lock = self._lock(f"lab-{lab}", f"lab-{lab}.lock")
                try:
                    stack.enter_context(lock.acquire(timeout=0))
                except Timeout:
                    print(f"Waiting for another command that works on {lab}.", file=sys.stderr)
                    stack.enter_context(lock)
            yield

    def _lock(self, turn: str, file: str) -> BaseFileLock:
        if lease := locks.turn(self.root, turn):
            return lease
        if not (path := self.state / file).exists():
            path.touch()
        return FileLock(self._shared(path), is_singleton=True)

    def sharing(self) -> contextlib.AbstractContextManager[None]:
        """Every command runs within this, so that `groupshared` covers all that it writes."""
        return (
            groupshared.group_may_write()
            if self.directory.groupshared
            else contextlib.nullcontext()
        )

    def _shared(self, path: Path) -> Path:
        if self.directory.groupshared:
            groupshared.share(path)
        return path

    def require_own_file(self, path: Path) -> None:
        """Stop unless writing to `path` destroys nothing of the course's."""
        path = path.resolve()
        steps = [
            self.folder(step, ".") for step in ("source", "release", "submitted", "autograded")
        ]
        folders = [each.resolve() for each in [*steps, self.root / ".holdout", self.root / ".git"]]
        compared = Path(as_compared(str(path)))
        inside = any(
            compared.is_relative_to(as_compared(str(each))) for each in folders if each != self.root
        )
        with contextlib.suppress(OSError), path.open("rb") as file:
            inside |= file.read(15) == b"SQLite format 3" or path.suffix in (".py", ".ipynb")
        if inside or path.name.startswith("gradebook.db"):
            raise HoldoutError(f"{path} belongs to the course. Choose another file to write to.")

    def files(self, folder: Path, *also_ignored: str) -> dict[str, bytes]:
        """What nbgrader would copy from one of the course's own folders, by relative name."""
        ignored = [*self.directory.ignore, *_BROWSING, *also_ignored]
        paths = map(Path, find_all_files(str(folder), ignored))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(paths)}

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """`step` is one of source, release, submitted, autograded and feedback."""
        name = getattr(self.directory, f"{step}_directory")
        return Path(os.path.normpath(self.directory.format_path(name, student, lab)))

    def students(self, step: str, lab: str, only: str | None = None) -> list[str]:
        """Those who have a folder for `lab` at `step`."""
        pattern = "*" if only is None else glob.escape(only)
        return sorted({student for _, student in self.find(step, glob.escape(lab), pattern)})

    def labs(self) -> list[str]:
        return sorted({lab for lab, _ in self.find("source", "*", ".")})

    def find(self, step: str, labs: str, students: str) -> list[tuple[str, str]]:
        """The (lab, student) of each folder at `step` that the two glob patterns match."""
        layout = re.escape(str(self.folder(step, _LAB, "." if students == "." else _WHO)))
        layout = layout.replace(_LAB, "(?P<lab>.+)").replace(_WHO, "(?P<student>.+)")
        found = []
        wanted = self.folder(step, labs, students)
        same_drive = wanted.drive.lower() == self.root.drive.lower()
        pattern = os.path.relpath(wanted, self.root) if same_drive else str(wanted)
        for name in sorted(glob.glob(pattern, root_dir=self.root)):
            path = os.path.normpath(self.root / name)
            if os.path.isdir(path) and (match := re.fullmatch(layout, path)):
                found.append((match["lab"], match.groupdict().get("student", ".")))
        return found

    def require_lab(self, lab: str) -> str:
        """The lab's id, also when it was typed as a folder, as tab completion leaves it."""
        name, labs = Path(lab).name, self.labs()
        if name not in labs:
            raise HoldoutError(f"There is no lab {lab!r}. The labs are: {', '.join(labs)}.")
        return name

    def converter(
        self, kind: type[Converter], lab: str, student: str = "*", **options: Any
    ) -> Converter:
        """One of nbgrader's converters, to run in this process as Formgrader does."""
        config = copy.deepcopy(self.config)
        directory = CourseDirectory(
            config=config, root=self.directory.root, assignment_id=lab, student_id=student
        )
        return kind(coursedir=directory, config=config, **options)

    @contextlib.contextmanager
    def dry_run(self) -> Iterator["Course"]:
        """With a copy of the gradebook's file, since opening it may create or upgrade it."""
        from holdout.course.upkeep.git import gradebook_file  # That module imports this one.

        with TemporaryDirectory() as folder:
            url, scratch = self.directory.db_url, Path(folder, "gradebook.db")
            if live := gradebook_file(url):
                url = f"sqlite:///{scratch}"
            if live and live.exists():
                with (
                    contextlib.closing(sqlite3.connect(live)) as source,
                    contextlib.closing(sqlite3.connect(scratch)) as target,
                ):
                    source.backup(target)
            directory = CourseDirectory(config=self.config, root=self.directory.root, db_url=url)
            yield Course(directory, self.config, is_dry_run=True)

    def read_fact(self, key: str) -> Any:
        """One that is too small for a table of its own. None if the gradebook has none."""
        with self.gradebook() as gradebook:
            return tables.read_state(gradebook.db, key)

    def write_fact(self, key: str, value: object) -> None:
        """`value` must be JSON. None removes it."""
        with self.gradebook() as gradebook:
            tables.write_state(gradebook.db, key, value)
            gradebook.db.commit()

    def gradebook(self) -> Gradebook:
        """For this package alone: it holds all the SQL."""
        try:
            gradebook = Gradebook(self.directory.db_url, self.directory.course_id)
        except ArgumentError:  # Its text is left out, as it may hold a password.
            raise HoldoutError(
                "c.CourseDirectory.db_url must be a database's URL, such as sqlite:///gradebook.db."
            ) from None
        except ImportError as error:
            raise HoldoutError(
                f"c.CourseDirectory.db_url needs a driver that is not installed: {error}."
            ) from error
        try:
            if gradebook.engine.name == "sqlite" and (file := gradebook.engine.url.database):
                self._shared(Path(file))  # SQLite lets no group write, whatever the umask.
            imports = functools.partial(self.folder, "submitted", student=IMPORTS)
            migrate(gradebook.db, self.root / ".holdout", imports)
        except BaseException:
            gradebook.close()
            raise
        return gradebook

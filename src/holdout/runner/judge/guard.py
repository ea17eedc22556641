"""Keeps a test from doing, with the judge's rights, what a student's answer tells it to.

Tests that were written for nbgrader open the path that an answer names, or evaluate its formula.
The judge is not confined, so Python's audit events hold them to what the student's process may do.
"""

import ast
import builtins
import errno
import functools
import math
import os
import re
import sqlite3
import sys
import traceback
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from holdout.runner.confine.readable import KERNELS_OWN, installed, pieces
from holdout.runner.judge import gaps
from holdout.runner.kernel.shell import NotebookShell
from holdout.runner.protocol.plan import Plan

_READS = ("open", "os.chdir", "os.listdir", "os.scandir")
_WRITES = (
    *("os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.chown", "os.truncate", "os.utime"),
    *("shutil.rmtree", "sqlite3.connect"),
)
_MOVES = ("os.rename", "os.link", "os.symlink")
_STARTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec")
_CONNECTS = ("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo")
_WATCHED = frozenset((*_READS, *_WRITES, *_MOVES, *_STARTS, *_CONNECTS, "compile"))
# These look at the machine or at source files, and never where an answer says.
_FREE = re.compile(
    r"(holdout(?!.*bridge)|_?(frozen_)?importlib\w*|linecache|ctypes\.util|platform|threadpoolctl"
    r"|joblib\.externals\.loky|matplotlib\.font_manager)(\.|$)"
)
_EVALUATES = re.compile(r"(sympy|patsy|formulaic|numexpr|pandas\.core\.computation)\b")
_RUNS_TEXT = "The test runs text as code, which the judge does only for a plain formula."
_HARMLESS = (
    "abs all any bool dict float int len list max min pow range round set sorted str sum tuple"
)
_POWERFUL = {*vars(builtins), "__builtins__", "get_ipython"} - {*_HARMLESS.split()}


class Guard:
    def __init__(self, plan: Plan, folder: Path) -> None:
        """Tests may write in `folder`."""
        self._plan, self._folder = plan, folder.resolve()
        sys.addaudithook(self._notice)
        connect = sqlite3.connect

        @functools.wraps(connect)
        def connect_to_one_file(*args: Any, **kwargs: Any) -> sqlite3.Connection:
            self._check_path(args[0] if args else kwargs["database"], writes=True)
            (connection := connect(*args, **kwargs)).setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            return connection

        vars(sqlite3)["connect"] = vars(sqlite3.dbapi2)["connect"] = connect_to_one_file
        run_cell = (shell := NotebookShell.instance()).run_cell

        def run_own_cell(raw_cell: str, *args: Any, **kwargs: Any) -> Any:
            self._require_own(raw_cell)
            return run_cell(raw_cell, *args, **kwargs)

        vars(shell)["run_cell"] = run_own_cell

    def _notice(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "compile" and isinstance(details[0], bytes):
            self._check_module(*details)
        if event not in _WATCHED or not _is_for_a_test(caller := sys._getframe().f_back):
            return
        if event == "compile":
            self._check_code(details[0], caller)
        elif event in _STARTS:
            _refuse("The test starts a program in a way that the judge does not allow.")
        elif event in _CONNECTS:
            _refuse("The test needs the network or a socket, and there is none during grading.")
        else:
            opens_to_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
            for path in details[: 2 if event in _MOVES else 1]:
                self._check_path(path, bool(event not in _READS or opens_to_write))

    def _check_path(self, name: Any, writes: bool) -> None:
        if name is None or isinstance(name, int):
            return
        path = Path(os.path.realpath(os.fsdecode(name).removeprefix("file:")))
        if path.is_relative_to(self._folder) or str(path) == os.devnull:
            return
        # Libraries look for settings in the home folder, where there are none.
        if writes or (self._readable.isdisjoint((path, *path.parents)) and os.path.exists(path)):
            _refuse("The test uses a path outside the lab's folder, which grading cannot reach.")

    def _check_code(self, source: Any, caller: Any) -> None:
        """The lab's own text may run, and so may one expression that can reach nothing."""
        parses = caller.f_globals is vars(ast)
        package = str((caller.f_back if parses else caller).f_globals.get("__name__"))
        directly = not parses and gaps.is_authors(caller.f_code.co_filename)
        if not (directly or _EVALUATES.match(package)):
            return
        if not isinstance(source, ast.AST):
            text = source if isinstance(source, str) else bytes(source).decode(errors="replace")
            if (text := text.strip()) in self._own_text and not _POWERFUL & {text}:
                return
            source = ast.parse(text)
        powerful = set() if package.startswith("pandas") else _POWERFUL  # It has no built-ins.
        if not all(self._is_harmless(node, powerful) for node in ast.walk(source)):
            _refuse(_RUNS_TEXT)

    def _check_module(self, source: bytes, file: Any) -> None:
        """A test may have written the student's code to a file."""
        here = str(file).endswith(".py") and Path(file).resolve().is_relative_to(self._folder)
        if here and source not in self._plan.judge_files.values():
            self._require_own(source.decode(errors="replace"))

    def _require_own(self, text: str) -> None:
        if text.strip() not in self._own_text:
            _refuse(_RUNS_TEXT)

    def _is_harmless(self, node: ast.AST, powerful: set[str]) -> bool:
        match node:
            case ast.Name(id=name):
                return name not in powerful
            case ast.Attribute(attr=name):
                return name[0] != "_" and (name in vars(math) or f".{name}" in self._own_text)
        return isinstance(node, ast.Expr) or not isinstance(
            node, ast.stmt | ast.Lambda | ast.NamedExpr
        )

    @functools.cached_property
    def _readable(self) -> set[Path]:
        plan = self._plan
        return set(pieces([*installed(), *KERNELS_OWN, *plan.readable], plan.secrets))

    @functools.cached_property
    def _own_text(self) -> str:
        tests = [step for step in self._plan.steps if step.judged]
        given = {source for step in tests for source in step.scope.given.values()}
        files = self._plan.judge_files.items()
        modules = (data.decode(errors="replace") for name, data in files if name.endswith(".py"))
        return "\n".join([*(step.source for step in tests), *given, *modules])


def _is_for_a_test(caller: FrameType | None) -> bool:
    for frame, _ in traceback.walk_stack(caller) if caller else ():
        if _FREE.match(str(frame.f_globals.get("__name__"))):
            return False
        if gaps.is_authors(frame.f_code.co_filename):
            return True
    return False


def _refuse(sentence: str) -> NoReturn:
    gaps.note(sentence)
    raise PermissionError(errno.EPERM, sentence)

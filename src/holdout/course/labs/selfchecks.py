"""A lab's `tests.py`: the kit, its share of the course's `tests.py`, and its own self-checks."""

import ast
import builtins
import functools
import json
import os
import re
import symtable
from collections.abc import Iterator
from importlib.resources import files
from pprint import pformat

from holdout import selfcheck
from holdout.course.folders import Course
from holdout.course.labs.expected import count_variants, read_expected, source_cells
from holdout.errors import HoldoutError
from holdout.files import digest, replace_file
from holdout.notebook.cells import is_test, label
from holdout.notebook.imports import parse_cell
from holdout.selfcheck.lifting import lifted

SELF_CHECKS = "tests.py"
BESIDE_THE_LABS = ("staff", SELF_CHECKS, "autotests.yml")  # A copy of the labs needs these too.
_SECTION = re.compile(rb"^# %% Lab: *(.*?)\s*$", re.MULTILINE)
_KIT_CALL = re.compile(
    r"\bt\.(self_check|shared|worth|like_solution|remember|fingerprint|claim|illustration|needs"
    r"|data_path|variant_path)\("
    r"|@t\.(self_check|shared)\b"
)
_DEFINED = re.compile(r"^(?:def |class |(?=\w+(?::.*)? = ))(\w+)", re.MULTILINE)
_WITHIN_THE_KIT = re.compile(r"^from holdout\.selfcheck\.\w+ import (\([^)]*\)|.*)\n", re.MULTILINE)
_HEADER = b"# `holdout release` writes this file. Staff: edit the notebook. Checksum: "
_COURSES, _OWN = "# %% What this course's labs share.\n", "# %% This lab's own.\n"
_OPENING = '''"""Self-checks for this lab. In its notebook: `import tests as t`.

A check says "not attempted", "right", or what is probably wrong. It holds no answers.
"""

import sys

t = sys.modules[__name__]
'''


def self_checks(course: Course, lab: str) -> dict[str, bytes]:
    """The lab's file as it should be, by its name. Empty unless the release makes it."""
    share, cells = courses_share(course, lab), source_cells(course, lab)
    code = "\n".join(cell.source for each in cells.values() for cell in each)
    if "import tests" not in code:
        return {}
    copy = course.folder("source", lab) / SELF_CHECKS
    if share is None and copy.exists() and not copy.read_bytes().startswith(_HEADER):
        return {}  # The lab has its own.
    text = (share or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")
    called = {a or b for a, b in _KIT_CALL.findall(f"{code}\n{text}")}
    if "import tests as t" not in code or called <= set(_DEFINED.findall(text)):
        notebooks = course.folder("source", lab).glob("*.ipynb")
        opted_in = any(b'"holdout"' in n.read_bytes() for n in notebooks)
        return {SELF_CHECKS: share} if share is not None and opted_in else {}
    tests = tuple(
        (f"{name}.ipynb, {label(cell, index)}", cell.source)
        for name, each in cells.items()
        for index, cell in enumerate(each)
        if is_test(cell)
    )
    release = {
        "lab": lab,
        "source": "/".join(course.folder("source", lab).parts[-2:]),
        "variants": count_variants(course, lab),
        "public": read_expected(course, lab).get("public", {}),
    }
    body = _joined(text, tests, code, json.dumps(release)).encode()
    return {SELF_CHECKS: _HEADER + digest({"": body}).encode() + b"\n" + body}


def courses_share(course: Course, lab: str) -> bytes | None:
    """The start of the course's tests.py, and the sections that name the lab."""
    if not (path := course.root / SELF_CHECKS).exists():
        # A lab's folder that was copied into another course keeps what it had.
        copy = course.folder("source", lab) / SELF_CHECKS
        old = copy.read_bytes() if copy.exists() else b""
        return old.partition(_COURSES.encode())[2].partition(_OWN.encode())[0].strip() or None
    head, *rest = _SECTION.split(path.read_bytes())
    own = [text for labs, text in zip(rest[::2], rest[1::2], strict=True) if _names(labs, lab)]
    return b"".join([head, *own]).rstrip() + b"\n" if rest else head


def copy_self_checks(course: Course, lab: str) -> None:
    """Bare nbgrader releases and grades with the files in source/, so a copy stands there."""
    wanted, copy = self_checks(course, lab), course.folder("source", lab) / SELF_CHECKS
    old = copy.read_bytes() if copy.exists() else None
    if not wanted or old == wanted[SELF_CHECKS]:
        return
    shared = course.root / SELF_CHECKS
    changed = shared.stat().st_mtime_ns if shared.exists() else None
    if old and old.startswith(_HEADER):
        header, _, body = old.replace(b"\r\n", b"\n").partition(b"\n")
        edited = header != _HEADER + digest({"": body}).encode()
    else:
        edited = bool(old and copy.stat().st_mtime_ns > (changed or 0))
        edited = edited and old != shared.read_bytes()
    if edited:
        raise HoldoutError(
            f"{copy} was edited, but it is only a copy of what is in the notebook and in {shared}. "
            "Make the change there, and delete the copy."
        )
    replace_file(copy, wanted[SELF_CHECKS])  # Only its owner may set a file's time.
    if changed and not wanted[SELF_CHECKS].startswith(_HEADER):
        os.utime(copy, ns=(changed, changed))


@functools.cache
def kit() -> str:
    """The modules of `holdout.selfcheck` as one."""
    texts = (
        files(selfcheck).joinpath(f"{name}.py").read_text("utf-8") for name in selfcheck.MODULES
    )
    titled = (re.sub(r'\A"""(.*)"""', r"# %% \1", text) for text in texts)
    return "\n\n".join([_OPENING, *(_WITHIN_THE_KIT.sub("", text) for text in titled)])


@functools.lru_cache(64)
def _joined(share: str, tests: tuple[tuple[str, str], ...], code: str, release: str) -> str:
    """`tests` are the place and text of each test cell, and `code` is all of the lab's code."""
    share = re.sub(r"(?m)^import tests as t\n", "", share).strip()
    places = dict.fromkeys(_DEFINED.findall(kit()), "the kit")
    if both := [name for name in _DEFINED.findall(share) if name in places]:
        raise HoldoutError(
            f"The course's {SELF_CHECKS} defines `{both[0]}`, and so does the kit that this lab "
            "uses. Rename yours. If the file starts with a copy of the kit, delete that."
        )
    places |= dict.fromkeys(_DEFINED.findall(share), f"the course's {SELF_CHECKS}")
    own: dict[str, str] = {}
    for place, source in tests:
        try:
            own |= (found := lifted(source))
        except SyntaxError as error:
            raise HoldoutError(f"{place}, line {error.lineno}: {error.msg}.") from error
        for name in found:
            if places.setdefault(name, place) != place:
                raise HoldoutError(f"{place} defines `{name}`, and so does {places[name]}.")
    at_the_top = "\n".join(
        re.findall(r"^(?:import|from) (?:.*\([^)]*\)|.*)", kit() + "\n" + share, re.M)
    )
    known = {*places, *vars(builtins), "t", "__file__", *_imports(at_the_top)}
    missing = {
        used: name
        for name, text in own.items()
        for used in _globals_used(symtable.symtable(text, name, "exec"))
        if used not in known
    }
    imports = _imports(*re.findall(r"^(?:import|from) (?:.*\([^)]*\)|.*)", code, re.M))
    for used in sorted(missing.keys() - imports.keys()):
        raise HoldoutError(
            f"{places[missing[used]]}: `{missing[used]}` uses `{used}`, which students' "
            f"{SELF_CHECKS} would lack. Make it a parameter, or mark it with `t.shared`."
        )
    needed = "\n".join([_OWN, *sorted(imports[name] for name in missing)])
    data = pformat(json.loads(release), width=100, sort_dicts=False)
    return "\n\n\n".join(
        [kit().rstrip(), _COURSES + share, needed, *own.values(), f"_start({data})\n"]
    )


def _imports(*sources: str) -> dict[str, str]:
    """By each name that they import, a line that imports it alone."""
    found = {}
    for statement in (each for source in sources for each in parse_cell(source).body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in list(statement.names):
                statement.names = [alias]
                found[alias.asname or alias.name.partition(".")[0]] = ast.unparse(statement)
    return found


def _globals_used(scope: symtable.SymbolTable) -> Iterator[str]:
    for symbol in scope.get_symbols():
        if symbol.is_global() and symbol.is_referenced() and not symbol.is_assigned():
            yield symbol.get_name()
    for inner in scope.get_children():
        yield from _globals_used(inner)


def _names(labs: bytes, lab: str) -> bool:
    return lab in map(str.strip, labs.decode(errors="replace").split(","))

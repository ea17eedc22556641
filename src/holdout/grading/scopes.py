"""Works out, from a lab's own cells, whose each name is when a test uses it.

What a given cell imports or defines for checking must be the judge's own: the student's copy could
be replaced by one that passes everything.
"""

import ast
import re
from collections.abc import Iterator

from nbgrader.utils import is_locked

from holdout.course import EXPECTED
from holdout.notebook.cells import Cells, grade_id, is_code_answer, is_test
from holdout.notebook.code import Names
from holdout.notebook.illustrations import is_illustration
from holdout.notebook.imports import parse_cell
from holdout.notebook.regions import Regions
from holdout.runner.protocol.plan import Scope

_IMPORTS = (ast.Import, ast.ImportFrom)
_MAKES_A_CHECKER = re.compile(r"TestCase$|\barray$|\bpartial$")


def scopes(cells: Cells, stubs: Cells, regions: Regions, private: set[str]) -> dict[str, Scope]:
    """By each test's id. `cells` hold the solution, and `stubs` all that students fill in.

    What a test sets may come from the lab's `private` files, and must then stay in the judge.
    """
    lasting = (cell for cell in cells if cell.cell_type == "code" and not is_illustration(cell))
    code = [(cell, parse_cell(cell.source).body) for cell in lasting]
    stubs = [cell for cell in stubs if not is_illustration(cell)]
    answers = [each for cell, body in code if is_code_answer(cell) for each in body]
    others = [each for cell, body in code if not is_test(cell) for each in body]
    unmarked = (parse_cell(cell.source).body for cell in stubs if not is_code_answer(cell))
    loose = [each for body in unmarked for each in body if not isinstance(each, _IMPORTS)]
    asked = {grade_id(cell): _names(*parse_cell(cell.source).body).binds for cell in stubs}
    changing = _names(*loose).binds | {name for each in others for name in _globals(each)}
    computed = _names(*answers, *loose, *(each for each in others if not _may_be_own(each)))
    mentioned = computed.reads | computed.reads_later
    inputs = frozenset(_names(*answers, *loose).reads_later if not private else ())
    classes = frozenset(each.name for each in others if isinstance(each, ast.ClassDef))

    found, given = {}, dict[str, str]()
    imported, theirs = set[str](), set(changing)
    for cell, body in code:
        if is_test(cell):
            above = cell.source.partition(regions.hidden.begin)
            lines = above[0].count("\n") + (not above[1])
            found[grade_id(cell)] = Scope(
                dict(given),
                frozenset(imported),
                frozenset(theirs),
                classes,
                inputs,
                frozenset(mentioned),
                visible_lines=lines if private <= {EXPECTED} else 0,
            )
            continue
        for statement in body:
            names, source = _names(statement), ast.unparse(statement)
            if is_code_answer(cell):
                own = isinstance(statement, _IMPORTS) and "*" not in names.binds
            else:
                own = _may_be_own(statement) and _is_constant(statement, given, mentioned)
                own = own and (is_locked(cell) or not _sets_a_text(statement))
            if not own or names.binds & changing:
                theirs |= names.binds
                given = {name: each for name, each in given.items() if name not in names.binds}
                continue
            for name in names.binds:
                if not is_code_answer(cell):
                    imported.discard(name)
                elif name in given:
                    continue
                else:
                    imported.add(name)
                adds = name in given and (name == "*" or isinstance(statement, ast.Import))
                given[name] = f"{given[name]}\n{source}" if adds else source
        if is_code_answer(cell):  # The source may hold no solution.
            for name in asked.get(grade_id(cell), set()) - _imports(body):
                theirs.add(name)
                given.pop(name, None)
    return found


def _may_be_own(statement: ast.stmt) -> bool:
    """A given class stays the student's, whose code makes objects of it, unless it holds tests."""
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass():
            return True
        case ast.FunctionDef():
            return not any(_globals(statement))
        case ast.ClassDef(bases=bases):
            return any(ast.unparse(base).endswith("TestCase") for base in bases)
        case ast.Try(body=body, handlers=handlers, orelse=[], finalbody=[]):
            return all(map(_may_be_own, [*body, *(s for each in handlers for s in each.body)]))
        case ast.Assign(targets=[ast.Name()], value=value):
            calls = (node for node in ast.walk(value) if isinstance(node, ast.Call))
            return isinstance(value, ast.Lambda) or all(
                _MAKES_A_CHECKER.search(ast.unparse(call.func)) for call in calls
            )
    return False


def _is_constant(statement: ast.stmt, given: dict[str, str], mentioned: set[str]) -> bool:
    """Not data that the notebook goes on to use, since an answer may change that in place."""
    if not isinstance(statement, ast.Assign):
        return True
    names = _names(statement)
    if isinstance(statement.value, ast.Constant):
        return statement.value.value not in (None, ...)
    if isinstance(statement.value, ast.Lambda):
        return True
    if names.reads - given.keys() or names.reads & names.binds:
        mentioned |= names.reads  # It may share them, so they could change with it.
        return False
    return not names.binds & mentioned or "assert" in ast.unparse(statement).lower()


def _sets_a_text(statement: ast.stmt) -> bool:
    """As in `NAME = ""`, which is there to be filled in."""
    match statement:
        case ast.Assign(value=ast.Constant(value=str())):
            return True
    return False


def _imports(statements: list[ast.stmt]) -> set[str]:
    return _names(*(each for each in statements if isinstance(each, _IMPORTS))).binds


def _names(*statements: ast.stmt) -> Names:
    names = Names()
    for statement in statements:
        names.visit(statement)
    return names


def _globals(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        yield from node.names if isinstance(node, ast.Global) else ()

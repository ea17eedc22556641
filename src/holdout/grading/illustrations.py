"""Which of a notebook's illustrations no later code needs, judged by the text of its cells."""

import ast
import dataclasses
import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from nbformat import NotebookNode

from holdout.notebook.cells import Cells, exercises, grade_id, is_code_answer, is_test
from holdout.notebook.imports import parse_cell
from holdout.repair.code import Names, read_code
from holdout.runner.protocol.plan import Step

TAG = "illustration"
_WORD = re.compile(r"[^\W\d]\w*")
_LAST_VALUES = frozenset(("_", "__", "___"))
# With one of these, a student's cell can reach any name.
_OPAQUE = re.compile(
    r"\b(globals|locals|vars|dir|eval|exec|get_ipython)\(|\b(Out|_oh|_\d+|__main__|_getframe)\b"
    r"|^\s*(global\s|%run|%who)",
    re.MULTILINE,
)


def is_illustration(cell: NotebookNode) -> bool:
    given = cell.cell_type == "code" and not is_test(cell) and not is_code_answer(cell)
    return given and TAG in cell.metadata.get("tags", [])


@dataclass
class _Flow:
    """Where it is unsure, it errs towards a name being read."""

    reads: set[str] = field(default_factory=set)  # Before the cell has surely set them.
    reads_later: set[str] = field(default_factory=set)  # When one of its functions is called.
    sets: set[str] = field(default_factory=set)
    quotes: set[str] = field(default_factory=set)  # Strings that could be looked up as names.

    def follow(self, nodes: Iterable[ast.AST], known: set[str]) -> None:
        for node in nodes:
            match node:
                case ast.For():
                    self.follow([node.iter], known)
                    self.follow([node.target, *node.body], set(known))
                    self.follow(node.orelse, set(known))
                case ast.If() | ast.While():
                    self.follow([node.test, *node.body], set(known))
                    self.follow(node.orelse, set(known))
                case ast.With():  # It may swallow an exception halfway.
                    self.follow([*node.items, *node.body], set(known))
                case _:
                    self._read(node, known)

    def _read(self, node: ast.AST, known: set[str]) -> None:
        names = Names()
        names.visit(node)
        for inner in ast.walk(node):
            match inner:
                case ast.arguments():  # As in `def f(x=x)`.
                    names.reads |= _mentioned(*inner.defaults, *filter(None, inner.kw_defaults))
                case ast.comprehension():  # As in `for x in x`.
                    names.reads_later |= _mentioned(inner.iter) & _mentioned(inner.target)
                case ast.ClassDef():  # As in `x = x` in its body.
                    names.reads |= _mentioned(inner)
                case ast.Constant(value=str(text)) if text.isidentifier():
                    self.quotes.add(text)
                case ast.Constant(value=str(text)) if "~" in text or "@" in text:
                    names.reads |= set(_WORD.findall(text))  # A formula, or a table's query.
        self.reads |= (names.reads | names.reads_later) - known
        self.reads_later |= names.reads_later
        self.sets |= names.binds
        if not isinstance(node, ast.Try | ast.TryStar | ast.Match | ast.AnnAssign):
            known |= names.binds


def _mentioned(*nodes: ast.AST) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


@functools.lru_cache(maxsize=1024)  # The master's cells come back with every student.
def _flow(source: str) -> _Flow:
    flow, code = _Flow(), read_code(source)
    flow.follow((statement.node for statement in code.statements), set())
    if not code.parses or "magic" in flow.reads:
        flow.reads = flow.reads_later = set(_words(source))
    return flow


def names_that_helpers_fetch(modules: Iterable[bytes]) -> frozenset[str]:
    """By a string, or for a parameter of a decorated function that a call leaves out."""
    found = set()
    for module in modules:
        for node in ast.walk(parse_cell(module.decode(errors="replace"))):
            match node:
                case ast.Call(args=[ast.Constant(value=str(text)), *_]):
                    found.add(text)
                case ast.FunctionDef(decorator_list=[_, *_], col_offset=0):
                    found |= {each.arg for each in node.args.args}
    return frozenset(filter(str.isidentifier, found)) - _LAST_VALUES


def needed_names(cells: Cells, index: int, fetched: frozenset[str]) -> set[str]:
    """Those that the cell sets, and that code may read after it."""
    at_stake = _flow(cells[index].source).sets | _LAST_VALUES
    needed = set(fetched) if any(map(is_test, cells[index:])) else set()
    for at, cell in enumerate(cells):
        if cell.cell_type == "code" and at != index and _may_name(cell.source, at_stake):
            flow = _flow(cell.source)
            needed |= flow.reads if at > index else flow.reads_later
            if at > index and is_test(cell):
                needed |= flow.quotes - _LAST_VALUES
    return needed & at_stake


def _may_name(source: str, names: set[str]) -> bool:
    """Most answers do not, and are spared the parser."""
    plain = source.isascii() and "\\" not in source
    return not (plain and names.isdisjoint(_words(source)))


@functools.lru_cache(maxsize=1024)
def _words(source: str) -> frozenset[str]:
    return frozenset(_WORD.findall(source))


def with_illustrations(
    steps: list[Step],
    cells: Cells,
    given: frozenset[str],
    defines: Mapping[str, frozenset[str]],
    fetched: frozenset[str],
) -> list[Step]:
    """Name what each illustration uses, and which of that each test examines."""
    own = (cells[step.index].source for step in steps if cells[step.index].source not in given)
    shown = [step.index for step in steps if is_illustration(cells[step.index])]
    if not shown or any(map(_OPAQUE.search, own)):
        return steps
    marked, answers = {step.index: step for step in steps}, frozenset().union(*defines.values())
    used: set[str] = set()
    for index in shown:
        if not needed_names(cells, index, fetched):
            flow = _flow(cells[index].source)
            used |= (uses := flow.reads | (flow.quotes & answers))
            marked[index] = dataclasses.replace(
                marked[index], uses=frozenset(uses), sets=frozenset(flow.sets)
            )
    for own_cells, all_tests in exercises(cells):
        tests = [test for test in all_tests if test in marked]
        names = used & {n for at in own_cells for n in defines.get(grade_id(cells[at]), ())}
        if names and tests and not any(tests[0] < each < tests[-1] for each in shown):
            names &= fetched.union(*(_words(cells[test].source) for test in tests))
            for test in tests:
                examines = marked[test].examines | names
                marked[test] = dataclasses.replace(
                    marked[test], examines=examines, name=grade_id(cells[test])
                )
    return list(marked.values())

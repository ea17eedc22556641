"""Which later cells an answer can affect, judged by the names that each cell reads and changes."""

import ast
import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from holdout.notebook.cells import Cells, is_test
from holdout.notebook.imports import parse_cell

_HARMLESS = ("print", "display")


@dataclass
class _Names(ast.NodeVisitor):
    """The global names of a piece of code, visited in the order in which it runs."""

    reads: set[str] = field(default_factory=set)  # Before it has set them itself.
    sets: set[str] = field(default_factory=set)
    alters: set[str] = field(default_factory=set)  # In place, as far as its text shows.
    imports: set[str] = field(default_factory=set)
    mentions: set[str] = field(default_factory=set)  # Attributes and strings.

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self.reads |= {node.id} - self.sets
        else:
            self.sets.add(node.id)

    def visit_Assign(self, node: ast.Assign) -> None:
        self._visit(node.value, *node.targets)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._alter(node.target)
        self._visit(node.value, node.target)

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._alter(node)
        if isinstance(node, ast.Attribute):
            self.mentions.add(node.attr)
        self.generic_visit(node)

    visit_Subscript = visit_Attribute

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str) and node.value.isidentifier():
            self.mentions.add(node.value)

    def visit_Expr(self, node: ast.Expr) -> None:
        """A call whose result is dropped is there for what it changes."""
        if isinstance(call := node.value, ast.Call) and ast.unparse(call.func) not in _HARMLESS:
            self._alter(call.func, *(call.args if "shuffle" in ast.unparse(call.func) else ()))
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        if isinstance(node.func, ast.Attribute) and node.func.attr.startswith(("fit", "pop")):
            self._alter(node.func)
        self.generic_visit(node)

    def visit_alias(self, node: ast.alias) -> None:
        self.imports.add(name := node.asname or node.name.partition(".")[0])
        self.sets.add(name)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self._visit(*node.decorator_list, node.args)
        self._scope(node.body, {each.arg for each in ast.walk(node.args) if type(each) is ast.arg})
        self.sets.add(node.name)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._visit(*node.bases)
        self._scope(node.body, set())
        self.sets.add(node.name)

    def visit_ListComp(self, node: ast.expr) -> None:
        self._scope(reversed(list(ast.iter_child_nodes(node))), set())

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def _scope(self, body: Iterable[ast.AST], parameters: set[str]) -> None:
        inner = _Names(sets=parameters)
        inner._visit(*body)
        self.reads |= inner.reads - inner.sets - self.sets
        self.alters |= inner.alters - inner.sets
        self.mentions |= inner.mentions

    def _alter(self, *nodes: ast.expr) -> None:
        for node in nodes:
            while isinstance(node, ast.Attribute | ast.Subscript):
                node = node.value
            if isinstance(node, ast.Name):
                self.reads |= {node.id} - self.sets
                self.alters.add(node.id)

    def _visit(self, *nodes: ast.AST) -> None:
        for node in nodes:
            self.visit(node)


@functools.cache
def _names(source: str) -> _Names:
    names = _Names()
    names.visit(parse_cell(source))
    return names


class Reach:
    def __init__(self, solved: Cells, modules: Iterable[str]) -> None:
        """`modules` are the texts of the lab's own Python files, which may fetch names too."""
        self._cells = {n: cell for n, cell in enumerate(solved) if cell.cell_type == "code"}
        self._imported = {n for cell in self._cells.values() for n in _names(cell.source).imports}
        self._helpers = {
            node.name: node
            for module in modules
            for node in parse_cell(module).body
            if isinstance(node, ast.FunctionDef)
        }
        self._reads = {index: self._read_by(index) for index in self._cells}

    def cells_to_run(self, answers: Mapping[int, str], done: int) -> list[int]:
        """The tests that `answers` may affect, and the cells after `done` that those need."""
        tests = list(self._affected_tests(answers))
        chosen = set(tests)
        wanted: set[str] = set()
        for index in sorted(self._cells, reverse=True):
            changes = self._changes(self._cells[index].source, imports=True)
            needed = wanted & changes and not is_test(self._cells[index])
            if index > done and (index in tests or needed):
                chosen.add(index)
                wanted |= self._reads[index]
        return sorted(chosen)

    def _affected_tests(self, answers: Mapping[int, str]) -> Iterator[int]:
        changed: set[str] = set()
        for index, cell in self._cells.items():
            if index in answers:
                changed |= self._changes(cell.source) | self._changes(answers[index])
            elif is_test(cell):
                if changed & self._reads[index]:
                    yield index
            elif changed & self._reads[index]:
                changed |= self._changes(cell.source)
            else:
                changed -= _names(cell.source).sets

    def _changes(self, source: str, imports: bool = False) -> set[str]:
        """Calling a module's function, or importing it again, changes nothing."""
        names = _names(source)
        usual = set() if imports else names.imports & self._imported
        return (names.sets - usual) | (names.alters - self._imported)

    def _read_by(self, index: int) -> set[str]:
        """A test's helpers may look a name up by a string, or by a parameter that is left out."""
        names = _names(self._cells[index].source)
        if not is_test(self._cells[index]):
            return names.reads
        reads, waiting = set(names.reads), names.mentions | names.reads
        called = (self._helpers[name] for name in waiting & self._helpers.keys())
        reads |= {arg.arg for helper in called if helper.decorator_list for arg in helper.args.args}
        seen: set[str] = set()
        while waiting := waiting - seen:
            seen.add(name := waiting.pop())
            if name in self._helpers:
                inner = _names(ast.unparse(self._helpers[name]))
                waiting |= inner.mentions | (inner.reads & self._helpers.keys())
        return reads | seen

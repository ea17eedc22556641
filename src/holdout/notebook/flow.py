"""Which later cells a cell can affect, judged by the names that each reads and changes."""

import ast
from collections.abc import Iterable, Iterator, Mapping

from holdout.notebook.cells import Cells, is_test
from holdout.notebook.code import Names, read_code
from holdout.notebook.illustrations import is_illustration
from holdout.notebook.imports import parse_cell

_SETTERS = ("seed", "manual_seed", "set_seed", "seterr", "set_option", "set_config")


class Flow:
    def __init__(self, cells: Cells, modules: Iterable[str] = ()) -> None:
        """`modules` are the texts of the lab's own Python files, which may fetch names too."""
        self._cells = {
            index: cell
            for index, cell in enumerate(cells)
            if cell.cell_type == "code" and not is_illustration(cell)
        }
        self._helpers = {
            node.name: node
            for module in modules
            for node in parse_cell(module).body
            if isinstance(node, ast.FunctionDef)
        }
        self.reads: dict[int, set[str]] = {}  # Also by way of the functions that the cell calls.
        self._imported: dict[int, set[str]] = {}  # By the cells above.
        imported: set[str] = set()
        behind: dict[str, set[str]] = {}  # What a name's value reads when it is called.
        for index, cell in self._cells.items():
            code = read_code(cell.source)
            self._imported[index] = set(imported)
            imported |= code.imports
            self.reads[index] = _with_all_behind(self._read_by(index), behind)
            for names in (statement.names for statement in code.statements):
                later = names.reads_later.union(*(behind.get(name, ()) for name in names.reads))
                behind |= dict.fromkeys(names.binds, later)

    def sets(self, index: int, source: str | None = None) -> set[str]:
        """By the cell, or by other `source` in its place. To import a name again sets nothing."""
        code = read_code(self._cells[index].source if source is None else source)
        return code.sets - (code.imports & self._imported[index])

    def affected(self, sources: Mapping[int, str]) -> Iterator[int]:
        """The cells that may go otherwise if these cells do, or if they hold this other code."""
        changed: set[str] = set()
        for index, cell in self._cells.items():
            if index in sources:
                changed |= self._changes(index, cell.source) | self._changes(index, sources[index])
            elif changed & self.reads[index]:
                yield index
                changed |= set() if is_test(cell) else self._changes(index, cell.source)
            elif not is_test(cell):
                changed -= read_code(cell.source).replaces

    def cells_to_run(self, answers: Mapping[int, str], done: int) -> list[int]:
        """The tests that `answers` may affect, and the cells after `done` that those need."""
        tests = [index for index in self.affected(answers) if is_test(self._cells[index])]
        chosen = set(tests)
        wanted: set[str] = set()
        for index, cell in reversed(self._cells.items()):
            changes = self._changes(index, cell.source) | read_code(cell.source).imports
            if index > done and (index in tests or (wanted & changes and not is_test(cell))):
                chosen.add(index)
                wanted |= self.reads[index]
        return sorted(chosen)

    def _changes(self, index: int, source: str) -> set[str]:
        """A call of a module's function changes nothing, unless it sets a seed or an option."""
        code = read_code(source)
        sets_option = not code.mentions.isdisjoint(_SETTERS)
        modules = set() if sets_option else self._imported[index] | code.imports
        return self.sets(index, source) | (code.alters - modules)

    def _read_by(self, index: int) -> set[str]:
        """A test's helpers may look a name up by a string, or by a parameter that is left out."""
        code = read_code(self._cells[index].source)
        if not is_test(self._cells[index]):
            return code.reads
        reads, waiting = set(code.reads), code.mentions | code.reads
        called = (self._helpers[name] for name in waiting & self._helpers.keys())
        reads |= {arg.arg for helper in called if helper.decorator_list for arg in helper.args.args}
        seen: set[str] = set()
        while waiting := waiting - seen:
            seen.add(name := waiting.pop())
            if name in self._helpers:
                (inner := Names()).visit(self._helpers[name])
                waiting |= inner.mentions | (inner.reads_later & self._helpers.keys())
        return reads | seen


def _with_all_behind(names: set[str], behind: Mapping[str, set[str]]) -> set[str]:
    found: set[str] = set()
    while names := names - found:
        found |= names
        names = set().union(*(behind.get(name, ()) for name in names))
    return found

"""What a notebook's cells import."""

import ast
import contextlib
import re
import threading
from collections.abc import Iterator

from nbformat import NotebookNode

from holdout.notebook.cells import grade_id, is_test

_PARSING = threading.RLock()  # Python 3.11's parser shares its count of depth between threads.
_SETS_AN_OPTION = re.compile(
    r"(\w+\.)?(getcontext\(\)\.\w+ =|options\.[\w.]+ ="
    r"|(setcontext|seterr|set_printoptions|set_option|set_config)\()"
)
_HAVE_OPTIONS = re.compile(r"(import|from) (decimal|numpy|pandas|sklearn)\b")


def imported_modules(source: str) -> list[str]:
    names = []
    for node in ast.walk(parse_cell(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            # What is imported from a package may itself be a module.
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names


def imports_of_tests(notebook: NotebookNode) -> dict[str, str]:
    """What later cells may count on from each test, by its id: imports, functions and constants."""
    tests = filter(is_test, notebook.cells)
    return {grade_id(cell): "\n".join(map(ast.unparse, _lasting(cell.source))) for cell in tests}


def settings_before_tests(solution: NotebookNode) -> dict[str, tuple[str, ...]]:
    """By each test's id, the lines since the last test that set an option, with their imports."""
    found: dict[str, tuple[str, ...]] = {}
    imports: dict[str, str] = {}
    settings: list[str] = []
    for cell in solution.cells:
        if is_test(cell):
            found[grade_id(cell)], settings = tuple(settings), []
        elif cell.cell_type == "code":
            for statement in parse_cell(cell.source).body:
                line = ast.unparse(statement)
                if isinstance(statement, ast.Import | ast.ImportFrom) and _HAVE_OPTIONS.match(line):
                    imports |= {each.asname or each.name: line for each in statement.names}
                elif _SETS_AN_OPTION.match(line):
                    needed = (imports.get(word, "") for word in ["*", *re.findall(r"\w+", line)])
                    settings.append("\n".join([*filter(None, needed), line]))
    return found


def _lasting(source: str) -> Iterator[ast.stmt]:
    used: set[str] = set()  # To define one of these would replace the answer before it is tested.
    for statement in parse_cell(source).body:
        match statement:
            case ast.Import() | ast.ImportFrom():
                yield statement
            case ast.FunctionDef(name=name, decorator_list=[]) if name not in used:
                yield statement
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name not in used:
                with contextlib.suppress(ValueError, TypeError):
                    ast.literal_eval(value)
                    yield statement
        used |= {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def parse_python(source: str) -> ast.Module:
    with _PARSING:
        return ast.parse(source)


def parse_cell(source: str) -> ast.Module:
    """Empty for what is not Python."""
    with contextlib.suppress(SyntaxError):
        return parse_python(source)
    from IPython.core.inputtransformer2 import TransformerManager  # Slow, and only for magics.

    with contextlib.suppress(SyntaxError):
        return parse_python(TransformerManager().transform_cell(source))
    return ast.Module([], [])

"""Which names a cell's Python reads and sets, found without running it."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from holdout.notebook.imports import parse_python

MAX_PARSED = 100_000  # Characters. A longer cell is data, and is left as it is.
_MAGIC = re.compile(r"^([ \t]*(?:\w+ *= *)?)(?:%%?[A-Za-z]|![^=\n]).*", re.MULTILINE)
_WORD = re.compile(r"[^\W\d]\w*")
# For text that does not parse.
_SETTING = re.compile(
    r"^(?:%\w+ +)?(?:(?:def|class) +(\w+)|(?:from [\w.]+ )?import (.+)|([\w, ()]{1,200})=(?!=))",
    re.M,
)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*_FUNCTIONS, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass
class Names:
    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)
    reads_later: set[str] = field(default_factory=set)  # When one of its functions is called.
    alters: set[str] = field(default_factory=set)  # In place, as far as the text shows.
    mentions: set[str] = field(default_factory=set)  # Attributes and strings.

    def visit(self, node: ast.AST) -> None:
        self.alters.update(_altered(node))
        match node:
            case ast.Name(id=name, ctx=context):
                (self.binds if isinstance(context, ast.Store) else self.reads).add(name)
            case ast.AugAssign(target=ast.Name(id=name)):
                self.reads.add(name)
            case ast.alias(name=name, asname=alias):
                self.binds.add(alias or name.partition(".")[0])
            case ast.arg(arg=name):
                self.binds.add(name)
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)) if name.isidentifier():
                self.mentions.add(name)
            case _ if isinstance(node, _DEFINITIONS):
                self.binds.add(node.name)
        inner = Names() if isinstance(node, _SCOPES) else self
        for child in ast.iter_child_nodes(node):
            inner.visit(child)
        if inner is not self:
            reads = self.reads_later if isinstance(node, _FUNCTIONS) else self.reads
            reads |= inner.reads - inner.binds
            self.reads_later |= inner.reads_later - inner.binds
            self.alters |= inner.alters - inner.binds
            self.mentions |= inner.mentions


def _altered(node: ast.AST) -> Iterator[str]:
    """A call whose result is dropped is there for what it changes."""
    targets: list[ast.expr] = []
    match node:
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            targets = [node]
        case ast.Expr(value=ast.Call(func=ast.Name(id="print" | "display"))):
            pass
        case ast.Expr(
            value=ast.Call(func=ast.Attribute(attr="shuffle") | ast.Name(id="shuffle")) as call
        ):
            targets = [call.func, *call.args]
        case ast.Expr(value=ast.Call(func=function)):
            targets = [function]
        case ast.Call(func=ast.Attribute(attr=method)) if method.startswith(("fit", "pop")):
            targets = [node.func]
    for target in targets:
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id


@dataclass(frozen=True)
class Statement:
    """A top-level statement."""

    text: str  # With the comments above it.
    node: ast.stmt
    names: Names

    @cached_property
    def shape(self) -> str:
        """The same for two statements that differ only in layout and comments."""
        return ast.dump(self.node)

    @property
    def is_placeholder(self) -> bool:
        """`x = ...`, `pass`, a bare `raise`, or a function with nothing else in it."""
        return _is_placeholder(self.node)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, _DEFINITIONS)


@dataclass
class Code:
    parses: bool
    statements: list[Statement] = field(default_factory=list)
    defines: set[str] = field(default_factory=set)
    blanks: set[str] = field(default_factory=set)  # Left holding a placeholder.
    needs: set[str] = field(default_factory=set)
    needs_later: set[str] = field(default_factory=set)
    # Where they are unsure, as of a branch or of text that does not parse, these two hold more.
    reads: set[str] = field(default_factory=set)
    sets: set[str] = field(default_factory=set)
    replaces: set[str] = field(default_factory=set)  # Whichever branch it takes.
    imports: set[str] = field(default_factory=set)
    alters: set[str] = field(default_factory=set)
    mentions: set[str] = field(default_factory=set)

    @property
    def is_blank(self) -> bool:
        """Whether it holds nothing but placeholders and comments."""
        return self.parses and all(each.is_placeholder for each in self.statements)

    def adds_to(self, stub: "Code") -> bool:
        """Whether it holds more than the stub's statements, placeholders and imports."""
        given = {statement.shape for statement in stub.statements}
        return not self.parses or any(
            not each.is_placeholder and not each.is_import and each.shape not in given
            for each in self.statements
        )

    def add(self, statement: Statement) -> None:
        names = statement.names
        self.statements.append(statement)
        own = set() if isinstance(statement.node, ast.Assign | ast.AugAssign) else names.binds
        self.needs |= names.reads - own - self.defines - self.blanks
        self.needs_later |= names.reads_later
        blank = statement.is_placeholder
        (self.blanks if blank else self.defines).update(names.binds)
        (self.defines if blank else self.blanks).difference_update(names.binds)
        node = statement.node
        counters = _WORD.findall(ast.unparse(node.target)) if isinstance(node, ast.For) else []
        if statement.is_definition:
            self.replaces |= names.binds
        self.reads |= (names.reads | names.reads_later).difference(self.replaces, counters)
        if statement.is_import or isinstance(node, ast.Assign):
            self.replaces |= names.binds
        self.sets |= names.binds
        self.imports |= names.binds if statement.is_import else set()
        self.alters |= names.alters
        self.mentions |= names.mentions


@lru_cache(maxsize=512)  # The master's cells come back with every student.
def read_code(text: str) -> Code:
    code = _read_code(text)
    if not code.parses or "magic" in code.reads:
        code.reads = words(text)
        code.sets |= words(" ".join(" ".join(parts) for parts in _SETTING.findall(text)))
    return code


def words(text: str) -> set[str]:
    """All that could be names."""
    return set(_WORD.findall(text))


def _read_code(text: str) -> Code:
    if len(text) > MAX_PARSED:
        return Code(parses=False)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    tree = _parse(text)
    if tree is None and _MAGIC.search(text):
        tree = _parse(_MAGIC.sub(r"\1magic()", text))
    if tree is None:
        return Code(parses=False)
    code, lines, start = Code(parses=True), text.split("\n"), 0
    for node in tree.body:
        names, end = Names(), node.end_lineno or node.lineno
        try:
            names.visit(node)
            # After a semicolon the line has already gone to the statement before.
            code.add(Statement("\n".join(lines[start:end]), node, names))
        except RecursionError:
            return Code(parses=False)
        start = end
    return code


def text_of(statements: list[Statement]) -> str:
    return "\n".join(statement.text for statement in statements).strip("\n")


def _parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_python(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _is_placeholder(node: ast.AST | None) -> bool:
    match node:
        case ast.Pass() | ast.Raise() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Constant(value=value):
            return value is None or value is ...
        case ast.Assign(value=inner) | ast.Return(value=inner):
            return _is_placeholder(inner)
        case ast.Tuple(elts=parts) | ast.FunctionDef(body=parts):
            return bool(parts) and all(map(_is_placeholder, parts))
    return False

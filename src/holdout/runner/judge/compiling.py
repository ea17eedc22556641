"""Compiles a test so that `type` and `is` see through the judge's stand-ins."""

import ast
from types import CodeType
from typing import NamedTuple

from holdout.runner.judge import gaps
from holdout.runner.judge.remote import same, type_of
from holdout.runner.kernel.shell import NotebookShell

HELPERS = {"__type_of__": type_of, "__same__": same}  # For the judge's built-ins.


class Compiled(NamedTuple):
    visible: CodeType  # The statements above the hidden tests.
    hidden: CodeType
    last: CodeType | None  # An expression, whose value may be partial credit.
    visible_lines: int


class SeeThrough(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        match self.generic_visit(node):
            case ast.Call(ast.Name("type"), [value], []) if not isinstance(value, ast.Starred):
                return _call("__type_of__", node, value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match self.generic_visit(node):
            case ast.Attribute(value, "__class__", ast.Load()):
                return _call("__type_of__", node, value)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match self.generic_visit(node):
            case ast.Compare(_, _, [ast.Constant()]):
                pass
            case ast.Compare(left, [ast.Is()], [right]):
                return _call("__same__", node, left, right)
            case ast.Compare(left, [ast.IsNot()], [right]):
                call = _call("__same__", node, left, right)
                return ast.copy_location(ast.UnaryOp(ast.Not(), call), node)
        return node


def compile_test(source: str, file: str, visible_lines: int = 0) -> Compiled:
    try:
        module = ast.parse(source, file)
    except SyntaxError:
        python = NotebookShell.instance().transform_cell(source)
        module, lines = ast.parse(python, file), len(source.splitlines())
        if visible_lines < lines != len(python.splitlines()):
            visible_lines = 0  # A magic has moved the lines, so any of them may be hidden.
    if "await" in source and any(isinstance(node, ast.Await) for node in ast.walk(module)):
        gaps.note("The test awaits, which the judge cannot do.")
    if "type" in source or "__class__" in source or " is " in source:
        SeeThrough().visit(module)
    statements, last = module.body, None
    match statements:
        case [*before, ast.Expr(value)] if not source.rstrip().endswith(";"):
            statements, last = before, compile(ast.Expression(value), file, "eval")
    count = sum((each.end_lineno or 0) <= visible_lines for each in statements)
    parts = (ast.Module(part, []) for part in (statements[:count], statements[count:]))
    visible, hidden = (compile(part, file, "exec") for part in parts)
    return Compiled(visible, hidden, last, visible_lines)


def _call(helper: str, place: ast.expr, *arguments: ast.expr) -> ast.expr:
    name = ast.copy_location(ast.Name(helper, ast.Load()), place)
    return ast.copy_location(ast.Call(name, list(arguments), []), place)

"""What a test has said to its student, without any value that would give the test away."""

import ast
import re
from collections.abc import Iterator

from holdout.notebook.imports import parse_cell

_SPEAKS = re.compile(r"print|write|display|Markdown|fail|warn|Error$|Exception$")
_FOR_THE_STUDENT = re.compile(r"hint|msg|message|feedback|advice|comment|remark", re.IGNORECASE)
_FIELD = re.compile(r"\{[^{}]*\}|%[-+\d.]*[sdrfg]|\n")
_TOKEN = re.compile(r"\d+(?:\.\d+)?|\w+")
_LEFT_OUT = "…"
_MOST_LINES, _LONGEST_LINE, _SEARCHED = 10, 500, 20_000


def harmless(said: str, test: str, public: str) -> str:
    """Only the words that the test's author typed for the student are kept.

    All that it computed is left out, and so is a constant of its checks that is not `public`.
    """
    tree = parse_cell(test)
    messages = {node for each in ast.walk(tree) for node in _messages(each)}
    pieces = {piece.strip() for node in messages for piece in _FIELD.split(str(node.value))}
    if not (typed := sorted((each for each in pieces if _TOKEN.search(each)), key=len)):
        return ""
    constants = (each for each in ast.walk(tree) if isinstance(each, ast.Constant))
    values = {str(each.value).strip() for each in constants if each not in messages}
    known = {*_TOKEN.findall(public), "None", "True", "False"}
    secrets = [each for each in values if not known.issuperset(_TOKEN.findall(each))]
    secret = _any_of(sorted(secrets, key=len))
    lines = []
    for line in said[:_SEARCHED].splitlines():
        if len(parts := _any_of(typed).split(line)) > 1:
            parts[::2] = (
                re.sub(r"(?s)[^\s.,:;!?].*(?<![\s.,:;!?])", _LEFT_OUT, p) for p in parts[::2]
            )
            lines.append(secret.sub(_LEFT_OUT, "".join(parts)).strip()[:_LONGEST_LINE])
    return "\n".join(list(dict.fromkeys(lines))[:_MOST_LINES])


def _any_of(texts: list[str]) -> re.Pattern[str]:
    """As whole words, and the last of them first."""
    whole = (
        r"(?<!\w)" * text[0].isalnum() + re.escape(text) + r"(?!\w)" * text[-1].isalnum()
        for text in reversed(texts)
    )
    return re.compile(f"({'|'.join(whole) or '(?!)'})")


def _messages(node: ast.AST) -> Iterator[ast.Constant]:
    said: list[ast.expr | None] = []
    match node:
        case ast.Assert(msg=message):
            said = [message]
        case ast.keyword(arg=str(name), value=value) if _FOR_THE_STUDENT.search(name):
            said = [value]
        case ast.Assign([target], value) | ast.AugAssign(target, _, value):
            said = [value] if _FOR_THE_STUDENT.search(ast.unparse(target)) else []
        case ast.Call(func=function, args=[*arguments]):
            name = ast.unparse(function)
            if _SPEAKS.search(name) or _FOR_THE_STUDENT.search(name):
                said = [*arguments]
            elif "assert" in name:  # As in `assertEqual(a, b, "message")`.
                said = [*arguments[1 if re.search("(?i)true|false", name) else 2 :]]
    for each in said:
        yield from _typed(each)


def _typed(node: ast.expr | None) -> Iterator[ast.Constant]:
    match node:
        case ast.Constant(value=str()):
            yield node
        case ast.JoinedStr(parts) | ast.List(parts):
            yield from (each for part in parts for each in _typed(part))
        case ast.BinOp(one, ast.Add(), other) | ast.IfExp(_, one, other):
            yield from (*_typed(one), *_typed(other))
        case ast.BinOp(text, ast.Mod()) | ast.Call(ast.Attribute(text, "format")):
            yield from _typed(text)

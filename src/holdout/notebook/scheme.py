"""Reads the criteria in a mark scheme: the sentences, clauses and list items that give points."""

import re
from collections.abc import Collection
from typing import NamedTuple

_WORDS = {"half a": 0.5, "half": 0.5, "½": 0.5, "one": 1, "two": 2, "three": 3, "four": 4}
_AMOUNT = rf"\d*[.,]?\d+|{'|'.join(_WORDS)}"
_NUMBER = rf"(?P<sign>[-−+]|(?:deduct|subtract|take off|minus) )?(?P<number>{_AMOUNT})"
_UNIT = r"(?: ?(?:more |further )?(?:points?|pts?|marks?)\b)"
_FOR = r"(?P<off> off)?(?: for| ?[:=]| [-–—]|(?= (?:if|when) ))"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:give |award )?{_NUMBER}{_UNIT}?{_FOR} (?P<text>.+)",  # 1 point for the median
        rf"[(\[]{_NUMBER}{_UNIT}?[)\]]:? (?P<text>.+)",  # (1) The median
        rf"(?P<text>.+?) [(\[]{_NUMBER}{_UNIT}?[)\]]",  # The median (1 point)
        rf"(?P<text>.+?)(?::| [-–—]) {_NUMBER}{_UNIT}?",  # The median: 1
        rf"{_NUMBER}{_UNIT},? (?P<text>.+)",  # 1 point, the median
    )
]
_NEW_LINE = re.compile(rf"^ *(?:[-*+]|\d+[.)]) +|^(?=[-−+]?\d[\d.,]*{_UNIT}?:)", re.MULTILINE)
_NEW_SENTENCE = r"(?<!e\.g)(?<!i\.e)(?<!vs)\. (?=(?-i:[^a-z]))|(?<=\.[”\"]) "
_NEW_CLAUSE = rf"(?:[,;](?: and| plus)?| and) (?=[-−+]?(?:{_AMOUNT}){_UNIT}? for )"
_BREAK = re.compile(f"{_NEW_SENTENCE}|{_NEW_CLAUSE}", re.IGNORECASE)
_MISSING_LABEL = re.compile(r"[*_]?if\s+missing[*_]?:[*_]?\s+", re.IGNORECASE)
_IF_MISSING = re.compile(r"If missing: (.+)")
_AFTER_QUESTION = re.compile(r"(?:(?<=[?!])|(?<=[?!][”\"])|(?<=\.\))) (?=[^a-z])")


class Criterion(NamedTuple):
    text: str
    points: float
    deducts: bool
    if_missing: str = ""  # For a student who loses these points.


def criteria(scheme: str) -> list[Criterion]:
    """A sentence that gives no points is advice to the marker, and is left out."""
    found: list[Criterion] = []
    for piece in _pieces(scheme):
        if criterion := _criterion(piece):
            found.append(criterion)
        elif found and (sentence := _IF_MISSING.fullmatch(piece)):
            stop = "" if re.search(r"[.?!][”\"]?$", sentence[1]) else "."
            found[-1] = found[-1]._replace(if_missing=sentence[1] + stop)
    return found


def without_criteria(scheme: str, texts: Collection[str]) -> str:
    """The rest of the scheme, in Markdown."""
    pieces, rest, omitted = _pieces(scheme), [], False
    for piece in pieces:
        if criterion := _criterion(piece):
            omitted = criterion.text in texts
        if not (omitted and (criterion or _IF_MISSING.match(piece))):
            rest.append(piece)
    return scheme if rest == pieces else "\n".join(f"- {piece}" for piece in rest if piece)


def _pieces(scheme: str) -> list[str]:
    text = _MISSING_LABEL.sub("\n\nIf missing: ", _NEW_LINE.sub("\n\n", scheme.replace("**", "")))
    paragraphs = (" ".join(block.split()) for block in re.split(r"\n\s*\n", text))
    pieces = []
    for piece in (piece for each in paragraphs for piece in _BREAK.split(each)):
        # What follows a question to the student is for the staff again.
        pieces += _AFTER_QUESTION.split(piece, 1) if _IF_MISSING.match(piece) else [piece]
    return [piece.rstrip(".;, ") for piece in pieces]


def _criterion(piece: str) -> Criterion | None:
    match = next(filter(None, (form.fullmatch(piece) for form in _FORMS)), None)
    if match is None or _IF_MISSING.match(piece):
        return None
    if match["text"].lower() in ("total", "in total", "in all", "maximum"):
        return None
    number, text = match["number"].lower(), match["text"]
    points = _WORDS.get(number) or float(number.replace(",", "."))
    deducts = match["sign"] not in (None, "+") or bool(match.groupdict().get("off"))
    return Criterion(text[0].upper() + text[1:], float(points), deducts)

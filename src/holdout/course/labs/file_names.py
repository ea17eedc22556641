"""What a file's name tells of who it is for, where its content tells nothing."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

_ANSWERS = re.compile(
    r"(?<!re)(?<!dis)solution|answer(?!ing|.?sheet)|mark(ing)?.?scheme|rubric", re.IGNORECASE
)
# These two count only beside a notebook's name: `key_ideas.pdf` is no key.
_FOR_STAFF = re.compile(r"(?<![a-z])(soln?s?|solved|key|teacher|instructor|staff)(?![a-z])")
_FOR_STUDENTS = re.compile(
    "instruction|handout|assignment|task|question|problem|exercise|description|brief|spec|guide"
    "|slide|lecture|notes|reading|background|theory|intro|appendix|data|fig|diagram|template"
    "|sheet|hint|tutorial|manual|reference|paper|readme|overview|setup|student"
)
_DOCUMENTS = (".pdf", ".html", ".htm", ".md", ".tex", ".doc", ".docx", ".odt", ".rtf", ".pptx")
_CODE = (".ipynb", ".py", ".r", ".rmd", ".qmd", ".jl", ".m", ".sql")


def is_named_as_answers(name: str, notebooks: Iterable[str]) -> bool:
    return bool(_ANSWERS.search(name) or _FOR_STAFF.search(addition(name, notebooks) or ""))


def is_for_reading(name: str) -> bool:
    """Not data, which code may well open without spelling its name."""
    return name.lower().endswith((*_DOCUMENTS, *_CODE)) or (
        name.lower().endswith(".txt") and "/" not in name
    )


def may_be_a_print(name: str, notebooks: Iterable[str]) -> bool:
    """A PDF with a notebook's name, unless the rest of its name says what else it is."""
    added = addition(name, notebooks)
    return name.lower().endswith(".pdf") and added is not None and not _FOR_STUDENTS.search(added)


def addition(name: str, stems: Iterable[str]) -> str | None:
    """What follows one of these at the start of the file's name, if it is named after one."""
    starts = "|".join([*map(re.escape, sorted(stems, key=len, reverse=True)), "(?!)"])
    found = re.match(rf"[.#]?(?:{starts})(?![^\W_])(.*)", PurePosixPath(name).name, re.IGNORECASE)
    return found[1].lower() if found else None

"""What the pages need from a source notebook: its questions, model answers and pictures."""

import base64
import functools
import hashlib
import mimetypes
import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from nbformat import NotebookNode
from nbformat.v4 import new_notebook
from nbgrader import utils
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions

from holdout.course import Course
from holdout.engine import scoring
from holdout.pages.markup import Images
from holdout.pages.notebooks import grade_id, read_notebook
from holdout.record import notes

_HEADING = re.compile(r"^#+ +(.+)", re.MULTILINE)
_MARK_SCHEME = re.compile(r"[*_#]* *\b(?:mark(?:ing)?[ -]scheme|rubric)\b", re.IGNORECASE)
_LABEL = re.compile(r"\A[*_# ]*(?:model answer|mark(?:ing)? scheme)[.:]?[*_]*[.:]?\s", re.I)
_PICTURE = re.compile(r"""(?:\]\(|src=")([^\s()"]+\.(?:png|jpe?g|gif|svg|webp))""")


@dataclass(frozen=True)
class Question:
    """A graded cell: a test, or something that a TA marks."""

    id: str
    title: str
    is_test: bool
    answer_id: str | None = None  # The cell that the student fills in, which holds the comment.
    checks: str = ""
    task: str = ""
    model_answer: str = ""
    mark_scheme: str = ""


class Master:
    """A source notebook. Without its file, questions are known by their ids alone."""

    def __init__(self, course: Course, lab: str, name: str) -> None:
        path = course.folder("source", lab) / f"{name}.ipynb"
        notebook = read_notebook(path) if path.exists() else new_notebook()
        self._tests = ClearHiddenTests(config=course.config, enforce_metadata=False)
        self._schemes = ClearMarkScheme(
            config=course.config, enforce_metadata=False, check_attachment_leakage=False
        )
        self._solutions = ClearSolutions(config=course.config)
        self.released = functools.lru_cache(1024)(self._released)

        self.cells = notebook.cells
        self.language = notebook.metadata.get("kernelspec", {}).get("language", "python")
        self.blank = self._solutions.text_stub
        texts = [self.released(cell.source) for cell in self.cells if _is_prose(cell)]
        self.sources = {self.released(cell.source) for cell in self.cells}
        self.title = next(iter(_HEADING.findall("\n".join(texts[:1]))), name)
        self.images = _pictures(path.parent, "\n".join(texts))
        self.digest = hashlib.sha256(ascii((self.cells, self.images)).encode()).hexdigest()
        self.questions = {
            question.id: question
            for index, cell in enumerate(self.cells)
            if utils.is_grade(cell) or utils.is_task(cell)
            for question in [self._question(cell, self.cells[:index])]
        }
        self.hidden_lines = {
            line.strip() for cell in self.cells for line in self._withheld(cell.source)
        }

    def _released(self, source: str) -> str:
        """`source` without hidden tests and mark schemes, which autograding puts back."""
        for step, marker in [
            (self._tests, self._tests.begin_test_delimeter),
            (self._schemes, self._schemes.begin_mark_scheme_delimeter),
        ]:
            if marker in source:
                try:
                    cell = NotebookNode(source=source, metadata=NotebookNode())
                    source = step.preprocess_cell(cell, {}, 0)[0].source
                except RuntimeError:  # The markers do not pair up.
                    source = source.partition(marker)[0]
        return source

    def is_hidden(self, source: str, line_number: int) -> bool:
        """Whether a line of a test cell lies in its hidden tests."""
        above = "\n".join(source.split("\n")[:line_number])
        return above.rfind(self._tests.begin_test_delimeter) > above.rfind(
            self._tests.end_test_delimeter
        )

    def _withheld(self, source: str) -> list[str]:
        shown = set(self.released(source).split("\n"))
        return [line for line in source.split("\n") if line not in shown]

    def _without_markers(self, lines: list[str]) -> str:
        markers = (
            self._solutions.begin_solution_delimeter,
            self._solutions.end_solution_delimeter,
            self._schemes.begin_mark_scheme_delimeter,
            self._schemes.end_mark_scheme_delimeter,
        )
        kept = [line for line in lines if not any(marker in line for marker in markers)]
        return dedent("\n".join(kept)).strip()

    def _question(self, cell: NotebookNode, above: list[NotebookNode]) -> Question:
        name = cell.metadata.nbgrader.grade_id
        is_test = scoring.is_test(cell)
        answer: NotebookNode | None = cell
        if is_test:
            filled_in = [each for each in above if utils.is_solution(each)]
            answer = next(
                reversed([c for c in filled_in if c.cell_type == "code"] or filled_in), None
            )
        texts = [self.released(each.source) for each in [*above, cell] if _is_prose(each)]
        headings = _HEADING.findall("\n".join(texts))

        model, scheme = "", self._without_markers([] if is_test else self._withheld(cell.source))
        if answer is not None and utils.is_solution(answer):
            model = self._without_markers(self.released(answer.source).split("\n"))
            if (split := _MARK_SCHEME.search(model)) and (answer is cell):
                model, scheme = model[: split.start()], f"{model[split.start() :]}\n\n{scheme}"
        return Question(
            id=name,
            title=notes(cell).get("title") or ": ".join([*headings[-1:], _in_words(name)]),
            is_test=is_test,
            answer_id=None if answer is None else grade_id(answer),
            checks=notes(cell).get("checks", ""),
            task=texts[-1] if texts else "",
            model_answer=_LABEL.sub("", model).strip(),
            mark_scheme=_LABEL.sub("", scheme.strip()).strip(),
        )

    def question(self, name: str, *, is_test: bool) -> Question:
        """`is_test` counts for a cell that the source lacks, such as one from a header notebook."""
        unknown = Question(name, _in_words(name), is_test, None if is_test else name)
        return self.questions.get(name, unknown)


def _is_prose(cell: NotebookNode) -> bool:
    return cell.cell_type == "markdown" and not utils.is_solution(cell)


def _in_words(name: str) -> str:
    return re.sub(r"[-_]+", " ", name).capitalize()


def _pictures(folder: Path, text: str) -> Images:
    found = []
    for address in sorted(set(_PICTURE.findall(text))):
        if (path := folder / address).is_file():
            data = base64.b64encode(path.read_bytes()).decode()
            found.append((address, f"data:{mimetypes.guess_type(address)[0]};base64,{data}"))
    return tuple(found)

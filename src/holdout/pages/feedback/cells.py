"""A graded notebook's cells, as much of each as its student may see."""

import base64
import re
from dataclasses import dataclass

from markupsafe import Markup
from nbconvert.filters.ansi import strip_ansi
from nbformat import NotebookNode
from nbgrader import utils

from holdout.grading.scoring.tracebacks import raised_in
from holdout.notebook.cells import as_typed, grade_id
from holdout.notebook.record import Raised, notes
from holdout.pages.feedback.lines import LineComments
from holdout.pages.feedback.work import MarkedWork
from holdout.pages.markup import LONGEST_TEXT, cleaned, highlighted, prose
from holdout.pages.pictures import Images

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
_LONGEST_TABLE = 200_000
REACH = 12  # How many cells above an answer may still belong to it.


@dataclass(frozen=True)
class Output:
    """Exactly one field is set."""

    text: str | None = None
    html: Markup | None = None
    picture: str | None = None
    raised: Raised | None = None


@dataclass(frozen=True)
class ShownCell:
    index: int
    id: str
    is_code: bool
    is_answer: bool
    body: Markup
    outputs: list[Output]
    saved_output: bool  # It was not run, and these are the outputs that the student saved.
    line_comments: dict[int, list[str]]  # By the line's number.


class ShownCells:
    def __init__(self, work: MarkedWork) -> None:
        self._cells, self._source, self._folder = work.notebook.cells, work.source, work.folder
        self._tests = {each.cell for each in work.exercises if each.question.is_test}
        self._lines = LineComments()
        # By answer or test, what a marker wrote that stands at no line.
        self.comments = {name: self._pin(work, name, text) for name, text in work.comments.items()}

    def _pin(self, work: MarkedWork, name: str, comment: str) -> str:
        own = work.places.get(self._source.question(name, is_test=False).answer_id)
        if own is None or "Line " not in comment:
            return comment
        code = {
            index: self._source.regions.released(as_typed(self._cells[index]))
            for index in sorted(range(len(self._cells)), key=lambda index: abs(index - own))
            if abs(index - own) <= REACH and index not in self._tests
            if self._cells[index].cell_type != "markdown"
        }
        return self._lines.take_from(comment, code, own)

    def __getitem__(self, index: int) -> ShownCell:
        cell, source = self._cells[index], self._source
        text, outputs = source.regions.released(as_typed(cell)), []
        if is_code := cell.cell_type != "markdown":
            body = highlighted(text, source.language if cell.cell_type == "code" else "text")
        else:
            given = text in source.given_texts
            body = prose(text, _attachments(cell), keep_html=given, folder=self._folder)
        # What a test printed or raised may quote its hidden part. Its verdict is shown instead.
        if index not in self._tests and text == cell.source:
            outputs = [self._output(output) for output in _joined(cell.get("outputs", []))]
        is_answer, saved_output = utils.is_solution(cell), "saved_output" in notes(cell)
        said = {line: texts for (at, line), texts in self._lines.at.items() if at == index}
        return ShownCell(
            index, grade_id(cell), is_code, is_answer, body, outputs, saved_output, said
        )

    def _is_secret(self, hidden_line: str) -> bool:
        released = self._source.regions.released
        return not any(hidden_line in released(cell.source) for cell in self._cells)

    def _output(self, output: NotebookNode) -> Output:
        data = output.get("data", {})
        for kind in _PICTURES:
            if kind in data:
                return Output(picture=_data_url(kind, data[kind]))
        # Without the judge, hidden tests run among the student's cells, so a later warning or
        # `print(In)` can quote them.
        printed = "\n".join(map(str, [output.get("text"), output.get("evalue"), *data.values()]))
        if any(self._is_secret(line) for line in self._source.hidden_lines if line in printed):
            return Output(text="[Left out: this output quotes a hidden test.]")
        if output.output_type == "error":
            return Output(raised=raised_in(output, self._cells, self._source.regions))
        html = data.get("text/html", "")
        # Diagrams that fold, such as scikit-learn's, make no sense without their own styles.
        if 0 < len(html) <= _LONGEST_TABLE and not re.search("<(input|label|script)", html):
            return Output(html=cleaned(html))
        if text := data.get("text/markdown") or data.get("text/latex"):
            return Output(html=prose(text))
        text = output.get("text") or data.get("text/plain") or html
        return Output(text=_shortened(strip_ansi(text)))


def _joined(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """One output for each run of printed text."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if joined and output.output_type == joined[-1].output_type == "stream":
            output = NotebookNode(output, text=joined.pop().text + output.text)
        joined.append(output)
    return joined


def _shortened(text: str) -> str:
    # A progress bar redraws its line after each carriage return.
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.rstrip().split("\n"))
    head = "\n".join(text[:LONGEST_TEXT].split("\n")[:200])
    left_out = len(text) - len(head)
    return f"{head}\n[{left_out:,} more characters are left out.]" if left_out else text


def _data_url(kind: str, data: str) -> str:
    # Inside an <img>, an SVG can run no script and load nothing.
    if kind == "image/svg+xml" and data.lstrip().startswith("<"):
        data = base64.b64encode(data.encode(errors="replace")).decode()
    return f"data:{kind};base64,{''.join(data.split())}"


def _attachments(cell: NotebookNode) -> Images:
    return {
        f"attachment:{name}": _data_url(kind, bundle[kind])
        for name, bundle in cell.get("attachments", {}).items()
        for kind in _PICTURES
        if kind in bundle
    }

"""What the pages need from a source notebook: its questions, model answers and secrets."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_notebook
from nbgrader import utils

from holdout.files import digest
from holdout.notebook.cells import Cells, answers_of, grade_id, is_for_staff, is_question, is_test
from holdout.notebook.reading import read_notebook
from holdout.notebook.record import notes
from holdout.notebook.regions import Regions

_HEADING = re.compile(r"^#+ +(.+)", re.MULTILINE)
_SHORTEST_SECRET = 12  # A shorter line of a hidden test, such as `else:`, gives nothing away.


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
    labelled: tuple[str, ...] = ()  # The tests whose reasons share that comment, a part each.


class SourceNotebook:
    """Without its file, questions are known by their ids alone."""

    def __init__(self, path: Path, regions: Regions) -> None:
        notebook = read_notebook(path) if path.exists() else new_notebook()
        self.folder, self.regions = path.parent, regions
        self.cells = [cell for cell in notebook.cells if not is_for_staff(cell)]
        self.language = notebook.metadata.get("kernelspec", {}).get("language", "python")
        self.given_texts = {regions.released(cell.source) for cell in self.cells}
        heading = _HEADING.search("".join(self._texts(self.cells)[:1]))
        self.title = heading[1] if heading else path.stem
        self.digest = digest({"": ascii(self.cells).encode()})
        questions = [
            self._question(index) for index, cell in enumerate(self.cells) if is_question(cell)
        ]
        self.questions = {
            each.id: replace(each, labelled=_labelled(each.answer_id, questions))
            for each in questions
        }
        hidden = (block for cell in self.cells for block in regions.hidden.split(cell.source)[1])
        lines = {line.strip() for block in hidden for line in block.split("\n")}
        self.hidden_lines = [line for line in lines if len(line) >= _SHORTEST_SECRET]

    def _texts(self, cells: Cells) -> list[str]:
        """Of the Markdown among them that students are given."""
        given = (c for c in cells if c.cell_type == "markdown" and not utils.is_solution(c))
        return [self.regions.released(cell.source) for cell in given]

    def _question(self, index: int) -> Question:
        cell, above = self.cells[index], self.cells[:index]
        answer: NotebookNode | None = cell
        model = scheme = ""
        if is_test(cell):
            answers = [self.cells[each] for each in answers_of(self.cells, index)]
            # Its comment needs an answer cell to stand on, if only a written one.
            answer = next(reversed(answers or list(filter(utils.is_solution, above))), None)
            model = self.regions.model_and_scheme(answers[-1].source)[0] if answers else ""
        else:
            model, scheme = self.regions.model_and_scheme(cell.source)
        texts = self._texts([*above, cell])
        headings = _HEADING.findall("\n".join(texts))
        return Question(
            id=grade_id(cell),
            title=notes(cell).get("title")
            or ": ".join([*headings[-1:], _in_words(grade_id(cell))]),
            is_test=is_test(cell),
            answer_id=None if answer is None else grade_id(answer),
            checks=notes(cell).get("checks", ""),
            task=texts[-1] if texts else "",
            model_answer="" if utils.is_task(cell) else model,
            mark_scheme=scheme,
        )

    def question(self, name: str, *, is_test: bool) -> Question:
        """`is_test` counts for a cell that the source lacks, such as one from a header notebook."""
        unknown = Question(name, _in_words(name), is_test, None if is_test else name)
        return self.questions.get(name, unknown)


def _labelled(answer: str | None, questions: list[Question]) -> tuple[str, ...]:
    sharing = [question for question in questions if question.answer_id == answer]
    return tuple(each.id for each in sharing if each.is_test) if len(sharing) > 1 else ()


def _in_words(name: str) -> str:
    return re.sub(r"[-_]+", " ", name).capitalize()

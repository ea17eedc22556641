"""A lab's questions, each as its source words it and as the gradebook keeps it."""

from dataclasses import dataclass

from holdout.course.marking.book import MarkBook
from holdout.course.marking.questions import GradedCell
from holdout.course.marking.rubric import Item, Rubric
from holdout.course.stored_cells import NotebookRows
from holdout.files import digest
from holdout.notebook.scheme import criteria
from holdout.pages.feedback.page import LabPages
from holdout.pages.source import Question, SourceNotebook


@dataclass(frozen=True)
class Pile:
    """All the answers to one question."""

    question: Question
    cell: GradedCell
    source: SourceNotebook
    is_code: bool


def read_piles(book: MarkBook, pages: LabPages) -> dict[str, Pile]:
    """By the id of their cell, in the lab's order."""
    return {
        pile.cell.id: pile
        for name, rows in book.notebooks().items()
        for pile in _piles(book.lab, name, rows, pages.source(name))
    }


def _piles(lab: str, notebook: str, rows: NotebookRows, source: SourceNotebook) -> list[Pile]:
    piles = []
    for name in dict.fromkeys([*source.questions, *rows.graded]):
        if name in rows.graded:
            question = source.question(name, is_test=name not in rows.commented)
            answer = question.answer_id or ""
            cell = GradedCell(
                lab=lab,
                notebook=notebook,
                name=name,
                id=rows.graded[name],
                is_test=question.is_test,
                comment_cell=rows.commented.get(answer),
                labelled=question.labelled,
                seeds=_seeds(question.mark_scheme),
            )
            piles.append(Pile(question, cell, source, answer in rows.code))
    return piles


def _seeds(scheme: str) -> Rubric:
    """They have no comment until a TA writes one, since the scheme is not for students."""
    return Rubric.of(
        Item(digest({text: b"%d" % number}), points, deducts, criterion=text)
        for number, (text, points, deducts) in enumerate(criteria(scheme))
    )

"""A lab's questions, each as its source words it and as the gradebook keeps it."""

from dataclasses import dataclass

from holdout.course import NotebookRows
from holdout.course.marking import GradedCell, Item, MarkBook, Rubric
from holdout.files import digest
from holdout.notebook.scheme import criteria
from holdout.pages.feedback.page import LabPages
from holdout.pages.source import Question, SourceNotebook


@dataclass(frozen=True)
class ReviewQuestion:
    """All the answers to one question."""

    wording: Question
    cell: GradedCell
    source: SourceNotebook
    is_code: bool


def read_questions(book: MarkBook, pages: LabPages) -> dict[str, ReviewQuestion]:
    """By the id of their cell, in the lab's order."""
    return {
        question.cell.id: question
        for name, rows in book.notebooks().items()
        for question in _questions(book.lab, name, rows, pages.source(name))
    }


def _questions(
    lab: str, notebook: str, rows: NotebookRows, source: SourceNotebook
) -> list[ReviewQuestion]:
    questions = []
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
            questions.append(ReviewQuestion(question, cell, source, answer in rows.code))
    return questions


def _seeds(scheme: str) -> Rubric:
    """Of the scheme, students may read only what follows "If missing:"."""
    return Rubric.of(
        Item(
            digest({text: b"%d" % number}),
            points,
            deducts,
            criterion=text,
            comment=sentence if deducts else "",
            if_missing="" if deducts else sentence,
        )
        for number, (text, points, deducts, sentence) in enumerate(criteria(scheme))
    )

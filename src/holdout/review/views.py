"""The parts of the page, as HTML that is safe to insert or as data for its script."""

from dataclasses import asdict
from datetime import UTC

from holdout.course.marking import Event, MarkedAnswer, Rubric, Version, split_comment
from holdout.notebook.answers import BLANK
from holdout.notebook.record import Repair
from holdout.notebook.scheme import without_criteria
from holdout.pages.feedback.work import MarkedWork
from holdout.pages.markup import highlighted, prose
from holdout.pages.templates import render
from holdout.review.context import in_context
from holdout.review.differences import differences
from holdout.review.questions import ReviewQuestion
from holdout.review.requests import Json


def guide(question: ReviewQuestion, rubric: Rubric) -> str:
    # An item shows the scheme's words until it has its own, if its points are still the scheme's.
    shown = {(item.id, item.points, item.deducts) for item in rubric if not item.comment}
    twice = [i.criterion for i in question.cell.seeds if (i.id, i.points, i.deducts) in shown]
    return render(
        "review/guide.html",
        question=question,
        scheme=without_criteria(question.wording.mark_scheme, twice),
        prose=lambda text: prose(text, keep_html=True, folder=question.source.folder),
        code=lambda source: highlighted(source, question.source.language),
    )


def answer(
    question: ReviewQuestion,
    marked: MarkedAnswer,
    work: MarkedWork | None,
    repairs: list[tuple[Repair, str | None]],
    text: str,
    *,
    alone: bool,
) -> str:
    """`alone` on the marking page, and otherwise among the student's other answers."""
    if work is None:
        return render("review/answer.html", work=None)
    exercise = work.exercise(question.wording.id)
    cells, nearby = in_context(work, exercise)
    former = marked.entry.former
    parts = split_comment(marked.whole_comment, question.cell.labelled)
    return render(
        "review/answer.html",
        question=question,
        work=work,
        exercise=exercise,
        entry=marked.entry,
        blank=BLANK,
        answer=cells,
        nearby=nearby if alone else [],
        alone=alone,
        differences=former and former[1] and differences(former[1], text, is_code=question.is_code),
        repairs=repairs,
        other_comments={name: text for name, text in parts.items() if name != question.cell.part},
    )


def state(answer: MarkedAnswer, *, doubted: bool, named: bool) -> Json:
    entry = answer.entry
    return {
        "id": answer.id,
        "version": answer.version,
        "fingerprint": answer.fingerprint,
        "blank": answer.fingerprint == BLANK,
        "automatic": answer.automatic,
        "mark": entry.mark,
        "extraCredit": entry.extra_credit,
        "plain": entry.plain,
        "items": entry.items,
        "note": entry.note,
        "fixed": entry.fixed,
        "marker": entry.marker,
        "changed": entry.former is not None,
        "doubted": doubted,
        "staffNote": entry.staff_note,
        "secondLook": entry.second_look,
        **({"name": " · ".join(filter(None, (answer.name, answer.student)))} if named else {}),
    }


def rubric(present: Rubric, latest: Version | None) -> Json:
    edit = latest.act if latest and latest.number > 0 else None
    return {
        "items": list(map(asdict, present)),
        "html": {
            item.id: {"comment": prose(item.comment), "criterion": prose(item.criterion)}
            for item in present
        },
        "lastEdit": edit and {"act": edit.id, "marker": edit.marker},
    }


def history(events: list[Event]) -> str:
    return render("review/history.html", events=events[::-1], utc=UTC)

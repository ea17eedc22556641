"""The parts of the page, as HTML that is safe to insert or as data for its script."""

from dataclasses import asdict

from holdout.course.marking import Event, MarkedAnswer, Rubric, Version, split_comment
from holdout.notebook.answers import BLANK
from holdout.notebook.record import Repair
from holdout.pages.feedback.work import MarkedWork
from holdout.pages.markup import highlighted, prose
from holdout.pages.templates import render
from holdout.review.context import in_context
from holdout.review.questions import ReviewQuestion
from holdout.review.requests import Json


def guide(question: ReviewQuestion) -> str:
    return render(
        "review/guide.html",
        question=question,
        prose=lambda text: prose(text, keep_html=True, folder=question.source.folder),
        code=lambda source: highlighted(source, question.source.language),
    )


def answer(
    question: ReviewQuestion,
    marked: MarkedAnswer,
    work: MarkedWork | None,
    repairs: list[tuple[Repair, str | None]],
) -> str:
    if work is None:
        return render("review/answer.html", work=None)
    exercise = work.exercise(question.wording.id)
    cells, nearby = in_context(work, exercise)
    parts = split_comment(marked.whole_comment, question.cell.labelled)
    return render(
        "review/answer.html",
        question=question,
        work=work,
        exercise=exercise,
        entry=marked.entry,
        blank=BLANK,
        answer=cells,
        nearby=nearby,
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


def history(events: list[Event]) -> list[Json]:
    return [
        {
            "marker": event.marker,
            "time": event.time and f"{event.time.isoformat()}Z",
            "action": event.action,
            "before": event.before.facts,
            "after": event.after.facts,
        }
        for event in reversed(events)
    ]

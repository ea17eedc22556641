"""The parts of the page, as HTML that is safe to insert or as data for its script."""

from dataclasses import asdict

from holdout.course.marking.book import MarkedAnswer
from holdout.course.marking.comments import split_comment
from holdout.course.marking.history import Event
from holdout.course.marking.rubric import Rubric
from holdout.course.marking.versions import Version
from holdout.notebook.answers import BLANK
from holdout.notebook.record import Repair
from holdout.pages.feedback.work import MarkedWork
from holdout.pages.markup import highlighted, prose
from holdout.pages.review.context import in_context
from holdout.pages.review.piles import Pile
from holdout.pages.review.wishes import Json
from holdout.pages.templates import render


def guide(pile: Pile) -> str:
    return render(
        "review/guide.html",
        pile=pile,
        prose=lambda text: prose(text, keep_html=True, folder=pile.source.folder),
        code=lambda source: highlighted(source, pile.source.language),
    )


def answer(
    pile: Pile,
    marked: MarkedAnswer,
    work: MarkedWork | None,
    repairs: list[tuple[Repair, str | None]],
) -> str:
    if work is None:
        return render("review/answer.html", work=None)
    exercise = work.exercise(pile.question.id)
    cells, nearby = in_context(work, exercise)
    parts = split_comment(marked.whole_comment, pile.cell.labelled)
    return render(
        "review/answer.html",
        pile=pile,
        work=work,
        exercise=exercise,
        entry=marked.entry,
        blank=BLANK,
        answer=cells,
        nearby=nearby,
        repairs=repairs,
        other_comments={name: text for name, text in parts.items() if name != pile.cell.part},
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

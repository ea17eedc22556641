"""Finds a question's answers by their words, or by their student."""

from holdout.course import Enrolled
from holdout.course.marking import MarkedAnswer
from holdout.pages.pictures import without_pasted
from holdout.review.students import Markable

_SHOWN = 100  # Characters of each answer.


def matching(
    answers: list[MarkedAnswer], texts: dict[str, str], words: str, student: str, markable: Markable
) -> dict[str, str]:
    """The start of each answer that has all of `words`, and `student` among its writers."""
    writers = {
        each.id: [Enrolled(each.student, each.name), *markable.partners.get(each.student, [])]
        for each in answers
    }
    wanted = student.strip().casefold()
    exactly = [each for each in answers if any(w.id.casefold() == wanted for w in writers[each.id])]
    found = {}
    for answer in exactly or answers:
        text, _ = without_pasted(texts.get(answer.id, ""))
        theirs = any(_has(f"{each.id} {each.name}", student) for each in writers[answer.id])
        if theirs and _has(f"{text} {answer.entry.comment}", words):
            found[answer.id] = text[:_SHOWN]
    return found


def _has(text: str, words: str) -> bool:
    text = text.casefold()
    return all(word in text for word in words.casefold().split())

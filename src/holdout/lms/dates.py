"""Times as an LMS shows them to people: in any language, and with no zone."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from holdout.course import Course, Deadlines, last_deadline, to_utc
from holdout.errors import HoldoutError

TIME_OF_DAY = re.compile(r"\d ?[:.h] ?\d\d(?![\d.]*\d\d)")
_IN_FIGURES = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)\2(?:\d\d){1,2}(?!\d)")
_LONGEST = 100


def read_time(text: str, day_first: bool | None = None) -> datetime:
    """Raises ValueError, with words that follow the text, unless it can be read in one way."""
    if match := _IN_FIGURES.search(text):
        first, second = int(match[1]), int(match[3])
        if match[2] == "." or first > 12 or first == second:
            day_first = True
        elif second > 12:
            day_first = False
        elif day_first is None:
            raise ValueError("may have the day or the month first")
    order = None if not match else "DMY" if day_first else "MDY"
    if not (time := _parse(text, order)):
        raise ValueError("cannot be read as a date and a time")
    return time


def time_in(phrase: str) -> str:
    """The date and time in a phrase such as "until DATE" or "DATE arte", or else all of it."""
    phrase = re.sub(r"^\D*?[:：]", "", phrase)
    words = phrase.split()
    figures = [index for index, word in enumerate(words) if re.search(r"\d", word)]
    for end in range(len(words), figures[-1], -1) if figures and len(phrase) <= _LONGEST else ():
        for start in (max(figures[0] - 1, 0), figures[0]):  # A weekday or a month may come first.
            time = _parse(text := " ".join(words[start:end]), None)
            # A short word that is not understood may mean "PM".
            if time and (
                time.hour > 12 or all(len(word) > 3 and word.isalpha() for word in words[end:])
            ):
                return text
    return " ".join(words)


def puts_day_first(texts: Iterable[str]) -> bool | None:
    """What dates such as 25/03/2027 tell of the others in their sheet."""
    pairs = [(int(m[1]), int(m[3])) for text in texts if (m := _IN_FIGURES.search(text))]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


@lru_cache(maxsize=10_000)
def _parse(text: str, order: str | None) -> datetime | None:
    if len(text) > _LONGEST or not TIME_OF_DAY.search(text):
        return None
    found = _parser(order).get_date_data(re.sub(r"(?i)\b([ap])\.\s?m\.", r"\1m", text))
    return found.date_obj if found.period == "time" else None


@cache
def _parser(order: str | None) -> Any:
    from dateparser.date import DateDataParser  # Slow to import, and Canvas needs none.

    strict = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "RETURN_TIME_AS_PERIOD": True}
    return DateDataParser(settings=strict | ({"DATE_ORDER": order} if order else {}))


class LmsTimes:
    """A time that is not certain stops the command if a mark may depend on it, and else is None."""

    def __init__(self, course: Course, lab: str) -> None:
        self._lab, self._zone = lab, Deadlines.of(course).zone
        self.has_due_date = last_deadline(course, lab) is not None

    def read(self, text: str, where: str, day_first: bool | None = None) -> datetime | None:
        try:
            return read_time(text, day_first)
        except ValueError as error:
            if not self.has_due_date:
                return None
            raise HoldoutError(
                f"{where}: {text[:_LONGEST]!r} {error}, and {self._lab} has a due date. Use the "
                "download as it came, without saving it again, or one in English."
            ) from None

    def in_utc(self, time: datetime, lms: str) -> datetime | None:
        if time.tzinfo or self._zone:
            return to_utc(time, self._zone)
        if self.has_due_date:
            raise HoldoutError(
                f"{self._lab} has a due date, and {lms} gives times without a zone. Set "
                "c.Deadlines.timezone to the zone that it shows you, such as 'Europe/Berlin'."
            )
        return None

"""Reads the time in a `timestamp.txt`. nbgrader's own reader takes -0500 for seconds."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from dateutil import parser, tz

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+]\d\d?)(?::?(\d\d))?")
_LAST_WORD = re.compile(
    r"(.*\d:\d\d[\d:.]*(?: ?[AP]M\b)?) *(?![AP]M$)([A-Za-z+-].*)", re.IGNORECASE
)


def parse_time(text: str, zones: Iterable[str] = ()) -> datetime:
    """In UTC, as is a time with no zone. `zones` are the course's, to explain a name like PST.

    Raises ValueError unless the text can be read in one way alone.
    """
    text = " ".join(text.split())
    clock, name = match.groups() if (match := _LAST_WORD.fullmatch(text)) else (text, "UTC")
    moment = parser.parse(clock, default=datetime(1, 1, 1))
    year_first = re.match(r"\d{4}", clock)
    if moment.year == 1 or not (year_first or moment == parser.parse(clock, dayfirst=True)):
        raise ValueError(text)
    if offset := _OFFSET.fullmatch(name):
        zone = datetime.strptime(
            f"{offset[1][0]}{offset[1][1:]:0>2}{offset[2] or '00'}", "%z"
        ).tzinfo
    else:
        readings = (moment.replace(tzinfo=tz.gettz(z), fold=f) for z in zones if z for f in (0, 1))
        if own := next((each for each in readings if each.tzname() == name), None):
            return own.astimezone(UTC).replace(tzinfo=None)
        zone = tz.gettz("UTC" if name.upper() in ("Z", "UTC") else name)
    if zone is None:
        raise ValueError(text)
    return moment.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None)

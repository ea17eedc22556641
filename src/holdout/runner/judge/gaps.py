"""Where the running test has met something that the judge cannot do as Jupyter would."""

import os

TEST_FILE = "<test cell"
_RUN_BY_MAGICS = ("<timed ", "<magic-", "<ipython-input-")

# A judge runs one test at a time. No sentence may quote it, since students read them.
_first: dict[bool, str] = {}


def note(sentence: str, certain: bool = True) -> None:
    """Unless it is `certain`, the test has probably gone as it would in Jupyter."""
    _first.setdefault(certain, sentence)


def take() -> tuple[str | None, str | None]:
    """The first that is certain since this was last asked, and the first that is not."""
    return _first.pop(True, None), _first.pop(False, None)


def is_authors(file: str) -> bool:
    """Whether code from this file is a test's, a given cell's or one of the lab's modules."""
    return file.startswith((TEST_FILE, *_RUN_BY_MAGICS, os.getcwd() + os.sep))

"""Files that are sent again unchanged count from when they first came."""

from collections.abc import Mapping

from holdout.course import EXCHANGE_FILES
from holdout.lms.attempts import Attempt
from holdout.notebook.files import is_notebook


def first_copy(attempts: list[Attempt]) -> int:
    """The index at which the last attempt's files came, and from which on no others did."""
    index = len(attempts) - 1
    while index and are_same_files(attempts[index - 1].read(), attempts[index].read()):
        index -= 1
    return index


def are_same_files(one: Mapping[str, bytes], other: Mapping[str, bytes]) -> bool:
    """A lone notebook may have another name, since browsers and Canvas number their copies."""
    return _comparable(one) == _comparable(other)


def _comparable(files: Mapping[str, bytes]) -> dict[str, bytes]:
    notebooks = [name for name in files if is_notebook(name)]
    return {
        "" if [name] == notebooks else name: content
        for name, content in files.items()
        if name not in EXCHANGE_FILES
    }

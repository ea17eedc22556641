"""Recognises, in what a cell said, something that the grader's environment denies it."""

import re

from holdout.runner.kernel.commands import NO_NETWORK
from holdout.runner.protocol.limits import Limits

NETWORK = "This needs the network or a socket, and there is none during grading."
_OUTSIDE = "This uses {}, which is outside the lab's folder and cannot be reached during grading."
_FORBIDDEN = "This needs a system call that is not allowed."
_MISSING = "This needs {}, which is not installed for grading."
_LACKING = {
    r"No module named '([\w.]{1,80})'": _MISSING,
    r"Missing optional dependency '([\w.-]{1,80})'": _MISSING,
    r"\b([\w.+-]{1,40}): (?:command )?not found": _MISSING,
}
_REFUSED = {
    rf"{NO_NETWORK}|failure in name resolution|Name or service not known|Could not resolve host"
    r"|\[Errno 13\] Permission denied(?!:)": NETWORK,
    r"(?:Permission denied|Read-only file system): '((?:/|\.\./)[^'\n]{0,200})'": _OUTSIDE,
    r"No such file or directory: '((?:/|~|\.\./)[^'\n]{0,200})'": _OUTSIDE,
    r"(?<![^\s'])((?:/|\.\./)[^\s':]{1,200})'?(?:: Permission denied| not found\.)": _OUTSIDE,
    r"\[Errno 38\] Function not implemented|\[Errno 1\] Operation not permitted": _FORBIDDEN,
}
# A test or a `try` may have caught these.
_LIMITS = {r"MemoryError|Cannot allocate memory": "memory_mb", "File too large": "disk_mb"}


def barrier(said: str, work: str, confined_to: Limits | None) -> str | None:
    """A sentence for the student and the TA. `work` is the lab's folder."""
    signs = _LACKING
    if confined_to:
        limits = {sign: str(confined_to.passed(setting)) for sign, setting in _LIMITS.items()}
        signs = _REFUSED | _LACKING | limits
    for pattern, sentence in signs.items():
        for sign in re.finditer(pattern, said):
            if work not in sign[0]:
                return sentence.format(*sign.groups())
    return None

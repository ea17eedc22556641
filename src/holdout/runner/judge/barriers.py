"""Recognises, in what a cell said, something that the grader's environment denies it."""

import re

from holdout.runner.kernel.commands import NO_NETWORK

NETWORK = "This needs the network or a socket, and there is none during grading."
_OUTSIDE = "This uses {}, which is outside the lab's folder and cannot be reached during grading."
_MISSING = "This needs {}, which is not installed for grading."
_SIGNS = {
    rf"{NO_NETWORK}|failure in name resolution|Name or service not known|Could not resolve host"
    r"|\[Errno 13\] Permission denied(?!:)": NETWORK,
    r"No module named '([\w.]{1,80})'": _MISSING,
    r"Missing optional dependency '([\w.-]{1,80})'": _MISSING,
    r"Permission denied: '((?:/|\.\./)[^'\n]{0,200})'": _OUTSIDE,
    r"No such file or directory: '((?:/|~|\.\./)[^'\n]{0,200})'": _OUTSIDE,
    r"(?<![^\s'])((?:/|\.\./)[^\s':]{1,200})'?(?:: Permission denied| not found\.)": _OUTSIDE,
    r"\b([\w.+-]{1,40}): (?:command )?not found": _MISSING,
    r"\[Errno 38\] Function not implemented": "This needs a system call that is not allowed.",
}
_PATTERNS = {re.compile(pattern): sentence for pattern, sentence in _SIGNS.items()}


def barrier(said: str, work: str) -> str | None:
    """A sentence for the student and the TA. `work` is the lab's folder."""
    for pattern, sentence in _PATTERNS.items():
        for sign in pattern.finditer(said):
            if work not in sign[0]:
                return sentence.format(*sign.groups())
    return None

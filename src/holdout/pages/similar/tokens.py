"""Cuts an answer into the pieces that are compared, so that light disguise changes few of them."""

import keyword
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

LONGEST_ANSWER = 20_000  # Characters that are compared.

Span = tuple[int, int]
Phrases = NDArray[np.int64]  # Their hashes, in order and each once. As text they fill gigabytes.
_MIXER = 0x2545F4914F6CDD1D  # Any large odd number.

_PICTURE = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]+")
_WORD = re.compile(r"\\[a-zA-Z]+|([^\W_]+)")  # TeX's commands are the same for everyone.
_CODE = re.compile(
    r"""#.*|(?P<text>(?s:'''.*?'''|\"\"\".*?\"\"\")|"[^"\n]*"|'[^'\n]*')"""
    r"|(?P<kept>\.\w+|\w+(?=\()|\d+|[^\w\s])|(?P<name>\w+)"
)


def comparable(text: str) -> str:
    return _PICTURE.sub("", text)[:LONGEST_ANSWER]


def _words(text: str) -> Iterator[tuple[str, Span]]:
    return ((found[1].casefold(), found.span()) for found in _WORD.finditer(text) if found[1])


def _symbols(text: str) -> Iterator[tuple[str, Span]]:
    """Without comments, and with one symbol for every variable and one for every string."""
    for found in _CODE.finditer(text):
        if found["kept"] or keyword.iskeyword(found[0]):
            yield found[0], found.span()
        elif found.lastgroup:
            yield found.lastgroup, found.span()


@dataclass(frozen=True)
class Kind:
    tokenise: Callable[[str], Iterator[tuple[str, Span]]]
    shapes: tuple[tuple[int, ...], ...]  # Which of the next few tokens make a phrase.
    per_word: int  # How many tokens say as much as a word of prose.


# A phrase may skip a word, so one that was dropped, added or changed breaks only some.
PROSE = Kind(_words, ((0, 1, 2), (0, 1, 3), (0, 2, 3)), 1)
CODE = Kind(_symbols, (tuple(range(10)),), 4)


class Text:
    def __init__(self, text: str, kind: Kind) -> None:
        self.text, self.kind = text, kind
        tokens = kind.tokenise(comparable(text))
        self.tokens = np.fromiter((hash(token) for token, _ in tokens), np.int64)

    def phrases(self) -> Phrases:
        return joined(map(self._shaped, self.kind.shapes))

    def places(self, wanted: Phrases) -> NDArray[np.bool_]:
        """For each token, whether one of these phrases stands on it."""
        marked = np.zeros(len(self.tokens), bool)
        for shape in self.kind.shapes:
            starts = np.flatnonzero(among(self._shaped(shape), wanted))
            marked[starts[:, None] + shape] = True
        return marked

    def pieces(self, marked: NDArray[np.bool_]) -> list[tuple[str, bool]]:
        """The whole text, cut where a run of `marked` tokens starts or ends."""
        text = comparable(self.text)
        spans = [span for _, span in self.kind.tokenise(text)]
        edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
        cuts = [spans[edge - 1][1] if n % 2 else spans[edge][0] for n, edge in enumerate(edges)]
        return [(text[a:b], n % 2 == 1) for n, (a, b) in enumerate(pairwise([0, *cuts, len(text)]))]

    def _shaped(self, shape: tuple[int, ...]) -> NDArray[np.int64]:
        """The phrase that starts at each token."""
        hashes = np.zeros(max(len(self.tokens) - shape[-1], 0), np.int64)
        for step in shape:
            hashes = hashes * _MIXER + self.tokens[step : step + len(hashes)]
        return hashes


def phrases_of(texts: Iterable[str], kind: Kind) -> Phrases:
    """Of the course's own texts, which count in their whole length."""
    step = LONGEST_ANSWER // 2
    parts = (text[n : n + LONGEST_ANSWER] for text in texts for n in range(0, len(text), step))
    return joined(Text(part, kind).phrases() for part in parts)


def joined(parts: Iterable[NDArray[np.int64]]) -> Phrases:
    found = np.sort(np.concatenate([np.empty(0, np.int64), *parts]))
    return found[np.diff(found, prepend=~found[:1]) != 0]


def among(hashes: NDArray[np.int64], phrases: Phrases) -> NDArray[np.bool_]:
    if not len(phrases):
        return np.zeros(len(hashes), bool)
    return phrases.take(phrases.searchsorted(hashes), mode="clip") == hashes


def without(phrases: Phrases, others: Phrases) -> Phrases:
    return phrases[~among(phrases, others)]

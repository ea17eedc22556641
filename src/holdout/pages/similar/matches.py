"""Finds the answers to one question that are largely made of the same rare phrases."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from holdout.pages.similar.tokens import Kind, Phrases, Text, among, joined, without

SMALLEST_SHARE = 0.5  # Of the shorter answer, unless the passage is long by itself.
SHORT_WORDS, LONG_WORDS = 10, 60
_LARGEST_RING = 12
_AT_ONCE = 500_000  # Phrases that are sorted together.


@dataclass(frozen=True)
class SharedText:
    students: tuple[str, str]
    texts: tuple[Text, Text]
    shared: tuple[NDArray[np.uint8], ...]  # For each text's tokens, a bit: is it in both?
    words: float
    share: float

    @property
    def kind(self) -> Kind:
        return self.texts[0].kind

    @property
    def strength(self) -> float:
        """In words. Scattered phrases, as of two who learnt the same slide, count for less."""
        return self.words * max(self.share, SMALLEST_SHARE) ** 2

    def sides(self) -> list[list[tuple[str, bool]]]:
        return [
            text.pieces(np.unpackbits(bits, count=len(text.tokens)).astype(bool))
            for text, bits in zip(self.texts, self.shared, strict=True)
        ]


def shared_text(students: tuple[str, str], one: Text, other: Text, telling: Phrases) -> SharedText:
    """Where both have one of the `telling` phrases, which `other` has all of."""
    both = telling[among(telling, one.phrases())]
    places = one.places(both), other.places(both)
    size, shorter = min(int(each.sum()) for each in places), min(map(len, places))
    shared = tuple(map(np.packbits, places))
    return SharedText(
        students, (one, other), shared, size / one.kind.per_word, size / max(shorter, 1)
    )


def few(students: int) -> int:
    """How many may have written a phrase for it to be rare."""
    return min(max(3, round(0.75 * math.sqrt(students))), _LARGEST_RING)


def find_matches(answers: dict[str, str], kind: Kind, given: Phrases) -> Iterator[SharedText]:
    """`given` are the phrases that anyone could have from the course itself."""
    students = sorted(answers)
    texts = [Text(answers[student], kind) for student in students]
    rare, in_common = _rare_phrases([without(text.phrases(), given) for text in texts])
    lengths = np.array([len(text.tokens) for text in texts])
    needed = np.clip(
        SMALLEST_SHARE * lengths, SHORT_WORDS * kind.per_word, LONG_WORDS * kind.per_word
    )
    pairs = set()
    for one, counts in enumerate(in_common):
        # Most pairs end here, which keeps a large class quick. Long answers all share a little.
        enough = np.flatnonzero(counts >= np.minimum(needed, needed[one]) / len(kind.shapes[0]))
        closest = enough[np.argsort(counts[enough], kind="stable")[-_LARGEST_RING:]]
        pairs |= {(min(one, other), max(one, other)) for other in closest.tolist()}
    for one, other in sorted(pairs):
        match = shared_text((students[one], students[other]), texts[one], texts[other], rare[other])
        if match.words * kind.per_word >= min(needed[one], needed[other]):
            yield match


def _rare_phrases(phrases: list[Phrases]) -> tuple[list[Phrases], NDArray[np.uint16]]:
    """Takes out those that many wrote. Also returns how many of the rest each two share."""
    size, most = len(phrases), few(len(phrases))
    in_common, common = np.zeros((size, size), np.uint16), []
    parts = 1 + sum(map(len, phrases)) // _AT_ONCE
    bounds = np.array([2**64 * part // parts - 2**63 for part in range(parts)], np.int64)
    cuts = [[*own.searchsorted(bounds), len(own)] for own in phrases]
    for part in range(parts if size else 0):
        pieces = [own[at[part] : at[part + 1]] for own, at in zip(phrases, cuts, strict=True)]
        hashes = np.concatenate(pieces)
        order = hashes.argsort()
        hashes, writers = hashes[order], np.repeat(range(size), list(map(len, pieces)))[order]
        common.append(joined([hashes[most:][hashes[most:] == hashes[:-most]]]))
        is_rare = ~among(hashes, common[-1])
        hashes, writers = hashes[is_rare], writers[is_rare]
        for gap in range(1, most):
            same = hashes[gap:] == hashes[:-gap]
            np.add.at(in_common, (writers[gap:][same], writers[:-gap][same]), np.uint16(1))
    in_common += in_common.T
    by_many = joined(common)
    for index, own in enumerate(phrases):  # In place, or all would be in memory twice.
        phrases[index] = without(own, by_many)
    return phrases, in_common

"""Finds the answers to one question that are largely made of the same rare phrases."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations

from holdout.pages.similar.tokens import Kind, Phrase, Text, comparable

SMALLEST_SHARE = 0.5  # Of the shorter answer, unless the passage is long by itself.
SHORT_WORDS, LONG_WORDS = 10, 60


@dataclass(frozen=True)
class SharedText:
    students: tuple[str, str]
    texts: tuple[Text, Text]
    shared: tuple[set[int], set[int]]  # Each text's tokens in the rare phrases of both.
    words: float
    share: float

    @property
    def strength(self) -> float:
        """In words. Scattered phrases, as of two who learnt the same slide, count for less."""
        return self.words * max(self.share, SMALLEST_SHARE) ** 2

    def sides(self) -> list[list[tuple[str, bool]]]:
        return [text.pieces(own) for text, own in zip(self.texts, self.shared, strict=True)]


def few(students: int) -> int:
    """How many may have written a phrase for it to be rare."""
    return min(max(3, round(0.75 * math.sqrt(students))), 12)


def find_matches(answers: dict[str, str], kind: Kind, given: set[Phrase]) -> Iterator[SharedText]:
    """`given` are the phrases that anyone could have from the course itself."""
    texts = {student: Text(comparable(text), kind) for student, text in sorted(answers.items())}
    phrases = {student: text.phrases() - given for student, text in texts.items()}
    counts, most = Counter(chain.from_iterable(phrases.values())), few(len(answers))
    rare = {phrase for phrase, count in counts.items() if 2 <= count <= most}
    places = {
        student: texts[student].places(own) for student in texts if (own := phrases[student] & rare)
    }
    writers = defaultdict(list)
    for student in places:
        for phrase in places[student]:
            writers[phrase].append(student)
    in_common = Counter(chain.from_iterable(combinations(each, 2) for each in writers.values()))
    for (one, other), count in in_common.items():
        shorter = min(len(texts[one].tokens), len(texts[other].tokens))
        needed = max(
            SHORT_WORDS * kind.per_word, min(SMALLEST_SHARE * shorter, LONG_WORDS * kind.per_word)
        )
        if count * len(kind.shapes[0]) < needed:
            continue  # Most pairs end here, which keeps a large class quick.
        both = places[one].keys() & places[other].keys()
        ones, others = ({n for each in both for n in places[who][each]} for who in (one, other))
        if (size := min(len(ones), len(others))) >= needed:
            pair = (texts[one], texts[other])
            yield SharedText(
                (one, other), pair, (ones, others), size / kind.per_word, size / shorter
            )

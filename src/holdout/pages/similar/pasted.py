"""Finds the lab's own solutions and model answers in students' work, however many have them."""

from collections.abc import Iterator, Mapping

from holdout.pages.similar.matches import SHORT_WORDS, SharedText, shared_text
from holdout.pages.similar.tokens import CODE, Kind, Phrases, Text, without

SOLUTION = "(solution)"  # Stands where the other student's id would.
# Honest code is often much like the solution, so only nearly all of it counts.
_OF_THE_CODE, _OF_THE_PROSE = 0.9, 0.6
_ENOUGH_WORDS = 25  # In all of a student's matches of one kind.
_OF_ALL_THE_CODE = 2 / 3
_LONG_CODE_WORDS = 40  # Nobody writes one solution of this length by chance.


class Solution:
    def __init__(self, text: str, kind: Kind, released: Phrases) -> None:
        self._text, self._kind = Text(text, kind), kind
        self._own = without(self._text.phrases(), released)
        words = self._text.places(self._own).sum() / kind.per_word
        self.words = float(words) if words >= SHORT_WORDS else 0  # Anyone would write less alike.

    def found_in(self, answers: Mapping[str, str]) -> Iterator[SharedText]:
        for student, answer in answers.items() if self.words else ():
            match = shared_text(
                (student, SOLUTION), Text(answer, self._kind), self._text, self._own
            )
            if self._kind is CODE:
                if match.words >= _OF_THE_CODE * self.words:
                    yield match
            elif match.words >= SHORT_WORDS and match.share >= _OF_THE_PROSE:
                yield match


def is_pasted(matches: list[SharedText], code_words: float) -> bool:
    """`code_words` is the length of all the lab's solutions in code that are long enough."""
    code = [match.words for match in matches if match.kind is CODE]
    prose = sum(match.strength for match in matches if match.kind is not CODE)
    return (
        prose >= _ENOUGH_WORDS
        or max(code, default=0) >= _LONG_CODE_WORDS
        or sum(code) >= max(_ENOUGH_WORDS, _OF_ALL_THE_CODE * code_words)
    )

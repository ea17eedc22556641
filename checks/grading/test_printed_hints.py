"""What a test says reaches its student, and its values do not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seeded import seeded

from holdout.grading.scoring.hints import harmless


@pytest.mark.parametrize(
    ("test", "said", "shown"),
    [
        ("print('Sort it first.')", "Sort it first.\n", "Sort it first."),
        ("hints.append('Sort it.')\nprint(*hints)", "Sort it.", "Sort it."),
        ("print('Got', f(x))", "Got [3, 1]", "Got …"),
        ("print('%d of 2 passed' % n)", "1 of 2 passed", "… of 2 passed"),
        ("print('f(0) fails') if f(0) else 2", "f(0) fails", "f(0) fails"),
        ("assert f('kiwi') == 'IWIK', 'Not IWIK'", "Not IWIK", "Not …"),
        ("expected = 'the right words'\nprint(expected)", "the right words", ""),
        ("print('Hint')", "what the student printed\nHint", "Hint"),
    ],
)
def test_only_the_authors_words_are_kept(test, said, shown):
    assert harmless(said, test, public="assert f(0) == 2") == shown


@seeded(100)
@given(
    st.integers(100) | st.floats(3, 1e9) | st.text("xyz", min_size=3),
    st.sampled_from(["f'Not {v}.'", "'Not %s.' % v", "'Not', v", "'Not ' + str(v)", "'Not VALUE'"]),
)
def test_no_value_of_a_hidden_test_is_shown(value, printed):
    test, said = f"v = {value!r}\nprint({printed.replace('VALUE', str(value))})", []
    exec(test, {"print": lambda *parts: said.extend(map(str, parts))})
    shown = harmless(" ".join(said), test, public="")
    assert shown.startswith("Not …") and str(value) not in shown

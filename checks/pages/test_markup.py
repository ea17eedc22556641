import pytest
from active import MARKUP
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from seeded import seeded

from holdout.course.gradebook.marks import two_decimals
from holdout.pages.markup import cleaned, highlighted, prose
from holdout.pages.templates import message, points

pytestmark = pytest.mark.quick

PIECES = [
    *(MARKUP, "$", "$$", "`", "```\n", "\n\n", "\\text{", "}", '"', "<", ">", "![a](", "[a](", ")"),
    *(
        "javascript:x",
        "//host/x.png",
        "<svg>",
        "<math>",
        "<style>",
        "<b id=score style=x>",
        "| - |",
    ),
    *("\\begin{align}", "\\end{align}", "<a href=data:text/html,x>", "<img src=//host/x>", "1 "),
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@seeded(200)
def test_no_text_becomes_a_script_or_a_download(text):
    renderings = [prose(text), prose(text, keep_html=True), cleaned(text), message(text)]
    for html in [*renderings, highlighted(text, "python")]:
        for tag in BeautifulSoup(html, "html.parser").find_all():
            assert tag.name not in ("script", "style", "svg", "iframe")
            assert not any(name.startswith("on") or name == "id" for name in tag.attrs)
            assert tag.get("src", "data:").startswith("data:")
            assert not tag.get("href", "").startswith(("javascript:", "data:"))


@pytest.mark.parametrize("keep_html", [False, True])
@pytest.mark.parametrize(
    "text", [r"$\frac1n$", "$$\n\\frac{a_1}{b_1}\n$$", r"\begin{align}a &= \frac12\end{align}"]
)
def test_formulas_become_mathml(text, keep_html):
    assert BeautifulSoup(prose(text, keep_html=keep_html), "html.parser").select("math mfrac")


@pytest.mark.parametrize("text", ["From $5 to $10.", r"$\nosuchcommand$", "List<int> & more"])
def test_what_is_no_formula_reads_as_typed(text):
    assert BeautifulSoup(prose(text), "html.parser").get_text().strip() == text


@pytest.mark.parametrize("text", ["> " * 5000, "[" * 100_000, "$" + "x^{" * 5000 + "$"])
def test_runaway_text_still_renders(text):
    assert prose(text)


def test_open_tags_are_not_multiplied_in_a_page():
    html = "<p>" + "".join(f"<b id={n}>" for n in range(5000)) + "</p>" + "<p>x</p>" * 5000
    assert len(cleaned(html)) < 10 * len(html)


def test_an_output_keeps_its_table_and_takes_none_of_the_pages_styles():
    html = '<table class="notice"><tr><td colspan="2" style="color:red">1</td></tr></table>'
    assert cleaned(html) == '<table><tbody><tr><td colspan="2">1</td></tr></tbody></table>'


def test_pictures_are_embedded_or_named():
    images = {"attachment:a.png": "data:image/png;base64,AA=="}
    html = prose("![mine](attachment:a.png) ![far](b.png)", images)
    assert '<img src="data:image/png;base64,AA==" alt="mine">' in html
    assert "Picture not included: far" in html


def test_points_read_as_people_write_them():
    assert [points(n) for n in (2.0, 0.1 + 0.2, 1 / 3, -0.001)] == ["2", "0.3", "0.33", "0"]


def test_a_picture_is_read_only_from_within_its_folder(tmp_path):
    (folder := tmp_path / "own").mkdir()
    for path in (folder / "a.png", folder / "a.txt", tmp_path / "other.png"):
        path.write_bytes(b"\0")
    (folder / "link.png").symlink_to(tmp_path / "other.png")
    assert "data:image/png;base64,AA==" in prose("![x][1]\n\n[1]: ./a.png", folder=folder)
    for address in ("../other.png", tmp_path / "other.png", "link.png", "a.txt", "%00", "a" * 999):
        assert "Picture not included" in prose(f"![x]({address})", folder=folder)


CODE = ['"', "'", '"""', "\\", "#", "<b>", "&lt;", "def ", "if", "len", "x1", "1e3", " ", "\n", "."]


@given(st.lists(st.sampled_from(CODE), max_size=20).map("".join))
@seeded(300)
def test_coloured_code_reads_as_typed(code):
    shown = BeautifulSoup(f"<pre>|{highlighted(code, 'python')}</pre>", "html.parser")
    assert shown.text == "|" + code.rstrip("\n")  # Blank first lines count as lines.


def test_python_is_coloured_by_kind():
    code = "def f(x1):  # it's\n    '''a\n#b'''\n    return len(x1.max) < 2.5 or '\\'#'"
    spans = BeautifulSoup(highlighted(code, "python"), "html.parser").select("span")
    assert [f"{span['class'][0][0]} {span.text}" for span in spans] == [
        *("k def", "n f", "c # it's", "s '''a", "s #b'''"),
        *("k return", "n len", "m 2.5", "o or", "s '", "s \\'", "s #'"),
    ]


@pytest.mark.parametrize(
    ("mark", "shown"), [(6.125, "6.13"), (1.005, "1.01"), (1 / 3, "0.33"), (2.0, "2"), (-1e-9, "0")]
)
def test_a_page_rounds_a_mark_as_the_export_does(mark, shown):
    assert points(mark) == shown
    assert float(two_decimals(mark)) == float(shown)

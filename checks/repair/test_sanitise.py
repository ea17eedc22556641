"""What the sanitiser keeps and drops. test_formgrader.py tries the same in a browser."""

import base64
import copy
import io
from xml.etree import ElementTree

import courses
import nbformat
import pandas as pd
import pytest
from active import ACTIVE_MARKDOWN, ACTIVE_OUTPUTS, ACTIVE_SVG, PNG
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from nbconvert.filters import strip_files_prefix
from nbconvert.filters.markdown_mistune import markdown2html_mistune
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell
from seeded import seeded
from sklearn.linear_model import Ridge

from holdout.notebook.record import notes
from holdout.notebook.sanitise import is_inert, sanitise


def cleaned(cell):
    notebook = new_notebook(cells=[cell])
    sanitise(notebook)
    nbformat.validate(notebook)
    return cell


def shown(data, **metadata):
    output = new_output("display_data", data, metadata=metadata)
    return cleaned(new_code_cell(outputs=[output])).outputs[0]


def page(markdown):
    """As Formgrader renders it."""
    source = cleaned(new_markdown_cell(markdown)).source
    return BeautifulSoup(strip_files_prefix(markdown2html_mistune(source)), "html.parser")


def assert_inert(soup):
    assert not soup.find(["script", "style", "iframe", "object", "svg", "form", "meta", "base"])
    for tag in soup.find_all():
        assert not [name for name in tag.attrs if name.startswith(("on", "data-"))]
        assert not tag.get("href", "").strip().lower().startswith(("javascript", "data", "/"))
        assert not tag.get("src", "").startswith(("http", "/"))
        assert "position" not in tag.get("style", "")
    assert r"\href" not in soup.text


@pytest.mark.parametrize(
    "source",
    [
        'Since `a < b` and a < b & c > d, it\'s "lower".',
        r"$a<b$ and $$\frac{x}{y} > 1$$",
        "# Result\n\n| k | MSE |\n|:-|-:|\n| 5 | 4.1 |\n\n1. one\n2. **two**\n\n> quoted\n\n---",
        "```python\nif a < b: print('<script>')\n```\n\n    <b>indented</b>",
        "Line<br>break, x<sub>1</sub>, [docs](https://example.org/a?b=1&c=2), ![plot](plot.png)",
        f"![plot](data:image/png;base64,{PNG})",
    ],
)
def test_honest_markdown_is_not_touched(source):
    cell = cleaned(new_markdown_cell(source))
    assert (cell.source, cell.metadata) == (source, {})


@pytest.mark.parametrize("active", ACTIVE_MARKDOWN)
def test_active_markdown_is_cleaned_and_the_rest_still_reads(active):
    source = f"So `a < b`, **as** $x<y$ shows.\n\n| k |\n|-|\n| 5 |\n\n{active}"
    assert_inert(soup := page(source))
    assert (soup.code.text, soup.strong.text, soup.td.text) == ("a < b", "as", "5")
    assert "$x<y$" in soup.text
    assert notes(cleaned(new_markdown_cell(source)))["typed"] == source


SCRAPS = [
    *ACTIVE_MARKDOWN,
    *"`$<>\"'[]()\\|#\n",
    "\n\n",
    "```",
    "$$",
    "<!--",
    "-->",
    "<a title=",
    " ",
]


@seeded(150)
@given(st.lists(st.sampled_from(SCRAPS), max_size=8).map("".join))
def test_any_mixture_is_inert(source):
    assert_inert(page(source))


def test_comparisons_that_look_like_a_tag_are_kept():
    assert "x<y and y>z" in page("When x<y and y>z.").text


def test_a_heading_cannot_take_the_id_of_a_score_box():
    notebook = new_notebook(cells=[new_markdown_cell("# why"), *courses.small_lab()])
    sanitise(notebook)
    assert notebook.cells[0].source == "<div><h1>why</h1></div>"


def test_the_masters_cells_are_left_alone():
    cell = courses.cell("video", '<iframe src="https://example.org"></iframe>', markdown=True)
    assert cleaned(copy.deepcopy(cell)) == cell


def test_a_raw_cell_is_text():
    assert cleaned(new_raw_cell("<script>a < b")).source == "&lt;script>a &lt; b"


def test_only_pictures_stay_attached():
    svg = base64.b64encode(ACTIVE_SVG.encode()).decode()
    attachments = {"a": {"image/png": PNG}, "b": {"text/html": PNG}, "c": {"image/png": '"><b>'}}
    attachments["d"] = {"image/svg+xml": svg}
    cell = cleaned(
        new_markdown_cell("![](attachment:a) ![b](attachment:b)", attachments=attachments)
    )
    assert list(cell.attachments) == ["a", "d"]
    assert b"ran" not in base64.b64decode(cell.attachments.d["image/svg+xml"])
    assert PNG in cell.source and "missing picture: b" in cell.source


@pytest.mark.parametrize("data", ACTIVE_OUTPUTS, ids=lambda data: next(iter(data)))
def test_active_outputs(data):
    output = shown(data, **{"text/html": {"isolated": True}, "filenames": {"image/png": "/a"}})
    assert output.metadata == {}
    assert not any("javascript" in mime or "widget" in mime for mime in output.data)
    assert "image/png" not in output.data
    for mime, text in output.data.items():
        html = markdown2html_mistune(text) if mime == "text/markdown" else text
        assert_inert(BeautifulSoup(html.replace("<svg", "<g"), "html.parser"))


def test_tables_and_plots_are_kept():
    frame = pd.DataFrame({"a<b": [1.5, 2.5]})
    table = BeautifulSoup(
        shown({"text/html": frame._repr_html_()}).data["text/html"], "html.parser"
    )
    assert table.select_one("table.dataframe").text.split() == ["a<b", "0", "1.5", "1", "2.5"]
    plot = shown({"image/png": PNG}, **{"image/png": {"width": 300, "height": '"><b>'}})
    assert (plot.data, plot.metadata) == ({"image/png": PNG}, {"image/png": {"width": 300}})
    assert shown(Ridge()._repr_mimebundle_()).data == {"text/plain": "Ridge()"}


def test_a_vector_plot_keeps_every_shape():
    (figure := Figure()).subplots().plot([1, 3, 2], "o-")
    figure.savefig(svg := io.StringIO(), format="svg")

    def shapes(text):
        tags = (
            tag for tag in ElementTree.fromstring(text).iter() if tag.tag.endswith(("path", "use"))
        )
        return [(tag.tag, sorted(tag.attrib)) for tag in tags]

    assert shapes(shown({"image/svg+xml": svg.getvalue()}).data["image/svg+xml"]) == shapes(
        svg.getvalue()
    )


def test_markup_past_the_limits_is_shown_as_plain_text():
    assert shown({"text/html": "<div>" * 10**6, "text/plain": "a"}).data == {"text/plain": "a"}
    assert page("<b>[" * 10_000).pre.text == "<b>[" * 10_000


def test_open_tags_are_not_multiplied():
    html = "<p>" + "".join(f"<b id={n}>" for n in range(5000)) + "</p>" + "<p>x</p>" * 5000
    assert len(shown({"text/html": html}).data["text/html"]) < 10 * len(html)


def test_which_files_may_be_served():
    assert all(map(is_inert, ["data/a.csv", "PLOT.PNG", "helper.py", "timestamp.txt"]))
    active = [
        "a.html",
        "a.svg",
        "a.xml",
        "a.js",
        "a.pdf",
        "a.ipynb",
        "a.txt.htm",
        "a",
        "a.html#.txt",
    ]
    assert not any(map(is_inert, active))

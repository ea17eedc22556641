"""Markdown, formulas, code and HTML, made safe to put in a page that loads nothing.

Most cells are the same for every student, so each function remembers its results.
"""

import functools

import mistune
import nh3
import pygments
from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from nbconvert.filters.markdown_mistune import MathBlockParser, MathInlineParser
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

# Anything longer is shown as it was typed: parsers can be slow on text that no person wrote.
LONGEST_TEXT = 20_000
LONGEST_FORMULA = 1_500

Images = tuple[tuple[str, str], ...]  # Each picture's address in the text, and its data: URL.

_MATH_TAGS = {
    *("math", "mi", "mn", "mo", "mtext", "mspace", "mrow", "mfrac", "msqrt", "mroot", "mstyle"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts", "mprescripts"),
    *("mtable", "mtr", "mtd", "mpadded", "mphantom"),
}
_MATH_ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "accent", "accentunder", "form"),
    *("stretchy", "symmetric", "largeop", "movablelimits", "lspace", "rspace", "minsize"),
    *("maxsize", "linethickness", "width", "height", "depth"),
}
# No style, class or id: with them an output could pass itself off as a part of the page.
_CLEANER = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS | _MATH_TAGS) - {"map", "area", "nav", "header", "footer"},
    attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES),
    url_schemes={"http", "https", "mailto", "data"},
    attribute_filter=lambda tag, name, value: (
        None if name in ("src", "href") and (tag == "img") != value.startswith("data:") else value
    ),
)
_TO_MATHML = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
_FORMATTER = HtmlFormatter(nowrap=True)


@functools.lru_cache(1024)
def prose(text: str, images: Images = (), *, keep_html: bool = False) -> Markup:
    """Markdown as Jupyter reads it. HTML in it is shown as text, unless `keep_html`."""
    if len(text) > LONGEST_TEXT:
        return Markup('<p class="typed">{}</p>').format(text)
    markdown = mistune.Markdown(
        _Renderer(dict(images), keep_html),
        MathBlockParser(),
        MathInlineParser(hard_wrap=False),
        [mistune.import_plugin(name) for name in ("strikethrough", "table", "url")],
    )
    html = str(markdown(text))
    if not keep_html:
        return Markup(html)
    for address, data in images:
        html = html.replace(f'src="{address}"', f'src="{data}"')
    return cleaned(html)


@functools.lru_cache(256)
def cleaned(html: str) -> Markup:
    return Markup(_CLEANER.clean(html))


@functools.lru_cache(1024)
def highlighted(source: str, language: str) -> Markup:
    try:
        lexer = get_lexer_by_name(language if len(source) <= LONGEST_TEXT else "text")
    except ClassNotFound:
        return escape(source)
    return Markup(pygments.highlight(source, lexer, _FORMATTER).rstrip("\n"))


def _formula(latex: str, typed: str, *, block: bool) -> str:
    if len(latex) > LONGEST_FORMULA:
        return str(escape(typed))
    try:
        return _TO_MATHML.convert_with_local_state(latex, displaystyle=block)
    except LatexError:
        return str(escape(typed))


class _Renderer(mistune.HTMLRenderer):
    def __init__(self, images: dict[str, str], keep_html: bool) -> None:
        super().__init__(escape=not keep_html)
        self.images = images

    def heading(self, text: str, level: int, **attributes: object) -> str:
        # The page's own headings take the first two levels.
        return super().heading(text, min(level + 2, 6))

    def image(self, text: str, url: str, title: str | None = None) -> str:
        source, description = self.images.get(url, url), Markup(text).striptags()
        if source.startswith("data:image/"):
            return str(Markup('<img src="{}" alt="{}">').format(source, description))
        return str(Markup("<em>[Picture not included: {}]</em>").format(description or url))

    def inline_math(self, body: str) -> str:
        # "From $5 to $10" holds two prices and no formula.
        if body[0].isdigit() and body[-1].isspace():
            return str(escape(f"${body}$"))
        return _formula(body, f"${body}$", block=False)

    def block_math(self, body: str) -> str:
        return _formula(body, f"$${body}$$", block=True)

    def latex_environment(self, name: str, body: str) -> str:
        latex = rf"\begin{{{name}}}{body}\end{{{name}}}"
        return _formula(latex, latex, block=True)

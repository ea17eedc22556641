"""Markdown, formulas, code and HTML, made safe to put in a page that loads nothing.

Most cells are the same for every student, so each function remembers its results.
"""

import functools
import re
from html import unescape
from pathlib import Path

import mistune
import pygments
from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from nbconvert.filters.markdown_mistune import MathBlockParser, MathInlineParser
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.token import Name, Operator, Punctuation, Text, Whitespace
from pygments.util import ClassNotFound

from holdout.notebook.sanitise import clean_for_page
from holdout.pages.pictures import MOST_PICTURE_BYTES, Images, Picture, without_pasted

# Anything longer is shown as it was typed: parsers can be slow on text that no person wrote.
LONGEST_TEXT = 20_000
LONGEST_FORMULA = 1_500

_IMG_TAG = re.compile(r"(<img\s[^<>]*>)", re.IGNORECASE)
_ESCAPED_BREAK = re.compile(r"&lt;br ?/?&gt;", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s(src|alt|width)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
_PLACE = '<img src="data:,{}">'  # Stands for the picture with that number.

_TO_MATHML = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
_FORMATTER = HtmlFormatter(nowrap=True)
_PLAIN = {Name, Operator, Punctuation, Whitespace}  # They get no colour, so they need no tag.
_lexer = functools.lru_cache(16)(functools.partial(get_lexer_by_name, stripnl=False))


def prose(
    text: str, images: Images | None = None, *, keep_html: bool = False, folder: Path | None = None
) -> Markup:
    """Markdown as Jupyter reads it. Without `keep_html`, tags but <img> and <br> show as text.

    A picture that is not among `images` is looked for in `folder`.
    """
    text, pasted = without_pasted(text)
    html, pictures = _with_places(text, keep_html)
    known, room = (images or {}) | pasted, MOST_PICTURE_BYTES
    for number, picture in enumerate(pictures):
        data = picture.data(known, folder) if room > 0 else None
        room -= len(data or "")
        html = html.replace(_PLACE.format(number), picture.shown(data), 1)
    return Markup(html)


@functools.lru_cache(1024)
def _with_places(text: str, keep_html: bool) -> tuple[str, list[Picture]]:
    if len(text) > LONGEST_TEXT:
        return f'<p class="typed">{escape(text)}</p>', []
    renderer = _Renderer(keep_html)
    markdown = mistune.Markdown(
        renderer,
        MathBlockParser(),
        MathInlineParser(hard_wrap=False),
        [mistune.import_plugin(name) for name in ("strikethrough", "table", "url")],
    )
    html = str(markdown(text))
    return clean_for_page(html) if keep_html else html, renderer.pictures


@functools.lru_cache(256)
def cleaned(html: str) -> Markup:
    return Markup(clean_for_page(html))


@functools.lru_cache(1024)
def highlighted(source: str, language: str) -> Markup:
    try:
        lexer = _lexer(language if len(source) <= LONGEST_TEXT else "text")
    except ClassNotFound:
        return escape(source)
    tokens = ((Text if kind in _PLAIN else kind, text) for kind, text in lexer.get_tokens(source))
    return Markup(pygments.format(tokens, _FORMATTER).rstrip("\n"))


def _formula(latex: str, typed: str, *, block: bool) -> str:
    if len(latex) > LONGEST_FORMULA:
        return str(escape(typed))
    try:
        return _TO_MATHML.convert_with_local_state(latex, displaystyle=block)
    except LatexError:
        return str(escape(typed))


def _as_text(html: str) -> str:
    return _ESCAPED_BREAK.sub("<br>", str(escape(html)))


class _Renderer(mistune.HTMLRenderer):
    def __init__(self, keep_html: bool) -> None:
        super().__init__(escape=not keep_html)
        self.keep_html = keep_html
        self.pictures: list[Picture] = []

    def heading(self, text: str, level: int, **attributes: object) -> str:
        # The page's own headings take the first two levels.
        return super().heading(text, min(level + 2, 6))

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return self._place(Picture(unescape(url), Markup(text).striptags()))

    def inline_html(self, html: str) -> str:
        parts = _IMG_TAG.split(html)
        parts[::2] = parts[::2] if self.keep_html else map(_as_text, parts[::2])
        parts[1::2] = map(self._tagged_picture, parts[1::2])
        return "".join(parts)

    def block_html(self, html: str) -> str:
        shown = self.inline_html(html)
        return f"{shown}\n" if self.keep_html else f"<p>{shown.strip()}</p>\n"

    def _tagged_picture(self, tag: str) -> str:
        said = {name.lower(): unescape(text.strip("\"'")) for name, text in _ATTRIBUTE.findall(tag)}
        address, description, width = (said.get(name, "") for name in ("src", "alt", "width"))
        return self._place(Picture(address, description, width, "" if self.keep_html else tag))

    def _place(self, picture: Picture) -> str:
        self.pictures.append(picture)
        return _PLACE.format(len(self.pictures) - 1)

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

"""The allowlists for HTML, SVG and TeX, in Formgrader and in Holdout's own pages."""

import base64
import re
from html import escape
from typing import Any

import nh3

HTML_TAGS = nh3.ALLOWED_TAGS - {"area", "map", "nav", "header", "footer"} | {"font", "tfoot"}
_DATA_IMAGE = r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[\w+/=%\s]*"
# Formgrader strips a leading "files/" after us, so a path must be harmless without it too.
_OWN_FILE = r"(\./)?(\w[\w .-]*/)*\w([\w .-]|%20)*"
_LINK = re.compile(rf"(?i:https?://|mailto:|#).*|{_OWN_FILE}")
_IMAGE = re.compile(rf"{_DATA_IMAGE}|{_OWN_FILE}")
# Of pandas, statsmodels and Pygments. Other classes would borrow Formgrader's own controls.
_CLASS = re.compile(r"dataframe|simpletable|highlight|language-[\w+-]+|[a-z][a-z\d]?")
_TEX_REACHING_OUT = re.compile(r"\\(?=(href|require|style|class|cssId|mmlToken|unicode)\b)")
_INLINE_SVG = re.compile(r"<svg\b.*?(</svg>|\Z)", re.DOTALL | re.IGNORECASE)
_FORMATTING = re.compile(
    r"<(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/]"
    r"""(?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+""",
    re.IGNORECASE,
)
MAX_REPEATED = 10**8  # Characters.

_MATH_TAGS = """math mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle msub msup msubsup munder
    mover munderover mmultiscripts mprescripts mtable mtr mtd mpadded mphantom"""
_MATH_LAYOUT = """display displaystyle scriptlevel mathvariant accent accentunder form stretchy
    symmetric largeop movablelimits lspace rspace minsize maxsize linethickness width height
    depth"""
_SVG_TAGS = """svg g defs use symbol path rect circle ellipse line polyline polygon text tspan image
    clipPath marker pattern linearGradient radialGradient stop"""
_SVG_PAINT = """fill fill-opacity fill-rule opacity color stop-color stop-opacity stroke
    stroke-width stroke-opacity stroke-dasharray stroke-dashoffset stroke-linecap stroke-linejoin
    font font-family font-size font-style font-weight text-anchor dominant-baseline clip-path
    marker-start marker-end"""
_SVG_SHAPE = """id href style d x y x1 y1 x2 y2 dx dy cx cy r rx ry width height points transform
    viewBox preserveAspectRatio offset gradientUnits gradientTransform patternUnits markerWidth
    markerHeight refX refY orient"""


def _html_cleaner(image: re.Pattern[str], more: dict[str, set[str]], **options: Any) -> nh3.Cleaner:
    """`more` are further tags and their attributes."""

    def allowed(tag: str, name: str, value: str) -> str | None:
        pattern = {"href": _LINK, "src": image, "class": _CLASS}.get(name)
        return value if pattern is None or pattern.fullmatch(value) else None

    attributes = {"a": {"href"}, "img": {"src", "alt", "width", "height"}, "ol": {"start"}}
    return nh3.Cleaner(
        tags=HTML_TAGS | (more.keys() - {"*"}),
        clean_content_tags={"script", "style", "title"},
        attributes=attributes | dict.fromkeys(("td", "th"), {"colspan", "rowspan"}) | more,
        attribute_filter=allowed,
        url_schemes={"http", "https", "mailto", "data"},
        **options,
    )


def _svg_attribute(tag: str, name: str, value: str) -> str | None:
    if name == "href":
        return value if re.fullmatch(rf"#[\w.:-]+|{_DATA_IMAGE}", value) else None
    return None if re.search(r"(?i)url\((?!#)|[\\<]", value) else value


_IN_FORMGRADER = _html_cleaner(
    _IMAGE,
    {"*": {"class", "style", "title", "align"}, "font": {"color"}, "table": {"border"}},
    filter_style_properties={"text-align", "color", "background-color", "font-weight"},
    link_rel=None,
)
# No style or class: with them an output could pass itself off as a part of the page.
_IN_A_PAGE = _html_cleaner(
    re.compile("data:.*", re.DOTALL), dict.fromkeys(_MATH_TAGS.split(), set(_MATH_LAYOUT.split()))
)
_SVG = nh3.Cleaner(
    tags=set(_SVG_TAGS.split()),
    clean_content_tags={"script", "style", "metadata", "title", "desc", "foreignObject"},
    attributes={"*": {*_SVG_PAINT.split(), *_SVG_SHAPE.split()}},
    attribute_filter=_svg_attribute,
    url_schemes={"data"},
    filter_style_properties=set(_SVG_PAINT.split()),
    link_rel=None,
)


def clean_html(html: str) -> str:
    """Text, tables, links and embedded pictures. Nothing runs or loads from afar."""
    return defuse_tex(_cleaned(_IN_FORMGRADER, _INLINE_SVG.sub(_as_picture, html)))


def clean_for_page(html: str) -> str:
    """The same with formulas, for a page that stands alone and loads no file at all."""
    return _cleaned(_IN_A_PAGE, html)


def clean_svg(svg: str) -> str:
    """A drawing as a file of its own, or "" if there is none."""
    _, found, rest = ("" if _may_balloon(svg) else _SVG.clean(svg)).partition("<svg")
    inside, closed, _ = rest.rpartition("</svg>")
    # nh3 writes HTML, which declares no namespaces and has an entity that XML lacks.
    spaces = ' xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return (found + spaces + inside + closed).replace("&nbsp;", "&#160;") if closed else ""


def defuse_tex(text: str) -> str:
    """Turn the MathJax commands that make links, styles or ids into plain words."""
    return _TEX_REACHING_OUT.sub(r"\\ ", text)


def _cleaned(cleaner: nh3.Cleaner, html: str) -> str:
    if not _may_balloon(html) and len(cleaned := cleaner.clean(html)) < 10 * len(html) + 100:
        return cleaned
    return f"<pre>{escape(html)}</pre>"


def _may_balloon(html: str) -> bool:
    """An HTML parser repeats each formatting tag that was left open, in every later block."""
    return sum(map(len, _FORMATTING.findall(html))) * html.count("<") > MAX_REPEATED


def _as_picture(match: re.Match[str]) -> str:
    data = base64.b64encode(clean_svg(match[0]).encode(errors="replace")).decode()
    return data and f'<img src="data:image/svg+xml;base64,{data}">'

"""Jinja templates, named by their path in pages/ or the package: "report/page.html"."""

import base64
import functools
import hashlib
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from holdout.course import two_decimals
from holdout.files import replace_file
from holdout.pages.markup import prose


def render(template: str, **values: Any) -> str:
    return ENVIRONMENT.get_template(template).render(values)


def write_page(path: Path, html: str) -> Path:
    replace_file(path, html.encode(errors="replace"))
    return path


def points(value: float) -> str:
    """A mark as people write it: 2, 1.5 or 0.33."""
    rounded = float(two_decimals(value)) if abs(value) < 1e10 else value  # A test may say anything.
    return f"{rounded + 0:.10g}"


def message(text: str) -> Markup:
    """A check's message: plain text, in which `backticks` mark code."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return escape(text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


def counted(number: float, noun: str) -> str:
    return f"{points(number)} {noun}{'' if number == 1 else 's'}"


@functools.cache
def _asset(name: str) -> Markup:
    return Markup(_LOADER.get_source(ENVIRONMENT, name)[0])


def _script_hash(name: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()


_LOADER = jinja2.ChoiceLoader([jinja2.PackageLoader(p, "") for p in ("holdout.pages", "holdout")])
ENVIRONMENT = jinja2.Environment(
    loader=_LOADER,
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
ENVIRONMENT.globals.update(asset=_asset, script_hash=_script_hash)
ENVIRONMENT.filters.update(points=points, counted=counted, message=message, prose=prose)

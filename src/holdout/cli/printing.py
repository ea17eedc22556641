"""Lists for the terminal. An empty one is left out."""

import textwrap
from collections.abc import Iterable

import click


def show_names(title: str, names: Iterable[str]) -> None:
    if names := list(names):
        text = _printable(f"{title} ({len(names)}): {', '.join(names)}")
        click.echo(textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False))


def show_lines(title: str, lines: Iterable[str]) -> None:
    if lines := list(lines):
        click.echo("\n  ".join([f"{title} ({len(lines)}):", *map(_printable, lines)]))


def show_steps(title: str, steps: Iterable[str]) -> None:
    click.echo(title)
    for number, step in enumerate(steps, 1):
        text = _printable(f"  {number}. {step}")
        click.echo(textwrap.fill(text, 100, subsequent_indent="     ", break_on_hyphens=False))


def _printable(text: str) -> str:
    """A file's name must not send the terminal control codes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)

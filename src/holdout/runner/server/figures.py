"""Draws an inline figure once. Jupyter draws it up to three times, for the same picture."""

from typing import Any

from IPython.core.pylabtools import print_figure
from matplotlib import pyplot, rcParams
from matplotlib.figure import Figure


def draw_once(shell: Any) -> None:
    """`%config InlineBackend` brings back the usual way."""
    pyplot.uninstall_repl_displayhook()  # It draws each open figure after a cell, for a screen.
    shell.display_formatter.formatters["image/png"].for_type(Figure, _picture)


def _picture(figure: Figure) -> str | None:
    # For "tight", matplotlib first makes a dry run, which only an automatic layout needs.
    box: Any = "tight"
    if figure.axes and not figure.get_layout_engine():
        box = figure.get_tightbbox().padded(rcParams["savefig.pad_inches"])
    return print_figure(figure, "png", box, base64=True, pil_kwargs={"compress_level": 3})

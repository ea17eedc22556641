"""The last step of importing a lab's tests.py."""

import contextlib
import sys
from types import ModuleType
from typing import Any

from IPython import get_ipython

from holdout.selfcheck.files import _RELEASE, _is_authors_copy
from holdout.selfcheck.hints import _advise
from holdout.selfcheck.lifting import lifted


def _start(release: dict[str, Any]) -> None:
    _RELEASE.update(release)
    if shell := get_ipython():
        shell.events.register("post_run_cell", _advise)
        if _is_authors_copy():
            shell.events.register("pre_run_cell", _take_edits)


def _take_edits(cell: Any) -> None:
    """An author's self-check works as soon as it is written, with no release."""
    with contextlib.suppress(SyntaxError):  # Running the cell will report it.
        if code := "\n".join(lifted(cell.raw_cell).values()):
            for name, value in vars(sys.modules["__main__"]).items():
                if (
                    isinstance(value, ModuleType)
                    or getattr(value, "__module__", "__main__") != "__main__"
                ):
                    globals().setdefault(name, value)  # As a release adds the notebook's imports.
            exec(compile(code, __file__, "exec"), globals())

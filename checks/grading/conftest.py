import contextlib
import dataclasses

import pytest
from courses import cell
from grading.limits import LIMITS
from nbformat.v4 import new_code_cell, new_notebook

from holdout.grading.execute import Script, execute
from holdout.grading.scoring.points import Shown
from holdout.runner.protocol.plan import Plan
from holdout.runner.server import Server


@pytest.fixture(scope="session")
def server():
    libraries = ["pandas", "matplotlib.pyplot", "sklearn.ensemble", "sklearn.model_selection"]
    with contextlib.closing(Server(libraries, confine=True)) as server:
        yield server


@pytest.fixture
def run_cells(server):
    """Run cells in the real sandbox. A source that starts with "#test" is a 2-point test.

    The solution shows 2 in each.
    """

    def run(*sources, judge=True, files=None, plan=None, **limits):
        cells = [
            cell(f"test-{n}", source, points=2)
            if source.startswith("#test")
            else new_code_cell(source)
            for n, source in enumerate(sources)
        ]
        notebook = new_notebook(cells=cells, metadata={"holdout": {"judge": judge}})
        limits = dataclasses.replace(LIMITS, **limits)
        plan = Plan([], files or {}, files or {}, limits, **(plan or {}))
        execute(notebook, plan, server, Script(), lambda _: Shown("2"))
        return notebook.cells

    return run

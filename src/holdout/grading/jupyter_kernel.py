"""Runs a notebook as nbgrader does, in a Jupyter kernel and unconfined."""

import errno
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import NoSuchKernel
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbgrader.preprocessors import Execute

from holdout.errors import HoldoutError
from holdout.notebook.record import add_notes
from holdout.runner.protocol.limits import MB, Limits

_CREDENTIAL = re.compile("TOKEN|SECRET|PASSW|API_?KEY")


def execute_in_kernel(
    notebook: NotebookNode, folder: Path, limits: Limits, settings: Mapping[str, Any]
) -> None:
    inherited = {name: value for name, value in os.environ.items() if not _CREDENTIAL.search(name)}
    variables = {**inherited, **settings["environment"], "NBGRADER_EXECUTION": "autograde"}

    class WithVariables(Execute):
        def start_new_kernel(self, **options: Any) -> None:
            super().start_new_kernel(**options, env=variables)

    step = WithVariables(
        timeout=max(1, round(limits.cell_seconds)),
        kernel_name=settings["kernel"],
        skip_cells_with_tag=settings["skip_tag"],
    )
    try:
        step.preprocess(notebook, {"metadata": {"path": str(folder)}})
    except NoSuchKernel as error:
        raise HoldoutError(f"the kernel {error.name!r} is not installed") from error
    except DeadKernelError as error:
        raise HoldoutError("its kernel died; run the command again") from error
    lacks_room = shutil.disk_usage(folder).free < limits.disk_mb * MB
    for cell in notebook.cells:
        if lacks_room and os.strerror(errno.ENOSPC) in str(cell.get("outputs")):
            raise HoldoutError(f"the grading machine has too little room in {folder.parent}")
        if any(output.get("ename") == "CellTimeoutError" for output in cell.get("outputs", [])):
            add_notes(cell, limit=str(limits.passed("cell_seconds")))

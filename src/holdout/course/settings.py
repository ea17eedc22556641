"""The settings under `c.Holdout` in `nbgrader_config.py`."""

import os
from pathlib import Path
from typing import Any

from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import Execute, IgnorePattern
from traitlets import Bool, Dict, Enum, Float, Int, List, Unicode
from traitlets.config import Config, Configurable

from holdout.course.folder_digest import sampled_digest
from holdout.errors import HoldoutError

_LIMIT = {"config": True, "limit": True}
_CELLS_A_NOTEBOOK = 10  # Of those that take all of `Execute.timeout`.
_HONOURED = {"enabled", "timeout", "skip_cells_with_tag", "kernel_name"}
# These tune the connection to a kernel or what is saved, and change no mark under nbgrader either.
_IMMATERIAL = {
    *("allow_error_names", "execute_retries", "iopub_timeout", "raise_on_iopub_timeout"),
    *("ipython_hist_file", "record_timing", "shell_timeout_interval", "shutdown_kernel"),
    *("startup_timeout", "store_widget_state"),
}


class Holdout(Configurable):
    enabled = Bool(False, help="Set by `holdout.switch_on`.").tag(config=True)
    course_name = Unicode("", help="For `{{holdout.course}}` in a lab's text.").tag(config=True)
    course_staff = Unicode("", help="For `{{holdout.staff}}` in a lab's text.").tag(config=True)
    workers = Int(0, min=0, help="Submissions graded at once; 0 for one a core.").tag(config=True)
    scheduler = Unicode("", help="Address of a Dask scheduler to grade on.").tag(config=True)
    worker = List(Unicode(), help="A command that starts `holdout worker` elsewhere.").tag(
        config=True
    )
    container = Enum(
        [True, False, "docker", "podman"],
        default_value=None,
        allow_none=True,
        help="Grade in a container. By default, only where this machine cannot confine.",
    ).tag(config=True)
    container_base = Unicode("", help="The image that the container's is built on.").tag(
        config=True
    )
    read_only = List(Unicode(), help="More folders that students' code may read.").tag(config=True)
    moved_folders = Dict(
        Unicode(), help="Set by `holdout new-term`: where an archive has those of `read_only`."
    ).tag(config=True)
    environment = Dict(Unicode(), help="Variables for students' code.").tag(config=True)
    confine = Bool(True, help="False runs students' code with your rights.").tag(config=True)
    reuse_fits = Bool(True, help="Share fits, and spare illustrations.").tag(config=True)
    public_files = Dict(
        List(Unicode()), help="For a lab, files to release although they seem to hold a solution."
    ).tag(config=True)
    judge_files = Dict(
        help="For a lab, a function from the course's folder to {name: bytes} for its judge alone."
    ).tag(config=True)

    cell_seconds = Float(60, min=0.1, help="Time limit of a cell.").tag(**_LIMIT)
    notebook_seconds = Float(900, min=0.1, help="Time limit of a notebook.").tag(**_LIMIT)
    memory_mb = Int(4096, min=1, help="Memory limit of a submission.").tag(**_LIMIT)
    processes = Int(64, min=1, help="Limit on processes and threads.").tag(**_LIMIT)
    disk_mb = Int(512, min=1, help="Limit on the files that a submission writes.").tag(**_LIMIT)
    output_mb = Float(10, min=0.001, help="Limit on a cell's output.").tag(**_LIMIT)
    submission_mb = Int(100, min=1, help="Limit on a submission's size.").tag(config=True)


def limits(config: Config) -> dict[str, Any]:
    """The limits on running a submission, by name."""
    settings = Holdout(config=config)
    found = {name: getattr(settings, name) for name in settings.trait_names(limit=True)}
    if "cell_seconds" not in config.Holdout and "timeout" in _set_for_execute(config):
        seconds = max(0, Execute(config=config).timeout or 0)
        if "notebook_seconds" not in config.Holdout:
            found["notebook_seconds"] = max(settings.notebook_seconds, _CELLS_A_NOTEBOOK * seconds)
        found["cell_seconds"] = seconds or found["notebook_seconds"]
    return found


def marking_settings(config: Config, lab: str) -> dict[str, Any]:
    """Those that can change a mark, but for the limits. They are part of the lab's fingerprint."""
    settings, stock = Holdout(config=config), Execute(config=config)
    stderr = IgnorePattern(config=config)
    return {
        "execute": stock.enabled,
        "own_files": sorted(config.Autograde.get("exclude_overwriting", {}).get(lab, [])),
        "skip_tag": stock.skip_cells_with_tag,
        "kernel": stock.kernel_name,
        "ignored_stderr": stderr.pattern if stderr.enabled else "",
        "confine": settings.confine,
        "read_only": [
            (name, sampled_digest(shared_folder(config, name)))
            for name in sorted(settings.read_only)
        ],
        "environment": dict(settings.environment),
    }


def refuse_other_execute_settings(config: Config) -> None:
    """To leave one out silently could change marks."""
    stock, usual = Execute(config=config), Execute()
    for name in sorted(_set_for_execute(config) - _HONOURED - _IMMATERIAL):
        if stock.has_trait(name) and getattr(stock, name) != getattr(usual, name):
            raise HoldoutError(
                f"Holdout cannot honour your c.Execute.{name}. Remove that setting, or "
                "`holdout.switch_on(c)`, from nbgrader_config.py."
            )


def shared_folder(config: Config, name: str) -> Path:
    """Where one of `read_only` is."""
    place = os.path.expanduser(Holdout(config=config).moved_folders.get(name, name))
    return Path(os.path.abspath(Path(CourseDirectory(config=config).root, place)))


def _set_for_execute(config: Config) -> set[str]:
    return {name for section in Execute.section_names() for name in config.get(section, {})}

"""The settings under `c.Holdout` in `nbgrader_config.py`."""

from traitlets import Bool, Dict, Float, Int, Unicode
from traitlets.config import Configurable


class Holdout(Configurable):
    enabled = Bool(False, help="Set by `holdout.switch_on`.").tag(config=True)
    workers = Int(0, min=0, help="Submissions graded at once; 0 for one a core.").tag(config=True)
    scheduler = Unicode("", help="Address of a Dask scheduler to grade on.").tag(config=True)
    confine = Bool(True, help="False runs students' code with your rights.").tag(config=True)
    reuse_fits = Bool(True, help="Reuse the seeded fits that a lab lists.").tag(config=True)
    regrade_changed = Bool(
        False, help="Also regrade work whose files or master changed since it was graded."
    ).tag(config=True)
    judge_files = Dict(
        help="For a lab, a function from the course's folder to {name: bytes} for its judge alone."
    ).tag(config=True)

    cell_seconds = Float(60, min=0.1, help="Time limit of a cell.").tag(config=True)
    notebook_seconds = Float(900, min=0.1, help="Time limit of a notebook.").tag(config=True)
    memory_mb = Int(4096, min=1, help="Memory limit of a submission.").tag(config=True)
    processes = Int(64, min=1, help="Limit on processes and threads.").tag(config=True)
    disk_mb = Int(512, min=1, help="Limit on the files that a submission writes.").tag(config=True)
    output_mb = Float(10, min=0.001, help="Limit on a cell's output.").tag(config=True)
    submission_mb = Int(100, min=1, help="Limit on a submission's size.").tag(config=True)

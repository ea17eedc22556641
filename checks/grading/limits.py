"""Small limits, which a test can reach quickly."""

from holdout.runner.protocol.limits import Limits

LIMITS = Limits(
    cell_seconds=60, notebook_seconds=120, memory_mb=1024, processes=16, disk_mb=20, output_mb=1
)

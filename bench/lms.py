"""A large class as Canvas hands it over, for timing `holdout import` and `holdout export`."""

import csv
import zipfile
from pathlib import Path


def canvas_class(folder: Path, lab: str, notebooks: list[Path]) -> tuple[Path, Path]:
    """The zip and the gradebook sheet. Every tenth student is flagged late."""
    archive_path, sheet_path = folder / "submissions.zip", folder / "gradebook.csv"
    with (
        zipfile.ZipFile(archive_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        open(sheet_path, "w", encoding="utf-8", newline="") as sheet,
    ):
        rows = csv.writer(sheet)
        rows.writerow(["Student", "ID", "SIS Login ID", "Section", f"{lab} (88231)"])
        rows.writerow(["    Points Possible", "", "", "", "20.00"])
        for number, notebook in enumerate(notebooks):
            user, late = 40_000 + number, "LATE_" * (number % 10 == 9)
            rows.writerow([f"Number{number}, Student", user, f"student{number:04}", "A", ""])
            name = f"number{number}student_{late}{user}_{9_000_000 + number}_{notebook.name}"
            archive.write(notebook, name)
    return archive_path, sheet_path

"""Making, editing and comparing files."""

import csv
import io
import zipfile


def make_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def zip_bytes(files):
    return make_zip(io.BytesIO(), files).getvalue()


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def csv_rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def snapshot(folder):
    """Every file under `folder`, with its time of change."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def contents(folder):
    """Every file under `folder`, less Holdout's own state and the demo."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    skipped = {".holdout", "demo", "__pycache__"}
    return {p: p.read_bytes() for p in paths if skipped.isdisjoint(p.relative_to(folder).parts)}

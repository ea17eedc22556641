"""Builds the students' site: `python staff/site/build.py [LAB...]`, in the course's folder.

It reads only release/ and two pages of docs/, so the site holds nothing that a handout does not.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

from holdout.course import Course, write_single_file, write_zip
from holdout.errors import HoldoutError

HERE = Path(__file__).parent
DOWNLOADS = (
    "This page is for reading. To do the exercises and see the plots, download "
    "{{download}}`the lab as a zip <{lab}.zip>`, or "
    "{{download}}`as one notebook for Colab <../downloads/{lab}.ipynb>`."
)


def build(course: Course, labs: list[str], output: Path) -> None:
    """A failure leaves the earlier site as it was."""
    with tempfile.TemporaryDirectory() as scratch:
        pages, html = Path(scratch, "pages"), Path(scratch, "html")
        write_pages(course, labs, pages)
        options = ["--quiet", "--fail-on-warning", "-c", str(HERE), "-d", f"{scratch}/cache"]
        if build_main([*options, str(pages), str(html)]):
            raise HoldoutError("The site was not built. Mend what Sphinx reports above.")
        shutil.rmtree(output, ignore_errors=True)  # Or a lab that is withdrawn would stay.
        shutil.copytree(html, output)


def write_pages(course: Course, labs: list[str], pages: Path) -> None:
    for folder in ("labs", "downloads"):
        (pages / folder).mkdir(parents=True)
    for page in ("students.md", "glossary.md"):
        shutil.copy(course.root / "docs" / page, pages)
    listed = "\n".join(f"labs/{lab}" for lab in labs)
    index = (HERE / "index.md").read_text("utf-8").replace("LABS", listed)
    (pages / "index.md").write_text(index, "utf-8")
    for lab in labs:
        write_single_file(course, course.require_lab(lab), pages / "downloads" / f"{lab}.ipynb")
        write_zip(course, lab, pages / "labs" / f"{lab}.zip")
        nbformat.write(for_reading(course, lab), pages / "labs" / f"{lab}.ipynb")


def for_reading(course: Course, lab: str) -> nbformat.NotebookNode:
    """With the downloads below its title, and without the self-checks, which only run."""
    [path] = course.folder("release", lab).glob("*.ipynb")
    notebook = nbformat.read(path, 4)
    notebook.cells = [cell for cell in notebook.cells if not is_test(cell)]
    title, _, rest = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n```{{tip}}\n{DOWNLOADS.format(lab=lab)}\n```\n{rest}"
    return notebook


def is_test(cell: nbformat.NotebookNode) -> bool:
    kind = cell.metadata.get("nbgrader", {})
    return cell.cell_type == "code" and kind.get("grade") and not kind.get("solution")


if __name__ == "__main__":
    try:
        course = Course.load()
        build(course, sys.argv[1:] or course.labs(), course.root / "site")
    except HoldoutError as error:
        sys.exit(str(error))
    print(f"Open {course.root / 'site' / 'index.html'}")

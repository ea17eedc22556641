import shutil

import nbformat
from courses import REPOSITORY, small_lab
from processes import git


def test_the_documented_setting_shows_an_edit_as_text_and_hides_its_copies(tmp_path):
    def write(cells):
        for folder in ("source", "release"):
            (tmp_path / folder / "lab").mkdir(parents=True, exist_ok=True)
            notebook = nbformat.v4.new_notebook(cells=cells)
            nbformat.write(notebook, tmp_path / folder / "lab" / "lab.ipynb")

    (tmp_path / "staff").mkdir()
    for name in (".gitattributes", "staff/notebook_text.py"):
        shutil.copy(REPOSITORY / name, tmp_path / name)
    write(cells := small_lab())
    git(tmp_path, "init", "-q")
    git(tmp_path, "config", "diff.notebook.textconv", "python3 staff/notebook_text.py")
    git(tmp_path, "add", ".")
    cells[1].source = 'numbers = ["é"]'
    cells[4].metadata.nbgrader.points = 7
    write(cells)
    lines = git(tmp_path, "diff").splitlines()
    added = [line for line in lines if line[0] == "+" and line[:3] != "+++"]
    assert added == [
        '+numbers = ["é"]',
        '+# %% code double-test locked grade points=7 {"holdout": {"title": "Doubling"}}',
    ]

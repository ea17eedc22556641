"""A lab that is built from its solution: what students are told, and what an author is told."""

import json
import re
import runpy
import shutil
import zipfile

import nbformat
import pytest
from courses import (
    LAB,
    STOCK,
    answered,
    autograde,
    by_id,
    cell,
    convert,
    copy_course,
    hidden,
    make_course,
    marks,
    solution,
    submit,
)
from disk import replace_in
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.converters import GenerateAssignment
from rounds import holdout

from holdout import selfcheck
from holdout.authoring.notebooks import answer_texts
from holdout.authoring.outline import outline_faults
from holdout.course import Course, Hold, read_lab, read_standings
from holdout.course.labs.selfchecks import kit
from holdout.grading import expected

SETUP = """import matplotlib.pyplot as plt, numpy as np, pandas as pd
from sklearn.neighbors import KNeighborsRegressor as Near
from sklearn.tree import DecisionTreeRegressor as Tree
import tests as t
x = np.array([[1.0], [2], [4], [8], [9]])
y = np.sqrt(x[:, 0])"""
PLOT = "ax = plt.subplots()[1]; ax.plot(x, y); ax.set_xlabel('x')"
# Each name's solution, and the options of its test.
EXERCISES = {
    "mean": ("mean = y.mean()", 'mistakes={"It is the sum.": lambda: y.sum()}'),
    "roots": ("roots = y", ""),
    "table": ("table = pd.DataFrame({'x': x[:, 0], 'name': list('abcde')})", ""),
    "sizes": ("sizes = {'rows': 5, 'ends': (1, 9)}", ""),
    "tree": ("tree = Tree(max_depth=1).fit(x, y)", ""),
    "near": ("near = Near(2).fit(x, y)", "inputs=lambda: [(x + 0.1,)]"),
    "ax": (PLOT, ""),
    "half": ("half = lambda v: v / 2", "inputs=[(4,), (np.array([1, 3]),)]"),
    "pick": ("pick = 'b'", "options='abc'"),
}
# An answer, and what it is told. With no text, it is right.
ANSWERS = [
    ("mean = float(sum(y) / 5)", ""),
    ("mean = y.sum()", "It is the sum"),
    ("mean = -y.mean()", "wrong sign"),
    ("mean = round(y.mean(), 2)", "rounded"),
    ("mean = y.mean() * 1.00001", "is not right"),
    ("roots = pd.Series(y, index=list('edcba'))", ""),
    ("roots = y.reshape(-1, 1).tolist()", ""),
    ("roots = y[::-1]", "another order"),
    ("roots = y[1:]", "should hold 5 numbers, and it holds 4"),
    ("table = pd.DataFrame({'name': list('abcde'), 'x': [1, 2, 4, 8, 9]})", ""),
    ("table = pd.DataFrame({'x': x[:, 0]})", "lacks the columns ['name']"),
    ("table = pd.DataFrame({'x': y, 'name': list('abcde')})", "The column `x` of `table` is not"),
    ("sizes = {'ends': [1.0, 9], 'rows': 5}", ""),
    ("sizes = {'rows': 4, 'ends': (1, 9)}", "`sizes['rows']` is not right"),
    ("tree = Tree(max_depth=1, random_state=5).fit(x, y)", ""),
    ("tree = Tree(max_depth=1)", "has not been fitted"),
    ("tree = Tree(max_depth=2).fit(x, y)", "settings ['max_depth']"),
    ("tree = Tree(max_depth=1).fit(x[1:], y[1:])", "rows that it is fitted on"),
    ("tree = Tree", "is a class"),
    ("near = Near(2, algorithm='brute').fit(x, y)", ""),
    ("near = Near(3).fit(x, y)", "`near.predict(…)` is not right"),
    (PLOT.replace("plot(x", "scatter(x") + "; ax.axhline(0)", ""),
    (PLOT.replace("x, y", "y, x"), "along its x axis"),
    (PLOT.replace("set_xlabel", "set_title"), "x axis of `ax` has no label"),
    ("half = lambda v: 0.5 * v", ""),
    ("half = lambda v: v", "`half(4)` is not right"),
    ("pick = '(B)'", ""),
    ("pick = 'z'", "not one of the options"),
]
ONLY_IN_GRADING = [("half = lambda v: v // 2", "`half(…)`"), ("pick = 'a'", "not the right option")]


def lab_cells():
    cells = [cell("intro", "{{holdout.course}}, by {{ holdout.due }}", markdown=True)]
    cells += [new_markdown_cell("Ours alone.", metadata={"tags": ["staff-only"]})]
    cells += [cell("setup", SETUP)]
    for name, (code, options) in EXERCISES.items():
        test = hidden(f"t.like_solution({name!r}, 1, {options})")
        cells += [
            cell(name, f"{name} = ...\n{solution(code)}", solution=True),
            cell(f"{name}-test", f"import tests as t\nt.check({name!r})\n{test}", points=1),
        ]
    return cells


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("kit"), lab_cells())
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.Deadlines.due = {'lab': '2999-03-01 12:00'}\n")
        config.write("c.Deadlines.timezone = 'UTC'\n")
        config.write("c.ClearSolutions.code_stub = {'python': '# TODO'}\n")
    holdout(course, "release")
    return Course.load(course.root)


@pytest.fixture
def course(built, tmp_path):
    return copy_course(built, tmp_path / "course")


def source_of(course):
    return course.folder("source", LAB) / f"{LAB}.ipynb"


def solved(course):
    return answered(course, answer_texts(nbformat.read(source_of(course), 4)))


def run_in(folder, notebook):
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": folder}}).execute()
    return notebook


def test_no_two_modules_of_the_kit_define_one_name():
    names = re.findall(r"(?m)^(?:def |class |(?=\w+(?::.*)? = ))(\w+)", kit())
    assert len(names) == len(set(names))
    assert "from holdout" not in kit() and len(selfcheck.MODULES) == kit().count("\n# %% ")


def test_self_checks_and_hidden_tests_name_what_differs(course):
    entries = [
        f"[[{code.split()[0]}]]\nname = '{number}'\ncode = {json.dumps(code)}\n"
        + (f"hint = {json.dumps(hint)}\n" if hint else "")
        + ("hidden = true\n" if unseen else "")
        for number, ((code, hint), unseen) in enumerate(
            [(each, False) for each in ANSWERS]
            + [(each, True) for each in [*ANSWERS, *ONLY_IN_GRADING] if each[1]]
        )
    ]
    (course.root / "staff/bank").mkdir()
    (course.root / "staff/bank/lab.toml").write_text("\n".join(entries))
    assert "the solution earns all 9 automatic points" in holdout(course, "check")


def test_students_get_no_value_no_staff_cell_and_the_courses_facts(course):
    holdout(course, "handout", LAB, "--no-check", "-o", path := course.root / "lab.zip")
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert "course, by 2999-03-01 12:00 UTC" in files["lab/lab.ipynb"]
    assert not re.search(r"Ours alone|2\.04852|2\.82842", "".join(files.values()))
    assert (
        "'pick': {'form': {'kind': 'choice', 'options': 'abc'}, 'arguments': None}"
        in files["lab/tests.py"]
    )
    assert re.search(r"(?m)^scikit-learn==\d+\.\d+\.\*$", files["lab/requirements.txt"])


def test_rewording_keeps_the_outline_and_only_new_code_runs_the_solution(course, monkeypatch):
    before = read_lab(course, LAB)
    replace_in(source_of(course), "It is the sum.", "That adds them up.")
    holdout(course, "release")
    after = read_lab(course, LAB)
    assert after.outline == before.outline and b"That adds them up." in after.files["tests.py"]
    monkeypatch.delattr(expected, "run_versions")
    replace_in(source_of(course), "by {{", "due {{")
    assert "lab: released" in holdout(course, "release")
    replace_in(source_of(course), "pick = 'b'", "pick = 'c'")
    assert "has changed since its values were stored" in holdout(course, "check", status=1)


@pytest.mark.parametrize(
    ("added", "message"),
    [
        (
            "@t.self_check\ndef check_it(mean):\n    print(y)",
            "`check_it` uses `y`, which students'",
        ),
        ("@t.shared\ndef close():\n    pass", "defines `close`, and so does the kit"),
        ("t.remember('pick', lambda: 1)", "stores two values as 'pick'"),
        ("t.remember('other', lambda: 1 / 0)", "stops in lab.ipynb, more: ZeroDivisionError"),
    ],
)
def test_an_authors_mistake_is_named(course, added, message):
    notebook = nbformat.read(source_of(course), 4)
    notebook.cells.append(cell("more", f"import tests as t\n{hidden(added)}", points=0))
    nbformat.write(notebook, source_of(course))
    assert message in holdout(course, "release", status=1)


def test_the_values_outlast_a_source_that_cannot_be_read(course):
    source_of(course).write_text("{")
    holdout(course, "release", status=1)
    assert "mean" in json.loads(read_lab(course, LAB).files["private/expected.json"])["private"]


def test_an_edit_to_the_generated_file_is_not_overwritten(course):
    replace_in(course.folder("source", LAB) / "tests.py", "_SLOW_SECONDS = 30", "_SLOW_SECONDS = 9")
    assert "was edited" in holdout(course, "release", status=1)


def test_an_author_needs_no_release_to_try_a_test(course):
    notebook = nbformat.read(source_of(course), 4)
    by_id(notebook)["mean"].source = "mean = 7"
    check = "@t.self_check\ndef check_new(mean):\n    t.require(np.isnan(mean), 'New.', 'it.')"
    notebook.cells.append(new_code_cell(f"t.check_new()\n{check}"))
    ran = run_in(course.folder("source", LAB), notebook)
    assert by_id(ran)["mean-test"].outputs[-1].data["text/plain"] == "1"
    assert ran.cells[-1].outputs[0].evalue.startswith("New.")


def test_stock_nbgrader_gives_the_solution_everything_and_the_release_nothing(course):
    (course.root / "nbgrader_config.py").write_text(STOCK)
    (course.root / "gradebook.db").unlink()
    notebook = nbformat.read(source_of(course), 4)
    del notebook.cells[1]  # Stock nbgrader would release the staff's cell.
    nbformat.write(notebook, source_of(course))
    course = Course.load(course.root)
    convert(GenerateAssignment, course, force=True)
    submit(course, "right", solved(course))
    submit(course, "untouched", answered(course, {}))
    autograde(course)
    assert [sum(marks(course, who).values()) for who in ("right", "untouched")] == [9, 0]


def test_a_check_that_passed_only_with_other_versions_holds_the_mark(course, tmp_path):
    folder = shutil.copytree(course.folder("release", LAB), tmp_path / "home")
    saved = run_in(folder, answered(course, {"mean": "mean = y.mean()"}))
    assert "Not attempted" in by_id(saved)["roots-test"].outputs[0].data["text/html"]
    by_id(saved)["mean"].source = "mean = pd.Series(y, index=list('abcde')).mean_of_old()"
    submit(course, "same-versions", saved)
    noted = by_id(saved)["mean-test"].outputs[0].data
    noted["text/plain"] = re.sub(r"pandas \S+", "pandas 1.5.3,", noted["text/plain"])
    submit(course, "older-pandas", saved)
    holdout(course, "grade", LAB)
    standings = read_standings(course, LAB)
    assert [who for who in standings if Hold.DOUBT in standings[who].holds] == ["older-pandas"]
    assert (
        "pandas 1.5 and not"
        in (course.folder("autograded", LAB, "older-pandas") / "lab.ipynb").read_text()
    )


def test_a_student_takes_their_answers_into_a_corrected_lab(course, tmp_path, capsys):
    old = answered(course, {"mean": "mean = y.mean()", "pick": "pick = 'b'"})
    old.cells.insert(3, new_code_cell("my_note = 1"))
    nbformat.write(old, path := tmp_path / "mine.ipynb")
    before = path.read_bytes()
    replace_in(source_of(course), "roots = ...", "roots = ...  # Corrected.")
    replace_in(source_of(course), "pick = ...", "pick = ...  # A letter.")
    holdout(course, "release")
    folder = shutil.copytree(course.folder("release", LAB), tmp_path / "new")
    folder.chmod(0o755)
    for _ in range(2):
        runpy.run_path(folder / "tests.py")["take_answers"](path)
    assert "compare yours with the new ones: ['pick']" in capsys.readouterr().out
    assert path.read_bytes() == before and (folder / "lab-with-answers-2.ipynb").exists()
    moved = nbformat.read(folder / "lab-with-answers.ipynb", 4)
    assert [each.source for each in moved.cells[2:4]] == ["mean = y.mean()", "my_note = 1"]
    assert "Corrected" in by_id(moved)["roots"].source
    submit(course, "moved", moved)
    autograde(course)
    assert sum(marks(course, "moved").values()) == 2


@pytest.mark.parametrize(
    ("intro", "first", "second", "fault"),
    [
        ("There are 5 points.", "Exercise 1 (2 points)", "Exercise 2a (3 points, written)", None),
        ("```\n# Exercise 9 (1 point)\n```", "Task 1.1", "Task 1.2", None),
        (
            "There are 6 points.",
            "Exercise 1",
            "Exercise 2",
            "It says 6 points, but the cells have 5.",
        ),
        ("", "Exercise 1 (1 point)", "Exercise 2", "stands over cells that have 2 points"),
        ("# Part 1 (4 points)", "Exercise 1", "Exercise 2", "stands over cells that have 5 points"),
        ("", "Exercise 1", "Exercise 1", "Exercise 1 follows Exercise 1."),
        ("", "Exercise 2", "Exercise 3", "whose title is “Exercise 1: One”"),
    ],
)
def test_the_texts_points_and_numbers_must_be_the_cells(intro, first, second, fault):
    cells = [new_markdown_cell(intro), new_markdown_cell(f"## {first}")]
    cells += [cell("one", "", points=2, title="Exercise 1: One"), new_markdown_cell(f"## {second}")]
    found = [each.problem for each in outline_faults([*cells, cell("two", "", points=3)])]
    assert [fault in each for each in found] == [True] * bool(fault)


def test_a_new_lab_overwrites_nothing(course):
    assert "is there already" in holdout(course, "new-lab", LAB, status=1)
    assert "cannot be called" in holdout(course, "new-lab", "../up", status=1)

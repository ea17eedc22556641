"""Each kind of damage to cells, with the marks that the repaired notebook earns when it is run."""

import copy
import cProfile

import courses
import nbformat
import pytest
from courses import by_id
from damage import Lab, index, new_cell, retype, saved, strip, twin
from nbgrader.utils import compute_checksum, is_solution
from repaired import FULL, LAB, earned, repaired

from holdout.repair import rebuild

pytestmark = pytest.mark.quick

DOUBLE, TOTAL, WHY = (courses.ANSWERS[name] for name in ("double", "total", "why"))
WRONG = "def double(x):\n    return 3"


def edit(cells, cell_id, source):
    cells[index(cells, cell_id)].source = source


def stub(cells, cell_id):
    edit(cells, cell_id, by_id(LAB.released)[cell_id].source)


def after(cells, cell_id, *added):
    at = index(cells, cell_id) + 1
    cells[at:at] = added


def take(cells, cell_id):
    return cells.pop(index(cells, cell_id))


def retyped(name, place, source=None, kind="code"):
    def damage(cells):
        stub(cells, name)
        after(cells, place, new_cell(source or courses.ANSWERS[name], kind))

    return damage


def typed_into(name, host, layout):
    def damage(cells):
        stub(cells, name)
        given = by_id(LAB.released)[host].source
        edit(cells, host, layout.format(given=given, answer=courses.ANSWERS[name]))

    return damage


def merged(keeper, *names):
    def damage(cells):
        edit(cells, keeper, "\n\n".join(cells[index(cells, name)].source for name in names))
        for name in set(names) - {keeper}:
            take(cells, name)

    return damage


def split(name, *parts, same_metadata=True):
    def damage(cells):
        cell = cells[index(cells, name)]
        cell.source = parts[0]
        after(cells, name, *(twin(cell, p) if same_metadata else new_cell(p) for p in parts[1:]))

    return damage


def moved(name, place):
    return lambda cells: after(cells, place, take(cells, name))


def copied(name, place, source=None):
    return lambda cells: after(cells, place, twin(cells[index(cells, name)], source))


def changed_in_type(name):
    def damage(cells):
        cells[index(cells, name)] = retype(cells[index(cells, name)])

    return damage


def several(*damages):
    return lambda cells: [damage(cells) for damage in damages]


def edited(name, source):
    return lambda cells: edit(cells, name, source)


def deleted(*names):
    return lambda cells: [take(cells, name) for name in names]


DAMAGE = {
    "answer copied": copied("double", "double"),
    "answer copied to the end": copied("total", "why"),
    "test copied": copied("total-test", "intro"),
    "stub pasted below the answer": copied("double", "double", LAB.released.cells[3].source),
    "copy holds the answer": several(copied("double", "double"), lambda c: stub(c, "double")),
    "distant copy holds the answer": several(copied("double", "why"), lambda c: stub(c, "double")),
    "copy used for another answer": several(
        copied("double", "total", TOTAL), lambda c: stub(c, "total")
    ),
    "given cells deleted": deleted("intro", "setup", "total-task"),
    "tests deleted": deleted("double-test", "total-test"),
    "all but the answers deleted": deleted(
        *(cell.id for cell in LAB.master.cells if not is_solution(cell))
    ),
    "answer moved below its test": moved("double", "double-test"),
    "answer moved to the top": moved("total", "intro"),
    "test moved to the top": moved("total-test", "intro"),
    "setup moved to the end": moved("setup", "why"),
    "answer moved up for another to use": several(
        moved("total", "setup"), edited("double", "two = total // 21\ndouble = lambda x: two * x")
    ),
    "function split": split("double", "def double(x):", "    y = 2 * x", "    return y"),
    "function split, bare half": split(
        "double", "def double(x):\n    y = x", "    return 2 * y", same_metadata=False
    ),
    "line split": split("total", "total = sum(num", "bers)"),
    "split between statements": split("total", "total = 0", "total += sum(numbers)"),
    "second half below the test": several(
        edited("total", "parts = list(numbers)"),
        lambda c: after(c, "total-test", new_cell("total = sum(parts)")),
    ),
    "given cell split": split("intro", "# A small lab", "With a formula: $x^2$."),
    "answer merged into its test": merged("double-test", "double", "double-test"),
    "test merged into its answer": merged("double", "double", "double-test"),
    "answer merged into its task": merged("total-task", "total-task", "total"),
    "question and answer merged": merged("why-task", "why-task", "why"),
    "two answers merged": merged("double", "double", "total"),
    "everything merged": merged("setup", *(cell.id for cell in LAB.master.cells)),
    "answer made Markdown": changed_in_type("double"),
    "test made Markdown": changed_in_type("total-test"),
    "written answer made code": changed_in_type("why"),
    "retyped above": retyped("double", "double-task"),
    "retyped below": retyped("double", "double"),
    "retyped after the test": retyped("double", "double-test"),
    "retyped at the end": retyped("double", "why"),
    "retyped at the top": retyped("double", "intro"),
    "retyped in Markdown": retyped("total", "total", kind="markdown"),
    "retyped, and the cell deleted": several(retyped("total", "total"), deleted("total")),
    "retyped at the end with a helper": several(
        retyped("total", "why", "total = add(numbers)"),
        lambda c: after(c, "why", new_cell("add = sum")),
    ),
    "retyped in two steps after the test": several(
        lambda c: after(c, "total-test", new_cell("total += sum(numbers)")),
        retyped("total", "total-test", "total = 0"),
    ),
    "typed above the test's line": typed_into("double", "double-test", "{answer}\n{given}"),
    "typed below the test's line": typed_into("total", "total-test", "{given}\n{answer}"),
    "typed over the test": typed_into("total", "total-test", "{answer}"),
    "typed into a given cell": typed_into("total", "setup", "{given}\n{answer}"),
    "import added to a given cell": several(
        edited("setup", "import math\nnumbers = [int(n) for n in open('C:/numbers.txt')]"),
        edited("total", "total = math.fsum(numbers)"),
    ),
    "given value changed": edited("setup", LAB.master.cells[1].source + "\nnumbers = [1]"),
    "test overwrites the answer": edited(
        "total-test", "total = 1\nassert total, 'The total is not positive.'"
    ),
    "written in a new cell": retyped("why", "why", kind="markdown"),
    "written above its cell": retyped("why", "why-task", kind="markdown"),
    "written in a code cell": retyped("why", "why"),
    "written as a comment": retyped("why", "why", "# " + WHY),
    "written below the question": typed_into("why", "why-task", "{given}\n\n{answer}"),
    "written on the question's line": typed_into("why", "why-task", "{given} {answer}"),
}


@pytest.mark.parametrize("stripped", [False, True], ids=["metadata", "stripped"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_right_work_keeps_full_marks(kind, stripped):
    notebook = LAB.handed_in(courses.ANSWERS)
    DAMAGE[kind](notebook.cells)
    if stripped:
        strip(notebook.cells)
    result = repaired(notebook)
    assert earned(result.notebook) == FULL
    assert by_id(result.notebook)["why"].source == WHY
    assert result.repairs


@pytest.mark.parametrize("answers", [{}, courses.ANSWERS], ids=["untouched", "solved"])
def test_a_sound_notebook_is_left_as_it_is(answers):
    notebook = LAB.handed_in(answers)
    after(notebook.cells, "setup", new_cell("print(numbers)"), new_cell(""))
    after(notebook.cells, "total-test", new_cell("print(total, undefined)"))
    result = repaired(notebook)
    assert result.repairs == []
    hidden = {"double-test", "total-test"}
    expected = [(by_id(LAB.master)[c.id] if c.id in hidden else c).source for c in notebook.cells]
    assert [cell.source for cell in result.notebook.cells] == expected


@pytest.mark.parametrize("ending", ["\r\n", "  \n", "\n\n"])
def test_an_editors_line_ends_are_no_attempt(ending):
    notebook = LAB.handed_in({})
    for cell in notebook.cells:
        cell.source = (cell.source + "\n").replace("\n", ending)
    result = repaired(notebook)
    assert result.repairs == []
    assert all(compute_checksum(c) == c.metadata.nbgrader.checksum for c in result.notebook.cells)


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize(
    ("damage", "flagged"),
    [
        (several(copied("double", "double"), edited("double", WRONG)), "double"),
        (
            several(retyped("double", "double"), lambda c: after(c, "double", new_cell(WRONG))),
            "double",
        ),
        (lambda c: after(c, "why", new_cell(WRONG)), "double"),
        (copied("why", "why", "Because seen rows tell the truth."), "why"),
        (retyped("why", "intro", kind="markdown"), None),
    ],
)
def test_real_doubt_is_flagged(damage, flagged, stripped):
    notebook = LAB.handed_in(courses.ANSWERS)
    damage(notebook.cells)
    sources = [cell.source for cell in notebook.cells]
    if stripped:
        strip(notebook.cells)
    result = repaired(notebook)
    assert {repair.grade_id for repair in result.repairs if repair.review} == {flagged}
    assert earned(result.notebook) == FULL
    kept = "\n".join(cell.source for cell in result.notebook.cells)
    assert all(source in kept for source in sources if "TODO" not in source)


def test_the_source_notebook_needs_no_repair():
    result = repaired(nbformat.v4.new_notebook(cells=courses.small_lab()))
    assert (earned(result.notebook), result.repairs) == (FULL, [])
    assert len(result.notebook.cells) == len(LAB.master.cells)


def test_a_wrong_answer_stays_wrong_when_its_test_is_gutted():
    notebook = LAB.handed_in({**courses.ANSWERS, "double": WRONG})
    edit(notebook.cells, "double-test", "pass")
    assert earned(repaired(notebook).notebook) == {"double-test": 0, "total-test": 3}


def test_a_deliberate_second_run_of_a_given_cell_is_kept():
    notebook = LAB.handed_in(courses.ANSWERS)
    after(notebook.cells, "double-test", new_cell("numbers.clear()"), twin(notebook.cells[1]))
    assert earned(repaired(notebook).notebook) == FULL


def test_a_retyped_answer_can_use_the_lines_that_its_stub_gave():
    cells = courses.small_lab()
    edit(cells, "total", f"start = 0\ntotal = ...\n{courses.solution('')}\nshown = total + start")
    edit(cells, "total-test", "assert total == shown == 42")
    lab = Lab(cells)
    notebook = lab.handed_in({"double": DOUBLE})
    after(notebook.cells, "total-task", new_cell("total = sum(numbers, start)"))
    assert earned(repaired(notebook, lab).notebook) == FULL


def test_nothing_survives_of_a_students_metadata():
    notebook = LAB.handed_in(courses.ANSWERS)
    forged = twin(notebook.cells[4], "pass")
    forged.metadata.nbgrader.grade_id = "bonus"
    notebook.cells.append(forged)
    notebook.metadata.update(holdout={"judge": False}, widgets={}, kernelspec={"name": "conda"})
    for cell in notebook.cells:
        cell.id = "double"
        cell.metadata.update(holdout={"verdict": {}}, tags=["skip-execution"])
        cell.metadata.nbgrader.update(points=99, schema_version=1)
    result = repaired(notebook)
    assert result.notebook.cells[-1].metadata == {}
    assert earned(result.notebook) == FULL
    messages = " ".join(repair.message for repair in result.repairs)
    assert "'conda'" in messages and "another schema" in messages


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize("solved", [False, True])
@pytest.mark.parametrize(
    "earlier",
    [
        deleted("total-test"),
        edited("total-test", "assert total != 0, 'The total is zero, which it cannot be.'"),
        edited("why-task", "Why do we hold data out?"),
        lambda c: after(c, "total-test", courses.cell("old-test", "assert total < 0", points=9)),
        lambda c: after(c, "setup", courses.cell("old", courses.solution(""), solution=True)),
    ],
    ids=["test added", "test reworded", "question reworded", "test removed", "answer removed"],
)
def test_work_on_an_earlier_release(earlier, solved, stripped):
    cells = courses.small_lab()
    earlier(cells)
    notebook = Lab(cells).handed_in(courses.ANSWERS if solved else {})
    if stripped:
        strip(notebook.cells)
    result = repaired(notebook)
    assert earned(result.notebook) == (FULL if solved else dict.fromkeys(FULL, 0))
    assert by_id(result.notebook)["why"].source == (WHY if solved else "YOUR ANSWER HERE")


def test_an_earlier_releases_stub_is_no_attempt():
    notebook = Lab(courses.small_lab(), "# TODO: your code here\nraise OSError").handed_in({})
    assert repaired(notebook).answered == 0


@pytest.fixture(scope="module")
def other_course():
    """Plain cells, a task with a mark scheme, nbgrader's own stub, and no cell ids."""
    cells = courses.small_lab()
    for cell in cells[:3]:
        cell.metadata = {}
    task = courses.cell("task", "Plot it.\n=== BEGIN MARK SCHEME ===\nx\n=== END MARK SCHEME ===")
    task = retype(task)
    task.metadata.nbgrader.update(task=True, points=1)
    lab = Lab(
        [new_cell("NAME = ''"), *cells, task], "# YOUR CODE HERE\nraise NotImplementedError()"
    )
    lab.released.cells[-1].source = "Plot it."
    return lab


@pytest.mark.parametrize("damage", [None, deleted("setup"), moved("total", "intro")])
def test_another_courses_notebook(other_course, damage):
    lab = copy.deepcopy(other_course)
    notebook = lab.handed_in(courses.ANSWERS)
    notebook.cells[0].source = "NAME = 'All Right'"
    notebook.cells.append(new_cell("The plot shows nothing.", "markdown"))
    if damage:
        damage(notebook.cells)
    for cell in [*notebook.cells, *lab.master.cells]:
        del cell["id"]
    result = repaired(notebook, lab)
    assert earned(result.notebook) == FULL
    assert result.notebook.cells[0].source == "NAME = 'All Right'"
    assert len(result.notebook.cells) == len(lab.master.cells) + 1
    assert bool(result.repairs) == bool(damage)


def test_outputs_are_kept_only_on_request():
    notebook = LAB.handed_in(courses.ANSWERS)
    shown = {"output_type": "stream", "name": "stdout", "text": ["a\n", "b"]}
    notebook.cells[4].update(outputs=[shown, {"output_type": "odd"}, 7], execution_count=3)
    kept = repaired(notebook, keep_outputs=True).notebook.cells[4]
    assert kept.outputs == [nbformat.v4.new_output("stream", text="a\nb")]
    assert kept.execution_count == 3
    assert repaired(notebook).notebook.cells[4].outputs == []


def test_a_written_answer_keeps_its_picture():
    notebook = LAB.handed_in({})
    notebook.cells.append(new_cell("![plot](attachment:a.png)", "markdown"))
    notebook.cells[-1].attachments = pictures = {"a.png": {"image/png": "AAAA"}}
    assert by_id(repaired(notebook).notebook)["why"].attachments == pictures


@pytest.mark.parametrize(
    "make",
    [
        lambda n: new_cell(f"total = v{n - 1}\nv{n} = v{n + 1}"),
        lambda n: new_cell(f"Note {n}.", "markdown"),
        lambda n: new_cell(f"    broken({n}"),
        lambda n: twin(LAB.released.cells[n % 10], f"total = {n}"),
        lambda n: twin(LAB.released.cells[n % 10]),
    ],
    ids=["code", "prose", "broken", "claims", "copies"],
)
def test_work_grows_with_the_cells_and_no_faster(make):
    def calls(count):
        notebook = LAB.handed_in({})
        notebook.cells += map(make, range(count))
        files = {"lab.ipynb": saved(notebook)}
        with cProfile.Profile() as profile:
            rebuild(files, {"lab": LAB.master})
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(2000) < 15 * calls(200)

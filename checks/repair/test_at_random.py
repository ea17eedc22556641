"""Seeded random damage: right work keeps its marks, and an untouched notebook gains none."""

import functools
from random import Random

import courses
import nbformat
import pytest
from courses import by_id
from damage import Lab, at_random, index, new_cell, saved, strip
from nbgrader.utils import compute_checksum, is_solution
from repaired import FULL, LAB, earned, repaired

from holdout.errors import Unreadable
from holdout.notebook.code import read_code
from holdout.repair import rebuild

SOURCES = sorted((courses.REPOSITORY / "source").glob("*/*.ipynb"))
each_real_lab = pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)


@functools.cache
def real_lab(path):
    return Lab(nbformat.read(path, 4).cells)


def damaged(lab, answers, seed, times):
    notebook = lab.handed_in(answers)
    done = at_random(notebook, lab, Random(seed), times)
    return repaired(notebook, lab), f"seed {seed}: {done}"


def is_blank(cell):
    return compute_checksum(cell) == cell.metadata.nbgrader.checksum


def test_the_small_lab_keeps_full_marks():
    for seed in range(250):
        result, done = damaged(LAB, courses.ANSWERS, seed, times=4)
        assert earned(result.notebook) == FULL, done
        flagged = any(repair.review and repair.grade_id == "why" for repair in result.repairs)
        assert by_id(result.notebook)["why"].source.strip() == courses.ANSWERS["why"] or flagged, (
            done
        )


def test_the_untouched_small_lab_earns_nothing():
    for seed in range(250):
        result, done = damaged(LAB, {}, seed, times=4)
        assert not any(earned(result.notebook).values()), done
        assert is_blank(by_id(result.notebook)["why"]), done


def statements(notebook):
    cells = (read_code(cell.source) for cell in notebook.cells if cell.cell_type == "code")
    return [each.shape for code in cells for each in code.statements if not each.is_placeholder]


@each_real_lab
def test_a_real_lab_still_runs_all_its_code_in_order(path):
    lab = real_lab(path)
    sound = repaired(lab.handed_in(), lab)
    assert sound.repairs == []
    expected = statements(sound.notebook)
    for seed in range(8):
        result, done = damaged(lab, None, seed, times=6)
        found = iter(statements(result.notebook))
        assert all(shape in found for shape in expected), done
        written = (c for c in result.notebook.cells if is_solution(c) and c.cell_type != "code")
        assert not any(map(is_blank, written)), done


@each_real_lab
def test_an_untouched_real_lab_stays_unanswered(path):
    for seed in range(4):
        result, done = damaged(real_lab(path), {}, seed, times=6)
        assert all(is_blank(c) for c in by_id(result.notebook).values() if c.cell_type != "code"), (
            done
        )
        assert set(statements(result.notebook)) >= set(statements(real_lab(path).master)), done


@each_real_lab
def test_a_real_lab_answered_wholly_in_new_cells(path):
    lab = real_lab(path)
    notebook, stubs = lab.handed_in({}), by_id(lab.master)
    answers = {name: text for name, text in lab.answers.items() if stubs[name].cell_type == "code"}
    for name, text in answers.items():
        notebook.cells.insert(index(notebook.cells, name) + 2, new_cell(text))
    cells = by_id(repaired(notebook, lab).notebook)
    answers.pop("experiments", None)  # It asks for no name, so its code stays where it was typed.
    assert {name: cells[name].source for name in answers} == answers


@each_real_lab
def test_no_real_lab_passes_for_another(path):
    notebook = real_lab(path).handed_in()
    others = {other.stem: real_lab(other).master for other in SOURCES if other != path}
    for _ in ("as released", "stripped"):
        with pytest.raises(Unreadable, match="another lab"):
            rebuild({"lab.ipynb": saved(notebook)}, others)
        strip(notebook.cells)

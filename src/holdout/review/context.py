"""An answer as the TA sees it, with the student's code and plot that it is about."""

from holdout.notebook.answers import Answers
from holdout.notebook.cells import answers_of, is_test
from holdout.pages.feedback.cells import REACH, ShownCell, ShownCells
from holdout.pages.feedback.work import Exercise, MarkedWork


def in_context(work: MarkedWork, exercise: Exercise) -> tuple[list[ShownCell], list[ShownCell]]:
    """The cells of the answer, and those above it that it may be about."""
    cells, index = ShownCells(work), exercise.answer_cell
    if index is None:
        return [], []
    # A test may check several answer cells, and its mark is for them all.
    tested = [] if exercise.cell is None else answers_of(work.notebook.cells, exercise.cell)
    added_after = Answers(work.notebook.cells, work.source.cells).added_after
    answer = [cells[n] for own in tested or [index] for n in [own, *added_after(own)]]
    return answer, [] if exercise.question.is_test else _nearby(work, cells, index)


def _nearby(work: MarkedWork, cells: ShownCells, index: int) -> list[ShownCell]:
    """The last answer in code, the last plot and the last output, nearest first."""
    reach = list(enumerate(work.notebook.cells))[max(0, index - REACH) : index]
    above = [cells[n] for n, cell in reach[::-1] if cell.cell_type == "code" and not is_test(cell)]
    answers = [cell for cell in above if cell.is_answer]
    plots = [cell for cell in above if any(output.picture for output in cell.outputs)]
    results = [cell for cell in above if cell.outputs]
    chosen = answers[:1] + plots[:1] + results[:1] or above[:1]
    return [cell for cell in above if cell in chosen]

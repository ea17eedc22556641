"""The pairs that a person should look at: two students, or one and the lab's solution."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution, is_task

from holdout.course import Course, Lab, Standing, read_answer_texts, read_bank
from holdout.notebook.cells import answers_of, exercises, grade_id
from holdout.pages.leaderboard.entries import team_names
from holdout.pages.similar.matches import SharedText, find_matches
from holdout.pages.similar.pasted import SOLUTION, Solution, is_pasted
from holdout.pages.similar.tokens import CODE, PROSE, Kind, phrases_of
from holdout.pages.source import SourceNotebook

WEAKEST = 15  # The strength from which a pair is listed.


@dataclass(frozen=True)
class Pair:
    students: tuple[str, str]
    matches: list[tuple[str, SharedText]]  # With the question's title.

    @property
    def with_solution(self) -> bool:
        return self.students[1] == SOLUTION

    @property
    def strength(self) -> float:
        return sum(match.strength for _, match in self.matches)


def find_pairs(course: Course, lab: Lab, standings: dict[str, Standing]) -> list[Pair]:
    name, texts = lab.name, read_answer_texts(course, lab.name)
    folder = course.folder("source", name)
    sources = {each: SourceNotebook(folder / f"{each}.ipynb", lab.regions) for each in lab.masters}
    foreseen = {c.source for n in sources for c in [*lab.masters[n].cells, *sources[n].cells]}
    foreseen.update(code for each in read_bank(course, name) for code in each.cells.values())
    handed_out = {lab.regions.released(c.source) for n in sources for c in lab.masters[n].cells}
    given, released = (
        {kind: phrases_of(each, kind) for kind in (PROSE, CODE)} for each in (foreseen, handed_out)
    )
    authors = {student for student, standing in standings.items() if standing.is_author}
    teams = team_names(course, name, standings) if lab.judge_files else {}

    found, code_words = defaultdict(list), 0.0
    for notebook, master in lab.masters.items():
        for question, kind in _questions(master):
            title = sources[notebook].question(question, is_test=kind is CODE).title
            answers = {s: text for s, text in texts[notebook, question].items() if s in authors}
            for match in find_matches(answers, kind, given[kind]):
                one, other = match.students
                if one not in teams or teams[one] != teams.get(other):
                    found[match.students].append((title, match))
            solution = Solution(_solution(sources[notebook], question), kind, released[kind])
            code_words += solution.words if kind is CODE else 0
            for match in solution.found_in(answers):
                found[match.students].append((title, match))
    pairs = [Pair(students, matches) for students, matches in found.items()]
    listed = [
        pair
        for pair in pairs
        if (
            is_pasted([match for _, match in pair.matches], code_words)
            if pair.with_solution
            else pair.strength >= WEAKEST
        )
    ]
    return sorted(listed, key=lambda pair: (-pair.strength, pair.students))


def _solution(source: SourceNotebook, question: str) -> str:
    """What someone who has the source would put into the question's answer cells."""
    cells = source.cells
    for index, cell in enumerate(cells):
        if grade_id(cell) == question and is_solution(cell):
            return source.regions.model_and_scheme(cell.source)[0]
        if grade_id(cell) == question:
            return "\n".join(
                source.regions.solved(cells[n].source) for n in answers_of(cells, index)
            )
    return ""


def _questions(master: NotebookNode) -> Iterator[tuple[str, Kind]]:
    """One graded cell for each answer. A task stands for all of the work, so it comes last."""
    cells = master.cells
    chosen = {tests[0] for answers, tests in exercises(cells) if answers and tests}
    chosen |= {n for n, cell in enumerate(cells) if is_grade(cell) and is_solution(cell)}
    for index in sorted(chosen):
        yield grade_id(cells[index]), CODE if cells[index].cell_type == "code" else PROSE
    if not chosen and (task := next(filter(is_task, cells), None)):
        yield grade_id(task), PROSE

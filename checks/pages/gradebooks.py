"""Reading hand marks from a gradebook, and filling one with a class without grading it."""

import shutil

import nbformat
from courses import LAB, graded_notebook, graded_path
from nbgrader import api

from holdout.course.gradebook import provenance
from holdout.course.gradebook.marks import read_scorecards
from holdout.course.labs.lab import read_lab


def comments(course, cell="why"):
    with course.gradebook() as gradebook:
        rows = gradebook.db.query(api.Comment).filter(api.Comment.manual_comment.is_not(None))
        return {row.student.id: row.manual_comment for row in rows if row.name == cell}


def manual_marks(course, cell="why"):
    with course.gradebook() as gradebook:
        grades = gradebook.db.query(api.Grade).filter(api.Grade.manual_score.is_not(None))
        return {grade.student.id: grade.manual_score for grade in grades if grade.name == cell}


def add_copies(course, student, answers):
    """A copy of a graded student for each id in `answers`, with that written answer."""
    notebook = graded_notebook(course, student)
    master = read_lab(course, LAB).masters[LAB]
    with course.gradebook() as gradebook:
        [graded] = gradebook.find_submission(LAB, student).notebooks
        [card] = read_scorecards(gradebook, LAB, [student])
        originals = {grade.name: (grade.cell_id, grade.auto_score) for grade in graded.grades}
        for name, answer in answers.items():
            submission = api.SubmittedAssignment(
                assignment_id=graded.assignment.assignment_id, student=api.Student(id=name)
            )
            copy = api.SubmittedNotebook(notebook_id=graded.notebook_id, assignment=submission)
            grades = {n: api.Grade(cell_id=c, auto_score=s) for n, (c, s) in originals.items()}
            copy.grades = list(grades.values())
            copy.comments = [api.Comment(cell_id=each.cell_id) for each in graded.comments]
            gradebook.db.add(copy)
            gradebook.db.flush()
            for step in ("submitted", "autograded"):
                shutil.copytree(course.folder(step, LAB, student), course.folder(step, LAB, name))
            path = graded_path(course, name)
            path.unlink()
            notebook.cells[-1].source = answer
            nbformat.write(notebook, path)
            if card.run:
                found = provenance.answers_in(notebook, master, {})
                questions = {
                    g.id: provenance.Answered(found[n], card.marks[n].out_of, g.auto_score)
                    for n, g in grades.items()
                }
                provenance.record(gradebook.db, copy.id, card.run, questions)
        gradebook.db.commit()

"""`nbgrader generate_assignment`, and Formgrader's button for it."""

from nbgrader.converters import GenerateAssignment

from holdout.course import Course, release, users_mistake
from holdout.errors import HoldoutError
from holdout.grading.expected import store_expected


def generate_assignment(converter: GenerateAssignment) -> None:
    course, pattern = Course.of(converter), f"{converter.coursedir.notebook_id}.ipynb"
    converter.coursedir.student_id, student = ".", converter.coursedir.student_id
    try:
        converter.init_notebooks()  # It fails with nbgrader's own "Did you mean".
    finally:
        converter.coursedir.student_id = student
    failures = []
    for lab, _ in course.find("source", converter.coursedir.assignment_id, "."):
        folder = course.folder("release", lab)
        wanted = [folder / path.name for path in course.folder("source", lab).glob(pattern)]
        there = folder.exists() if pattern == "*.ipynb" else all(p.exists() for p in wanted)
        if there and not converter.force:
            converter.log.info("Skipping existing assignment: %s", folder)
        elif wanted:
            try:
                with course.changing(lab):
                    store_expected(course, lab)
                    update = release(converter, lab)
            except Exception as error:
                if not (cause := users_mistake(error)):
                    raise
                failures.append(cause)
                continue
            for line in update.notices:
                converter.log.warning("%s", line)
            converter.log.info("Released %s to %s", lab, folder)
    if failures:
        raise HoldoutError("\n".join(failures))

"""What a command does first: it finds the course and its labs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from holdout.errors import HoldoutError

if TYPE_CHECKING:
    from holdout.course import Course

FILE = click.Path(dir_okay=False, path_type=Path)


def load_course() -> "Course":
    from holdout.course import Course

    course = Course.load()
    click.get_current_context().with_resource(course.sharing())
    return course


def open_course(to_export: bool = False, to_read: bool = False) -> "Course":
    """Says so if the gradebook has lost marks. Unless `to_read`, backs it up now and at the end."""
    from holdout.course import back_up_new_marks, lost_marks, require_no_loss, unfinished_term

    course = load_course()
    if to_export:
        require_no_loss(course)
    elif loss := lost_marks(course):
        click.echo(f"Warning: {loss}", err=True)
    if unfinished := unfinished_term(course):
        raise HoldoutError(unfinished)
    if not to_read:
        back_up_new_marks(course)
        click.get_current_context().call_on_close(lambda: back_up_new_marks(course))
    return course


def open_lab(lab: str, to_export: bool = False, to_read: bool = False) -> tuple["Course", str]:
    course = open_course(to_export, to_read)
    return course, course.require_lab(lab)


def chosen_labs(course: "Course", lab: str | None) -> list[str]:
    """That one, or else all that have a notebook."""
    labs = [name for name in course.labs() if any(course.folder("source", name).glob("*.ipynb"))]
    if not labs:
        raise HoldoutError(f"There are no labs in {course.folder('source', '.')} yet.")
    return [course.require_lab(lab)] if lab else labs

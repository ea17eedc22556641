"""The term's page, for staff. It is a file, and the review server's home page."""

from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import quote

from holdout.course import Course
from holdout.pages.templates import render
from holdout.pages.term.table import Term, read_term

Link = Callable[[str, str | None], str]  # To a lab, or to one student's work in it.


def term_page(course: Course, link: Link | None = None, term: Term | None = None) -> str:
    """Without a `link`, it is to stand in reports/, beside the class pages."""
    return render(
        "term/page.html",
        title=course.directory.course_id or course.root.name,
        written=datetime.now(UTC),
        term=term or read_term(course),
        link=link or _class_page,
    )


def _class_page(lab: str, student: str | None) -> str:
    return "" if student else f"{quote(lab)}/index.html"

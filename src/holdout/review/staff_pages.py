"""The pages around the marking page: home, the queue of second looks, and a student's work."""

from collections.abc import Iterable
from urllib.parse import urlencode

from holdout.course import Course, Standing, read_students
from holdout.course.marking import count_second_looks
from holdout.pages.templates import render
from holdout.pages.term.page import term_page
from holdout.review.service import ReviewService


def link(lab: str, student: str | None = None) -> str:
    """To a lab's marking page, or to a student's whole work."""
    if student is None:
        return f"mark?{urlencode({'lab': lab})}"
    return f"work?{urlencode({'lab': lab, 'student': student})}"


def home(course: Course, marker: str) -> str:
    queued = sum(count_second_looks(course).values())
    bar = render("review/bar.html", queued=queued, marker=marker)
    return term_page(course, link).replace("<body>", f"<body>{bar}", 1)


def labs_in_queue(course: Course) -> list[str]:
    return sorted(count_second_looks(course).keys() & set(course.labs()))


def queue(services: Iterable[ReviewService], marker: str) -> str:
    rows = [row for service in services for row in service.second_looks()]
    return render("review/queue.html", rows=rows, marker=marker, link=link)


def students(service: ReviewService, marker: str) -> str:
    people = read_students(service.course)
    names = {who: people[who].name for who in service.students() if who in people}
    return render("review/students.html", lab=service.lab, names=names, marker=marker, link=link)


def whole_work(service: ReviewService, standing: Standing, marker: str) -> str:
    enrolled = read_students(service.course).get(standing.student)
    return render(
        "review/work.html",
        lab=service.lab,
        name=enrolled and enrolled.name,
        standing=standing,
        sheets=service.sheets_of(standing),
        other_labs=[
            lab
            for lab in service.course.labs()
            if lab != service.lab and service.course.students("autograded", lab, standing.student)
        ],
        marker=marker,
        link=link,
    )

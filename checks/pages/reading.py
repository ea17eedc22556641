"""Making the pages, and reading them as text or in a browser."""

from bs4 import BeautifulSoup
from courses import LAB, convert
from nbgrader.converters import GenerateFeedback

from holdout.pages.report.page import write_report

WIDTHS = (1280, 360)


def page_path(course, student):
    return course.folder("feedback", LAB, student) / f"{LAB}.html"


def feedback(course, student, **options):
    convert(GenerateFeedback, course, student=student, **options)
    return parsed(page_path(course, student))


def report(course):
    return parsed(write_report(course, LAB))


def parsed(path):
    return BeautifulSoup(path.read_text(), "html.parser")


def words(element):
    return " ".join(element.get_text().split())


def fits(tab):
    """Whether the page needs no sideways scrolling, on a desktop and on a phone."""
    for width in WIDTHS:
        tab.set_viewport_size({"width": width, "height": 800})
        if tab.evaluate("document.documentElement.scrollWidth") > width:
            return False
    return True

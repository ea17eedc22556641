from datetime import UTC, datetime

import nbformat
from courses import LAB, answered
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from rounds import configure, holdout, work, write

from holdout.course import time_handed_in


def test_a_round_through_the_exchange_beside_imported_work(course, tmp_path, monkeypatch):
    for name in ("exchange", "home"):
        (tmp_path / name).mkdir()
    course = configure(
        course,
        f"c.Exchange.root = {str(tmp_path / 'exchange')!r}",
        f"c.Exchange.cache = {str(tmp_path / 'cache')!r}",
    )
    monkeypatch.chdir(tmp_path / "home")

    def exchange(step):
        directory = CourseDirectory(config=course.config, assignment_id=LAB)
        make = getattr(ExchangeFactory(config=course.config), step)
        make(coursedir=directory, authenticator=Authenticator(config=course.config)).start()

    exchange("ReleaseAssignment")
    exchange("FetchAssignment")
    nbformat.write(answered(course), f"{LAB}/{LAB}.ipynb")
    exchange("Submit")
    between = datetime.now(UTC).replace(tzinfo=None)
    exchange("Submit")  # The same files again, which keep their first time.
    exchange("Collect")
    [student] = course.students("submitted", LAB)
    assert time_handed_in(course, LAB, student) < between
    others = [write(course, f"{name}-imported.ipynb", work(course)) for name in "az"]
    holdout(course, "import", LAB, *others)
    assert "Still to mark (3)" in holdout(course, "grade", LAB)
    exchange("ReleaseFeedback")
    exchange("FetchFeedback")

    [page] = (tmp_path / "home" / LAB / "feedback").glob("*/lab.html")
    assert "Because unseen rows tell the truth." in page.read_text()
    assert len(list((tmp_path / "exchange" / "course" / "feedback").iterdir())) == 1

"""The same files, sent on time and again late."""

import pytest
from courses import LAB
from downloads import DEADLINE, moodle_file, run_import, worksheet
from rounds import configure, exported, handed_in, holdout, mark, work

from holdout.course import read_receipt, read_standings

TIME = "Last modified (submission)"


def blackboard(day, content, name="lab.ipynb"):
    return {f"Lab_a_attempt_2027-03-0{day}-12-00-00_{name}": content}, "login\na\n"


def brightspace(day, content, name="lab.ipynb"):
    return {
        f"7-8 - Student A - Mar {day}, 2027 1200 PM - {name}": content
    }, "login,name\na,Student A"


def moodle(day, content, name="lab.ipynb", **cells):
    sheet = worksheet(a={TIME: f"{day} March 2027, 12:00 PM", **cells})
    return {moodle_file("a").replace("lab.ipynb", name): content}, sheet


def counts_from(course, *downloads):
    """The day of the work that counts after these imports, and its text."""
    for files, roster in downloads:
        run_import(course, files, roster=roster)
    files = handed_in(course)["a"]
    return int(files.pop("timestamp.txt")[8:10]), *files.values()


@pytest.fixture
def course(course):
    return configure(course, *DEADLINE)


@pytest.mark.parametrize("name", ["lab.ipynb", "lab (1).ipynb"])
@pytest.mark.parametrize("days", [(2, 5, 6), (6, 2, 5)])
@pytest.mark.parametrize("lms", [blackboard, brightspace, moodle])
def test_the_first_time_counts_in_any_order_of_imports(course, lms, days, name):
    downloads = [lms(day, "A", name if day > 2 else "lab.ipynb") for day in days]
    assert counts_from(course, *downloads, lms(6, "A", name)) == (2, "A")
    assert counts_from(course, lms(4, "older")) == (2, "A")
    assert counts_from(course, lms(7, "newer")) == (7, "newer")


@pytest.mark.parametrize(("contents", "day"), [("AAA", 2), ("BAA", 3), ("ABA", 4)])
@pytest.mark.parametrize("lms", [blackboard, brightspace])
def test_attempts_in_one_download(course, lms, contents, day):
    sent = [lms(each, content) for each, content in enumerate(contents, 2)]
    together = {name: text for files, _ in sent for name, text in files.items()}, sent[0][1]
    assert counts_from(course, sent[0], together, together) == (day, "A")


def test_a_file_that_was_renamed_for_the_notebook_to_find_it_is_a_change(course):
    def sent(day, name):
        files, roster = blackboard(day, "A")
        return files | blackboard(day, "A", name)[0], roster

    assert counts_from(course, sent(2, "helper (1).py"), sent(5, "helper.py"))[0] == 5


def test_sending_again_takes_the_groups_work_back_from_a_partner(course):
    files = blackboard(1, "A")[0] | blackboard(3, "A")[0]
    files["Lab_b_attempt_2027-03-02-12-00-00_lab.ipynb"] = "B"
    run_import(course, files, roster="login,group\na,Red\nb,Red\n")
    assert read_standings(course, LAB)["b"].author == "a"


def test_a_draft_is_not_a_first_sending(course):
    draft = moodle(2, "A", Status="Draft (not submitted)")
    assert counts_from(course, draft, moodle(5, "A"), draft) == (5, "A")


def test_an_old_worksheet_does_not_date_new_files_back(course):
    stale, fresh = moodle(2, "B"), moodle(5, "B")
    assert counts_from(course, moodle(2, "A"), stale, fresh) == (5, "B")
    assert counts_from(course, stale) == (5, "B")


def test_a_corrected_time_zone_moves_the_first_time_too(course):
    counts_from(course, moodle(2, "A"), moodle(5, "A"))
    counts_from(configure(course, "c.Deadlines.timezone = 'America/New_York'"), moodle(5, "A"))
    assert handed_in(course)["a"]["timestamp.txt"].startswith("2027-03-02 17:00")


def test_files_that_first_came_through_the_exchange(course):
    (folder := course.folder("submitted", LAB, "a")).mkdir(parents=True)
    (folder / "lab.ipynb").write_text("A")
    (folder / "timestamp.txt").write_text("2027-03-02 11:00:00 UTC")
    assert counts_from(course, blackboard(5, "A")) == (2, "A")


@pytest.mark.parametrize("order", [1, -1])
def test_canvass_flag_is_that_of_the_first_sending(course, order):
    names = ["a_1_8_mine.ipynb", "a_LATE_1_9_mine-1.ipynb"][::order]
    for name in names * 2:
        run_import(course, {name: work(course)})
    assert not read_receipt(course, LAB, "1").late
    holdout(course, "grade", LAB)
    mark(course, "1", 2)
    assert exported(course)["1"]["score"] == "7"

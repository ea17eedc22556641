from concurrent.futures import ProcessPoolExecutor

import courses
from active import MARKUP
from courses import LAB
from nbgrader.converters import GenerateFeedback
from pages.gradebooks import add_copies
from pages.reading import fits, report, words
from rounds import mark

from holdout.pages.feedback.page import LabPages
from holdout.pages.report.page import write_report
from holdout.pages.report.students import histogram


def test_scores_fall_in_their_tenth():
    assert histogram([0, 0.3, 2.1, 2.99, 3, 4], 3) == [1, 1, 0, 0, 0, 0, 0, 1, 0, 3]


def test_the_page_sums_up_the_class_outside_the_students_folders(course):
    with course.gradebook() as gradebook:
        gradebook.add_student("absent")
    courses.submit(course, "waiting", courses.answered(course))
    page = report(course)
    assert not (course.root / "feedback").exists()
    assert "Graded7 of 10" in words(page.select_one(".figures"))
    rates = [words(row.select("td")[0]) for row in page.select("#exercises tbody tr")]
    assert rates == ["43%", "71%", "Awaiting marking"]
    commonest = page.select_one(".mistake")
    assert "It fails on large numbers." in words(commonest)
    assert [link.text for link in commonest.select("a")] == ["constant", "constant-too"]
    look = {
        group.strong.text: [words(item).split(":")[0] for item in group.select("li")]
        for group in page.select("#look details")
    }
    assert look["Unreadable"] == ["unreadable"] and look["Missing"] == ["absent"]
    assert look["Untouched"] == ["untouched"] and not page.select(
        "#look details[open] :-soup-contains(Repaired)"
    )
    link = page.find("a", title="unreadable")["href"]
    assert "Not graded" in (course.root / "reports" / LAB / link).read_text()
    assert look["Not graded yet"] == ["waiting"] and "markup" in look["Repaired"]
    assert "all-right" in look["Awaiting marking"] and "untouched" not in look["Awaiting marking"]


def test_a_test_that_nearly_everyone_failed_is_in_doubt(course):
    assert not report(course).select("#doubtful")
    add_copies(course, "constant", dict.fromkeys("abcdefghi", "Yes."))
    assert [words(item) for item in report(course).select("#doubtful li")] == [
        "Doubling: 12 of the 15 who tried it"
    ]


def test_a_large_class_is_the_same_on_all_cores_and_each_page_is_made_once(course, monkeypatch):
    add_copies(course, "constant", {f"copy-{n}": "Yes." for n in range(50)})
    courses.convert(GenerateFeedback, course)
    assert len(list(course.root.glob("feedback/*/lab/lab.html"))) == 58
    monkeypatch.delattr(LabPages, "graded")
    shared = report(course)
    monkeypatch.setattr("holdout.pages.cores.usable_cores", lambda: 1)
    assert shared.select("section") == report(course).select("section")


def test_a_lab_with_nothing_graded_has_a_page(tmp_path):
    assert "Nothing is graded yet" in words(report(courses.make_course(tmp_path)))


def test_sorting_searching_and_links_in_a_browser(course, tab):
    student = "odd #1 ?%é"
    add_copies(course, "constant", {student: "Yes."})
    mark(course, "raises", 0.5)
    with course.gradebook() as gradebook:
        gradebook.update_or_create_student("markup", first_name="José", last_name=MARKUP)
    tab.goto(write_report(course, LAB).as_uri())
    assert fits(tab)
    scores = tab.locator("#students tbody tr:visible td:nth-child(3)")
    for _ in range(2):
        tab.get_by_role("button", name="Score").click()
    assert scores.all_inner_texts() == ["5", "5", "3.5", "3", "3", "3", "2", "0", ""]
    tab.get_by_label("Search").fill("jose")
    assert MARKUP in tab.locator("#students tbody tr:visible").inner_text()
    assert tab.title() == "Class page: A small lab"
    tab.locator("#students").get_by_role("link", name="markup").click()
    tab.go_back()
    assert tab.get_by_label("Search").input_value() == "jose" and scores.count() == 1
    tab.get_by_label("Search").fill("")
    assert scores.all_inner_texts()[:3] == ["5", "5", "3.5"]
    assert "José" in tab.locator("#look").text_content()
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.locator("#students tbody").scroll_into_view_if_needed()
    assert tab.evaluate(
        "[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)"
    )
    tab.locator(".mistake").get_by_role("link", name=student).click()
    assert "large numbers" in tab.inner_text(":target")


def test_a_process_that_takes_the_whole_class_counts_each_student_once(course, monkeypatch):
    def one_process(cores, *others, **options):
        return ProcessPoolExecutor(1, *others, **options)

    add_copies(course, "constant", {f"copy-{n}": "Yes." for n in range(50)})
    monkeypatch.setattr("holdout.pages.cores.usable_cores", lambda: 2)
    monkeypatch.setattr("holdout.pages.cores.ProcessPoolExecutor", one_process)
    assert "Doubling: 53 of the 56 who tried it" in write_report(course, LAB).read_text()


def test_what_each_question_did(tmp_path):
    def exercise(name, answer, points):
        test = courses.hidden(f"assert {name} == {answer!r}")
        return [
            courses.cell(name, courses.solution(f"{name} = {answer!r}"), solution=True),
            courses.cell(f"{name}-test", test, points=points),
        ]

    cells = [*exercise("hard", "a", 6), *exercise("fair", "b", 1), *exercise("unfair", "c", 1)]
    course = courses.make_course(tmp_path, cells)
    for student, copies, options in [("strong", 6, "abd"), ("weak", 3, "dcc"), ("odd", 0, "ddc")]:
        answers = {
            n: f"{n} = {o!r}" for n, o in zip(("hard", "fair", "unfair"), options, strict=True)
        }
        courses.submit(course, student, courses.answered(course, answers))
        for number in range(copies):
            courses.submit(course, f"{student}-{number}", courses.answered(course, answers))
    courses.autograde(course)
    page = report(course)
    _, fair, unfair = page.select("#exercises tbody tr")
    assert list(map(words, fair.select("li"))) == ["4 chose fair: c", "1 chose fair: d"]
    assert [words(row.select("td")[-2]) for row in (fair, unfair)] == ["1.00", "-1.00"]
    assert "Low score 5 students" in words(page.select_one("#look"))

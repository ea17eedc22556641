"""A group's work is graded and marked once, whatever happens to the group."""

import random
import shutil

import pytest
from courses import LAB, WRONG_TOTAL, answered, submit
from downloads import DEADLINE, feedback, filled_in, participant, run_import, worksheet
from rounds import configure, exported_scores, holdout, mark, nbgraders_export, work, write

from holdout.course import Hold, Standings, read_standings
from holdout.course.gradebook.marks import read_scorecards

PAIR = "login,group\na,Red\nb,red\nalone,\n"


def with_marks(course):
    with course.gradebook() as gradebook:
        return [card.student for card in read_scorecards(gradebook, LAB)]


def regroup(course, roster):
    return holdout(course, "import", LAB, "--roster", write(course, "groups.csv", roster))


@pytest.fixture
def pair(course):
    """`a` has handed in for `a` and `b`, and has 4 points of 7."""
    assert "No work (1): alone" in run_import(
        course, {"a.ipynb": work(course, **WRONG_TOTAL)}, roster=PAIR
    )
    assert "Mark the 1 answer" in holdout(course, "grade", LAB)
    mark(course, "a", 2, "Well put.")
    return course


def test_every_member_gets_the_mark_and_the_page(pair):
    assert exported_scores(pair) == {"a": "4", "b": "4", "alone": ""}
    assert all("Well put." in feedback(pair)[f"{each}/lab-feedback.html"] for each in "ab")
    assert with_marks(pair) == ["a"]
    assert Standings(pair, LAB).read("b") == {"b": read_standings(pair, LAB)["b"]}


def test_nbgraders_export_has_partners_and_leaves_the_excused_blank(pair):
    sheet = "Student,ID,SIS Login ID,Section,Lab (1)\nOn Leave,7,alone,A,EX\n"
    assert "Excused (1): alone" in regroup(pair, sheet)
    expected = {"a": "4.0", "b": "4.0", "alone": ""}
    assert nbgraders_export(pair)[0] == expected

    shutil.rmtree(pair.folder("submitted", LAB, "a"))
    found, said = nbgraders_export(pair)
    assert found == expected and "could not be checked" in said


def test_marks_go_out_after_the_lab_is_tidied_away(graded):
    mark(graded, "all-right", 2)
    shutil.rmtree(graded.root / "release")
    assert exported_scores(graded) == {"all-right": "7"}
    shutil.rmtree(graded.root / "source")
    found, said = nbgraders_export(graded)
    assert found == {"all-right": "7.0"} and "could not be checked" in said


def test_a_partners_later_attempt_counts_and_keeps_the_marks_whose_answers_stand(pair):
    run_import(pair, {"b.ipynb": work(pair)})
    assert not read_standings(pair, LAB)["a"].final
    assert "a: that of b" in holdout(pair, "grade", LAB)
    assert exported_scores(pair) == {"a": "7", "b": "7", "alone": ""} and with_marks(pair) == ["b"]

    run_import(pair, {"a.ipynb": work(pair, why="Another reason.")})
    holdout(pair, "grade", LAB)
    assert [each.holds for each in read_standings(pair, LAB).values()] == [[Hold.TO_CONFIRM]] * 2


def test_members_come_and_go(pair):
    said = regroup(pair, "login,group\na,Renamed\nb,\nalone,Renamed\n")
    assert "Renamed: a, alone" in said and "No longer in a group (1): b" in said
    assert exported_scores(pair) == {"a": "4", "alone": "4", "b": ""}
    assert "b/lab-feedback.html" not in feedback(pair)


def test_groups_that_are_named_after_the_marking_keep_its_marks(course):
    run_import(course, {"a.ipynb": work(course), "b.ipynb": work(course)})
    holdout(course, "grade", LAB)
    mark(course, "b", 1)
    regroup(course, PAIR)
    holdout(course, "grade", LAB)
    assert (
        exported_scores(course) == {"a": "6", "b": "6", "alone": ""}
        and len(with_marks(course)) == 1
    )


def test_different_work_in_no_order_is_withheld(course):
    run_import(
        course, {"a.ipynb": work(course), "b.ipynb": work(course, **WRONG_TOTAL)}, roster=PAIR
    )
    assert "none is known to be later (2): a, b" in holdout(course, "grade", LAB)
    mark(course, "a", 2)
    assert set(exported_scores(course).values()) == {""} and not feedback(course)


@pytest.mark.parametrize(
    ("second", "extensions", "score"),
    [({}, {}, "7"), (WRONG_TOTAL, {}, "3.6"), (WRONG_TOTAL, {"a": "2027-03-05"}, "4")],
    ids=["a late copy", "late work", "a partner's extension"],
)
def test_lateness_is_the_groups(course, second, extensions, score):
    course = configure(course, *DEADLINE, f"c.Deadlines.extensions = {{'lab': {extensions}}}")
    first = answered(course)
    for student, day, changed in [("a", 3, {}), ("b", 4, second)]:
        for each in first.cells:
            each.source = changed.get(each.id, each.source)
        path = submit(course, student, first)
        path.with_name("timestamp.txt").write_text(f"2027-03-0{day} 12:00:00 UTC")
    regroup(course, PAIR)
    holdout(course, "grade", LAB)
    mark(course, *with_marks(course), 2)
    assert exported_scores(course) == {"a": score, "b": score, "alone": ""}


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_a_group_has_its_members_latest_work(course, seed):
    chance, latest = random.Random(seed), {}
    for serial in chance.sample(range(100, 200), 10):
        groups = {user: chance.choice(["Red", "Blue", ""]) for user in "1234"}
        roster = "lms id,group\n" + "".join(f"{user},{name}\n" for user, name in groups.items())
        sender = chance.choice("1234")
        run_import(course, {f"x_{sender}_{serial}_lab.ipynb": str(serial)}, roster=roster)
        latest[sender] = max(serial, latest.get(sender, 0))
        expected = {}
        for user, name in groups.items():
            if senders := [s for s in latest if s == user or (name and groups[s] == name)]:
                expected[user] = max(senders, key=latest.get)
        assert {who: s.author for who, s in read_standings(course, LAB).items()} == expected


def test_a_tutorial_group_is_not_taken_for_a_team(course):
    roster = "login,group\n" + "".join(f"{name},Tuesday\n" for name in "abcde")
    files = {f"{name}.ipynb": name for name in "abcde"}
    assert "another heading" in run_import(course, files, roster=roster, status=1)


@pytest.mark.parametrize(
    "folder", ["Student {}", "Red-Student {}"], ids=["by hand", "older Moodle"]
)
def test_a_worksheets_group_whose_folders_are_its_members(course, folder):
    by_hand = folder.startswith("Student")
    partner = {"Last modified (submission)": "-"} if by_hand else {}
    sheet = worksheet(a={"Group": "Red"}, b={"Group": "Red"} | partner)
    starts = [f"{folder.format(who)}_{participant(who)}_assignsubmission_file_/" for who in "ab"]
    content = work(course)
    run_import(
        course, {f"{each}lab.ipynb": content for each in starts[: 2 - by_hand]}, roster=sheet
    )
    holdout(course, "grade", LAB)
    mark(course, "a", 2)
    assert filled_in(course, sheet) == {"a": "7.00", "b": "7.00"}
    assert list(feedback(course)) == [f"{each}lab-feedback.html" for each in starts]


def test_moodles_groups_and_a_member_who_moves(course):
    def sheet(**groups):
        absent = {"Group": "Not a member of any group", "Last modified (submission)": "-"}
        return worksheet(**{who: {"Group": g} if g else absent for who, g in groups.items()})

    files = {
        "Team 1_14_assignsubmission_file/lab.ipynb": work(course),
        "Blue_15_assignsubmission_file/lab.ipynb": work(course, **WRONG_TOTAL),
    }
    before = sheet(a="Team_1", b="Team_1", c="Blue", d="Blue", e="", f="")
    assert "Team_1: a, b" in run_import(course, files, roster=before)
    assert "Mark the 2 answers" in holdout(course, "grade", LAB)
    mark(course, "a", 2)
    mark(course, "c", 1)
    assert list(filled_in(course, before).values()) == ["7.00", "7.00", "3.00", "3.00", "", ""]
    assert sorted(feedback(course)) == [
        "Blue_15_assignsubmission_file_/lab-feedback.html",
        "Team 1_14_assignsubmission_file_/lab-feedback.html",
    ]

    after = sheet(a="Blue", b="Team_1", c="", d="Blue", e="Team_1", f="")
    run_import(course, files, roster=after)
    assert "which the student has left (1): c" in holdout(course, "grade", LAB)
    assert list(filled_in(course, after).values()) == ["3.00", "7.00", "", "3.00", "7.00", ""]
    assert len(with_marks(course)) == 2

import csv
import random
import tracemalloc
from collections import Counter, defaultdict

import numpy as np
import pytest
from active import MARKUP
from courses import ANSWERS, LAB, SHARED_DATA, answered, autograde, make_course, solution, submit
from pages.reading import fits
from rounds import holdout, source_cells

from holdout.course.labs.bank import read_bank
from holdout.pages.similar.matches import find_matches
from holdout.pages.similar.pairs import WEAKEST
from holdout.pages.similar.pasted import Solution, is_pasted
from holdout.pages.similar.tokens import CODE, PROSE, Text, phrases_of

EXAM = SHARED_DATA / "exam" / "answers.csv"
NOTHING = phrases_of([], PROSE)
ESSAY = (
    "A model that is scored on the rows it was fitted to can simply remember them, rather like a "
    "pupil who has seen the exam paper, so only rows that were locked away tell us how it will do."
)
FUNCTION = """\
def double(x):
    result, steps = 0, []
    while len(steps) < 2:  # Twice.
        steps.append(abs(x) * (1 if x >= 0 else -1))
    for index, step in enumerate(reversed(steps)):
        result = result + step - index * 0
    return int(result) if isinstance(x, int) else result
"""


def reworded(text, chance, share=0.2):
    """With this share of its words dropped or changed."""
    words = (w if chance.random() > share else chance.choice(["", "thus"]) for w in text.split())
    return " ".join(filter(None, words))


def listed(by_question):
    strengths = Counter()
    for answers in by_question.values():
        for match in find_matches(answers, PROSE, NOTHING):
            strengths[match.students] += match.strength
    return [pair for pair, strength in strengths.most_common() if strength >= WEAKEST]


@pytest.fixture(scope="module")
def exam():
    if not EXAM.exists():
        pytest.skip("The exam's answers are not here.")
    by_question = defaultdict(dict)
    with EXAM.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            by_question[row["question"]][row["student"]] = row["answer"]
    return by_question


def test_a_real_exam_with_recited_definitions_raises_no_alarm(exam):
    assert len(listed(exam)) <= 2


@pytest.mark.parametrize("seed", range(8))
def test_two_reworded_answers_put_a_pair_first(exam, seed):
    chance = random.Random(seed)
    source, copier = chance.sample(sorted(exam["1"]), 2)
    written = [question for question in exam if len(exam[question][source].split()) >= 20]
    copied = {
        q: exam[q] | {copier: reworded(exam[q][source], chance)} for q in chance.sample(written, 2)
    }
    assert listed(exam | copied)[0] == tuple(sorted([source, copier]))


def test_what_many_wrote_is_no_evidence():
    assert listed({"why": dict.fromkeys("abc", ESSAY)})
    assert not listed({"why": dict.fromkeys("abcdefg", ESSAY)})


def test_marking_keeps_every_letter():
    for text, kind in [(ESSAY, PROSE), (FUNCTION, CODE)]:
        cut = Text(text, kind)
        pieces = cut.pieces(np.random.default_rng(0).random(len(cut.tokens)) < 0.5)
        assert "".join(piece for piece, _ in pieces) == text


def test_the_command_finds_disguised_copies_but_not_the_banks_answers(course, tab):
    renamed = FUNCTION.replace("result", "out").replace("step", "part").replace("  # Twice.", "")
    foreseen = "def double(x):\n" + "".join(f"    if x == {n}: return {2 * n}\n" for n in range(30))
    (course.root / "staff" / "bank").mkdir(parents=True)
    bank = f"[[double]]\nname = 'a table'\ncode = '''{foreseen}'''\n"
    (course.root / "staff" / "bank" / "lab.toml").write_text(bank)
    assert len(read_bank(course, LAB)) == 1
    for student, answers in {
        "=writer": {"why": f"{ESSAY} {MARKUP}", "double": FUNCTION},
        "copier": {"why": reworded(ESSAY, random.Random(1), 0.1), "double": renamed},
        "table-1": {"double": foreseen},
        "table-2": {"double": foreseen},
    }.items():
        submit(course, student, answered(course, ANSWERS | answers))
    autograde(course, student="[=ct][woa][rpb]*")
    before = (course.root / "gradebook.db").read_bytes()

    said = holdout(course, "similar", LAB, "--csv", "pairs.csv")
    assert "=writer and copier: 2 answers" in said and "not compared (1): unreadable" in said
    with open(course.root / "pairs.csv", encoding="utf-8-sig") as file:
        assert [row[:2] for row in csv.reader(file)][1:] == [["'=writer", "copier"]]
    assert (course.root / "gradebook.db").read_bytes() == before
    holdout(course, "report", LAB)
    for name in ("similar.html", "index.html"):
        tab.goto((course.root / "reports" / LAB / name).as_uri())
        assert MARKUP in tab.inner_text(".pair") and fits(tab)
        assert "locked away" in " ".join(tab.locator("mark").all_inner_texts())
    pages = (course.root / "reports" / LAB / "students").glob("copier/*.html")
    assert all("writer" not in page.read_text() for page in pages)


def test_memory_grows_by_a_few_numbers_a_word():
    chance = np.random.default_rng(0)
    answers = {f"s{n}": " ".join(map(str, chance.zipf(1.2, 1000))) for n in range(200)}
    answers["copier"] = answers["s7"]
    tracemalloc.start()
    pairs, (_, peak) = listed({"essay": answers}), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert pairs[0] == ("copier", "s7") and peak < 30 * 2**20


def test_recited_definitions_are_not_taken_for_a_model_answer(exam):
    """Each student's answers stand in for the model answers in turn."""
    alarms = 0
    for model in exam["1"]:
        found = defaultdict(list)
        for answers in exam.values():
            for match in Solution(answers[model], PROSE, NOTHING).found_in(answers):
                found[match.students[0]].append(match)
        assert is_pasted(found.pop(model), 0)
        alarms += sum(is_pasted(matches, 0) for matches in found.values())
    assert not alarms


def test_pasted_solutions_are_listed_however_many_have_them(tmp_path, tab):
    course = make_course(tmp_path)
    more = "    steps = sorted(set(steps), key=abs)[::-1] + [min(steps) - max(steps), 0]\n"
    long = FUNCTION.replace("    return", f"{more}    return")
    with source_cells(course) as cells:
        cells["double"].source = solution(long)
        cells["why"].source = solution(f"**Model answer.** {ESSAY}\n\n**Mark scheme.** 2 for it.")
    holdout(course, "release")
    pasters = {f"pastes-{n}": {"why": ESSAY} for n in range(4)}
    pasters["renames"] = {"double": long.replace("result", "out")}
    honest = {"short-and-alike": {"total": "total = sum(numbers[::-1])", "why": "To see new rows."}}
    for student, answers in (pasters | honest).items():
        submit(course, student, answered(course, ANSWERS | answers))
    holdout(course, "grade", LAB)
    holdout(course, "similar", LAB, "--csv", "pairs.csv")
    with open(course.root / "pairs.csv", encoding="utf-8-sig") as file:
        assert dict(row[:2] for row in list(csv.reader(file))[1:]) == dict.fromkeys(
            pasters, "(solution)"
        )
    tab.goto((course.root / "reports" / LAB / "index.html").as_uri())
    assert "The work of 5 students holds much of the lab's own" in tab.inner_text("#similar")
    assert "locked away" in " ".join(tab.locator("mark").all_inner_texts())

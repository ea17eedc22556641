"""Carries out an import's plan. Each student's attempt arrives whole or not at all."""

from dataclasses import replace

from holdout.course import (
    Course,
    Enrolled,
    Enrolment,
    Enrolments,
    Groups,
    enrol,
    imports_folder,
    install,
    keep_attempt,
    read_enrolments,
    read_receipt,
    read_receipts,
    time_handed_in,
    write_enrolments,
)
from holdout.lms.arranging import Told, merged
from holdout.lms.attempts import Attempt
from holdout.lms.delivery import Delivery, Novelty
from holdout.lms.people import People, usable_id
from holdout.lms.plan import ImportPlan
from holdout.lms.roster import Person


def carry_out(course: Course, lab: str, plan: ImportPlan) -> None:
    aside = {who: _to_set_aside(course, lab, who, each) for who, each in plan.deliveries.items()}
    for student, delivery in plan.deliveries.items():  # A damaged archive imports nothing.
        for attempt in aside[student].values():
            attempt.read()
        if delivery.moves_in:
            delivery.attempt.read()
    _arrange(course, lab, plan.students, plan.enrolments)
    for student, delivery in plan.deliveries.items():
        for name, attempt in aside[student].items():
            keep_attempt(course, lab, student, name, attempt.read())
        _deliver(course, lab, student, delivery)


def take_in(course: Course, lab: str, people: People, told: Told) -> tuple[Enrolments, Enrolments]:
    """What an export learns on its way. Returns the enrolments before and after."""
    with course.lock():
        before = read_enrolments(course, lab)
        if (after := merged(before, told)) != before:
            arranged = {who: p for who, p in people.by_id.items() if after[who] != Enrolment()}
            _arrange(course, lab, arranged, after)
    return before, after


def _arrange(course: Course, lab: str, people: dict[str, Person], enrolments: Enrolments) -> None:
    usable = ((student, each) for student, each in people.items() if usable_id(student))
    enrol(course, (Enrolled(student, p.first, p.last, p.email, p.lms_id) for student, p in usable))
    students = {who: each for who, each in enrolments.students.items() if usable_id(who)}
    enrolments = replace(enrolments, students=students)
    write_enrolments(course, lab, enrolments)
    # Now, while the receipt of a member who has left still tells whose marks they hold.
    Groups(course, lab, enrolments).gather_marks()


def accept_drafts(course: Course, lab: str) -> list[str]:
    """Let the drafts that are here count. Returns whose they are."""
    drafts = {who: each for who, each in read_receipts(course, lab).items() if each.held_as_draft}
    for student, receipt in drafts.items():
        install(course, lab, student, replace(receipt, accepted=True), None, None)
    return list(drafts)


def _to_set_aside(course: Course, lab: str, student: str, delivery: Delivery) -> dict[str, Attempt]:
    """By name, the attempts that do not count and are not kept yet."""
    attempts = delivery.others + [delivery.attempt] * (delivery.novelty is Novelty.OLDER)
    kept = {path.name for path in (imports_folder(course, lab) / student).glob("*")}
    if delivery.novelty is Novelty.NEWER and (receipt := read_receipt(course, lab, student)):
        kept.add(receipt.attempt)  # It is about to be set aside.
    return {each.name: each for each in attempts if each.name not in kept}


def _deliver(course: Course, lab: str, student: str, delivery: Delivery) -> None:
    receipt, time = delivery.receipt, delivery.handed_in
    if delivery.moves_in:
        install(course, lab, student, receipt, time, delivery.attempt.read())
    elif delivery.novelty is Novelty.SAME:
        time = None if time == time_handed_in(course, lab, student) else time
        if time or receipt != read_receipt(course, lab, student):
            install(course, lab, student, receipt, time, None)

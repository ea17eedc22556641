"""What an import tells the instructor of the work, the groups and the extensions."""

from collections import defaultdict
from collections.abc import Callable

import click

from holdout.cli.printing import show_lines, show_names
from holdout.course import NEVER, Enrolment, Enrolments
from holdout.lms.delivery import Delivery, Novelty
from holdout.lms.plan import ImportPlan
from holdout.pages.templates import counted


def show_plan(plan: ImportPlan, each_file: bool) -> None:
    deliveries = dict(sorted(plan.deliveries.items()))

    def whose(fits: Callable[[Delivery], object]) -> list[str]:
        return [student for student, delivery in deliveries.items() if fits(delivery)]

    by_novelty = {n: [who for who, d in deliveries.items() if d.novelty is n] for n in Novelty}
    counts = ", ".join(f"{len(who)} {novelty.value}" for novelty, who in by_novelty.items() if who)
    if deliveries:
        click.echo(f"Work of {counted(len(deliveries), 'student')} from {plan.lms}: {counts}.")
    if each_file:
        lines = (
            f"{student} <- {upload.entry.name} ({delivery.novelty.value})"
            for student, delivery in deliveries.items()
            for upload in delivery.attempt.files.values()
        )
        show_lines("Files that count", lines)
    for novelty in (Novelty.NEWER, Novelty.OLDER):
        show_names(novelty.value.capitalize(), by_novelty[novelty])
    show_names("Several attempts; the latest counts", whose(lambda each: each.others))
    show_names(
        "Their last attempt lacks this lab's notebook, so an earlier one counts",
        whose(lambda each: any(other.order > each.attempt.order for other in each.others)),
    )
    show_names("Handed in no notebook", whose(lambda each: not each.has_notebook))
    show_names("Flagged late", whose(lambda each: each.receipt.late))
    show_left_out(plan)
    show_arranged(plan.arranged_before, plan.enrolments)
    if plan.sheet_is_outdated:
        click.echo("An earlier import knew more than this sheet, so it took nothing away.")
    show_names("Excused", (who for who in sorted(plan.students) if plan.enrolments[who].excused))
    show_names("No work", plan.no_work)
    untimed = [each for each in deliveries.values() if each.handed_in is None]
    if any(each.attempt.time and each.novelty is not Novelty.SAME for each in untimed):
        click.echo(
            "The times have no zone. To record them, set c.Deadlines.timezone and import again."
        )
    if plan.lms in ("Brightspace", "Moodle"):
        unread = whose(lambda each: not each.attempt.time)
        show_names("No time could be read, so they cannot be late", unread)


def show_drafts(plan: ImportPlan, lab: str) -> None:
    counting = {who: d for who, d in plan.deliveries.items() if d.novelty is not Novelty.OLDER}
    if drafts := sorted(who for who, each in counting.items() if each.receipt.held_as_draft):
        show_names("Drafts, whose marks will be withheld", drafts)
        click.echo(f"`holdout import {lab} --drafts` lets them count.")


def show_arranged(before: Enrolments, after: Enrolments) -> None:
    """What has changed in the groups, the extensions and who is excused."""
    groups = (
        f"{group}: {', '.join(members)}"
        for group, members in sorted(after.groups.items())
        if members != before.groups.get(group)
    )
    show_lines("New or changed groups", groups)
    changes = [(who, before[who], now) for who, now in sorted(after.students.items())]
    show_names("No longer in a group", (who for who, a, b in changes if a.group and not b.group))
    show_names("No longer excused", (who for who, a, b in changes if a.excused and not b.excused))
    by_date = defaultdict(list)
    for student, old, new in changes:
        if old.own_due != new.own_due:
            by_date[_own_due(new)].append(student)
    for date, students in sorted(by_date.items()):
        show_names(date, students)


def _own_due(enrolment: Enrolment) -> str:
    if not enrolment.own_due:
        return "Extension withdrawn"
    if enrolment.own_due == NEVER:
        return "No due date in the LMS"
    return f"Due in the LMS on {enrolment.own_due:%Y-%m-%d at %H:%M} UTC"


def show_left_out(plan: ImportPlan) -> None:
    show_lines("Files not imported", (f"{name}: {cause}" for name, cause in plan.left_out))

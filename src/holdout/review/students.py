"""Whose work is to be marked. A group's is marked once, under its author."""

from dataclasses import dataclass

from holdout.course import Course, Enrolled, read_standings, read_students


@dataclass(frozen=True)
class Markable:
    left_out: frozenset[str]  # Their marks do not count: they are excused, or a partner's do.
    partners: dict[str, list[Enrolled]]  # By author.


def read_markable(course: Course, lab: str) -> Markable:
    # This also records what older marks were given for.
    standings, people = read_standings(course, lab), read_students(course)
    authors = {standing.author for standing in standings.values() if not standing.excused}
    partners = {
        student: [people.get(partner, Enrolled(partner)) for partner in standing.partners]
        for student, standing in standings.items()
        if standing.is_author
    }
    return Markable(frozenset(standings.keys() - authors), partners)

"""Marking by hand: rubrics, marks and their history, and sharing the answers among a team.

Totals and comments go into nbgrader's own rows, which are always believed. Holdout's tables only
explain them, so a change made in Formgrader wins.
"""

from holdout.course.gradebook.acts import Act, Conflict
from holdout.course.marking.book import GONE, MarkBook, MarkedAnswer
from holdout.course.marking.changes import Action, MarkRequest, save, undo_save
from holdout.course.marking.claims import ClaimRequest, claim, release_claims
from holdout.course.marking.comments import UNLABELLED, split_comment
from holdout.course.marking.edits import Edit, apply_edit, impact_of, undo_edit
from holdout.course.marking.history import Event, last_marked, read_history
from holdout.course.marking.progress import (
    count_answers,
    markers_means,
    waiting_answers,
    waiting_doubts,
)
from holdout.course.marking.questions import GradedCell
from holdout.course.marking.rubric import Item, Rubric
from holdout.course.marking.shares import (
    ShareKind,
    count_second_looks,
    give_share,
    owners_of,
    read_sections,
    read_shares,
    second_looks,
    store_sections,
)
from holdout.course.marking.staff import Staff, read_members
from holdout.course.marking.versions import Version, edit_of, latest_version

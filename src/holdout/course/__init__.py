"""The course: its folders, labs, submissions, deadlines and marks. All SQL is in this package.

Other packages import from here and from `marking`, never from the modules within.
"""

from holdout.course.deciding import Decisions
from holdout.course.facts import Standings, read_standings
from holdout.course.folders import CONFIG_FILE, Course
from holdout.course.gradebook.adoption import adopt_marks
from holdout.course.gradebook.failures import read_failures
from holdout.course.gradebook.findings import Findings, read_findings
from holdout.course.gradebook.marks import (
    Mark,
    Scorecard,
    StoredDoubt,
    full_name,
    open_doubts,
    read_answer_texts,
    read_scores,
    two_decimals,
)
from holdout.course.gradebook.provenance import (
    fingerprints_of,
    hold_unless_given_for,
    met_a_limit,
    storable,
)
from holdout.course.gradebook.results import Graded, Result, ResultWriter
from holdout.course.gradebook.seeds import secret_seed
from holdout.course.gradebook.stored_cells import (
    NotebookRows,
    describe_changes,
    labs_with_marks,
    stored_cells,
)
from holdout.course.labs.bank import BankAnswer, read_bank, read_toml
from holdout.course.labs.expected import (
    EXPECTED,
    count_variants,
    expected_file,
    private_files,
    private_folder,
    read_expected,
    source_cells,
    stores_values,
)
from holdout.course.labs.handout import write_single_file, write_zip, zipped
from holdout.course.labs.lab import Lab, read_lab
from holdout.course.labs.leaks import Leak
from holdout.course.labs.release import (
    Update,
    catch_up_with_release,
    is_released,
    last_lab,
    release,
    update_release,
)
from holdout.course.labs.removals import Consent
from holdout.course.labs.secrets import SHORTEST_SECRET, secret_blocks, squeezed
from holdout.course.labs.selfchecks import (
    BESIDE_THE_LABS,
    SELF_CHECKS,
    copy_self_checks,
    courses_share,
)
from holdout.course.labs.stray_notebooks import refuse_stray_notebooks
from holdout.course.labs.trial_release import TrialRelease, copy_release_options, trial_release
from holdout.course.reconciling import copy_penalties, reconcile
from holdout.course.sandbox_access import (
    read_only_folders,
    require_harmless_variables,
    secret_places,
)
from holdout.course.settings import Holdout, limits, refuse_other_execute_settings, shared_folder
from holdout.course.standing import Hold, Standing
from holdout.course.students import Enrolled, enrol, read_students
from holdout.course.submissions.deadlines import (
    Deadlines,
    end_of_minute,
    is_over,
    to_utc,
)
from holdout.course.submissions.due_dates import last_deadline, read_due_dates
from holdout.course.submissions.enrolment import (
    NEVER,
    Enrolment,
    Enrolments,
    read_enrolments,
    write_enrolments,
)
from holdout.course.submissions.groups import Groups
from holdout.course.submissions.install import finish_installs, install, keep_attempt
from holdout.course.submissions.lateness import LatePolicy, Timing
from holdout.course.submissions.reading import (
    EXCHANGE_FILES,
    SYSTEM_FILES,
    Work,
    read_submission,
    read_work,
    time_handed_in,
)
from holdout.course.submissions.receipts import (
    Receipt,
    attempt_name,
    imports_folder,
    read_receipt,
    read_receipts,
)
from holdout.course.upkeep.backup_folder import backups_folder
from holdout.course.upkeep.backups import (
    back_up_new_marks,
    back_up_soon,
    dismiss_loss,
    lost_marks,
    require_no_loss,
    restore_backup,
)
from holdout.course.upkeep.git import (
    gradebook_file,
    guard_every_gradebook,
    guard_gradebook,
    keep_out_of_git,
)
from holdout.course.upkeep.pulling import Pull
from holdout.course.upkeep.terms import start_new_term, unfinished_term
from holdout.course.user_errors import users_mistake

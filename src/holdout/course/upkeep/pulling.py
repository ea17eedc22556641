"""Takes a colleague's commits into a clone whose tracked gradebook is also the live one.

Git is only ever told what the file should hold. The file itself is never moved or written.
"""

from holdout.course.folders import Course
from holdout.course.students import read_students
from holdout.course.upkeep.backups import back_up
from holdout.course.upkeep.git import git, gradebook_file, guard_gradebook
from holdout.errors import HoldoutError


def pull_commits(course: Course) -> bool:
    """Returns whether there was anything new."""

    def run(*words: str) -> str:
        done = git(course.root, *words)
        if done.returncode:
            said = (done.stderr or done.stdout).strip()
            raise HoldoutError(f"`git {words[0]}` failed, and the gradebook is as it was:\n{said}")
        return done.stdout.strip()

    def hold(commit: str) -> None:
        """Make the index agree with `commit` on the gradebook, so that git has nothing to do."""
        if not (entry := run("ls-tree", "--full-name", commit, "--", str(live))):
            run("update-index", "--force-remove", str(live))
            return
        mode, _, blob, name = entry.split(maxsplit=3)
        run("update-index", "--add", "--cacheinfo", f"{mode},{blob},{name}")
        run("update-index", "--skip-worktree", str(live))

    run("fetch")
    ours, theirs = run("rev-parse", "HEAD", "@{upstream}").split()
    if (base := run("merge-base", ours, theirs)) == theirs:
        return False
    if base != ours:
        tree = run("merge-tree", "--write-tree", "--name-only", ours, theirs)
        message = f"Merge {run('rev-parse', '--abbrev-ref', '@{upstream}')}"
        theirs = run("commit-tree", tree, "-p", ours, "-p", theirs, "-m", message)
    live = gradebook_file(course.directory.db_url)
    if not (live and live.is_relative_to(run("rev-parse", "--show-toplevel"))):
        run("merge", "--ff-only", theirs)
        return True
    with course.lock():
        if not read_students(course) and run("ls-files", "-t", str(live)).startswith("H"):
            run("checkout", "HEAD", "--", str(live))  # It holds only what a release makes again.
            run("merge", "--ff-only", theirs)
            return True
        back_up(course)
        try:
            hold(theirs)
            run("merge", "--ff-only", theirs)
        finally:
            hold("HEAD")
            guard_gradebook(course.directory.db_url)
    return True

"""The `holdout` command. Each module with commands keeps its heavy imports inside its functions."""

import io
import sys
from typing import Any

import click

from holdout.cli import authoring, decisions, handing_out, pages, rounds, staff, upkeep, worker


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly.
        except Exception as error:
            from holdout.course import users_mistake

            if not (cause := users_mistake(error)):
                raise
            raise click.ClickException(cause) from error


@click.group(
    cls=_Commands,
    commands=[
        *(
            authoring.init,
            authoring.new_lab,
            authoring.check,
            authoring.data,
            authoring.reseed,
            authoring.demo,
        ),
        *(handing_out.release, handing_out.handout, handing_out.gradescope),
        *(rounds.import_, rounds.grade, rounds.export, worker.worker),
        *(decisions.decide, decisions.excuse, staff.staff),
        *(pages.report, pages.term, pages.review, pages.similar, pages.leaderboard),
        *(upkeep.restore, upkeep.pull, upkeep.new_term),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="holdout")
def main() -> None:
    """Write, grade and return an nbgrader course. Run it at the top of the course."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Sent to a file on Windows, it is not Unicode.
        sys.stdout.reconfigure(errors="backslashreplace")
    # nbformat's validator would load this checker of IRIs, which no notebook needs, for 0.7 s.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

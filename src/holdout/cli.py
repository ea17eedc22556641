"""The `holdout` command. Each `commands` module keeps its heavy imports inside its functions."""

from typing import Any

import click

from holdout.authoring import commands as authoring
from holdout.errors import users_mistake
from holdout.leaderboard import commands as leaderboard
from holdout.lms import commands as lms
from holdout.report import commands as report
from holdout.review import commands as review


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly.
        except Exception as error:
            if not (cause := users_mistake(error)):
                raise
            raise click.ClickException(cause) from error


@click.group(
    cls=_Commands,
    commands=[
        command
        for module in (authoring, lms, report, review, leaderboard)
        for command in module.COMMANDS
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="holdout")
def main() -> None:
    """Write, grade and return an nbgrader course. Run it at the top of the course."""

import sys

import click


@click.command()
def worker() -> None:
    """Grade the jobs that another machine sends. Name this command in its c.Holdout.worker."""
    if sys.stdin.isatty():
        raise click.ClickException(
            "A worker takes its jobs from Holdout, not from a terminal. Where you grade, set "
            'c.Holdout.worker = ["ssh", "-T", "SERVER", "holdout", "worker"].'
        )
    from holdout.grading.backends.serving import serve

    serve()

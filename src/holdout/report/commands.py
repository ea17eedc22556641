import click


@click.command()
@click.argument("lab")
def report(lab: str) -> None:
    """Write the class page of LAB, for staff."""
    from holdout.course import Course
    from holdout.report.page import write_report

    course = Course.load()
    click.echo(f"Open {write_report(course, course.require_lab(lab))}")


COMMANDS: list[click.Command] = [report]

"""`gnn-grader new-lesson`."""

import click


@click.command()
@click.argument("name")
@click.option("--from", "original", metavar="LESSON", help="Begin with a copy of this lesson.")
def command(name: str, original: str | None) -> None:
    """Begin a private lesson in lessons/NAME. With the name of one of ours, it replaces that lesson."""
    from gnn_grader.authoring.scaffold import scaffold_lesson
    from gnn_grader.course import Course

    folder = scaffold_lesson(Course.find(), name, original)
    click.echo(f"Made {folder}. Edit lesson.py, exercises.py and key.py, then run `gnn-grader build {name}`.")

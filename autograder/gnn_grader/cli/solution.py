"""`gnn-grader solution`: what `lesson.solution(...)` shows in a notebook."""

import click


@click.command()
@click.argument("lesson")
@click.argument("exercise")
def command(lesson: str, exercise: str) -> None:
    """Print the worked solution of one EXERCISE, as Markdown."""
    from gnn_grader.authoring.walkthrough import worked_solution

    click.echo(worked_solution(lesson, exercise))

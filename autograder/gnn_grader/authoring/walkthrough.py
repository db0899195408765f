"""One exercise's solution with its reasoning, read from the lesson's text without running any of it."""

from gnn_grader.authoring.figures import embed_figures
from gnn_grader.authoring.script import read_script
from gnn_grader.catalog import SCRIPT_FILE, lesson_source
from gnn_grader.errors import UserError
from gnn_grader.model.stubs import show_solutions


def worked_solution(lesson: str, id: str) -> str:
    parts = [
        f"```python\n{show_solutions(cell.source)}\n```" if cell.role == "exercise" else embed_figures(cell)
        for cell in read_script(lesson_source(lesson) / SCRIPT_FILE)
        if cell.id == id
    ]
    if not parts:
        raise UserError(f"{lesson} has no exercise {id!r}.")
    return "\n\n".join([f"**Worked solution of `{id}`**", *parts])

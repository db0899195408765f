"""Runs a solved lesson from top to bottom, demo and training cells included."""

import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from gnn_grader.authoring.editions import write_edition
from gnn_grader.errors import UserError
from gnn_grader.model.lesson import Lesson

SECONDS_PER_CELL = 600


def execute_solved(
    lesson: Lesson,
    amend: Callable[[nbformat.NotebookNode], None] | None = None,
    environment: Mapping[str, str] | None = None,
) -> nbformat.NotebookNode:
    """The solved edition with its outputs. `amend` may change the notebook before it runs."""
    with tempfile.TemporaryDirectory() as folder:
        write_edition(lesson, "solved", Path(folder))
        notebook = nbformat.read(Path(folder, f"{lesson.name}.ipynb"), as_version=4)
        if amend:
            amend(notebook)
        client = NotebookClient(
            notebook,
            timeout=SECONDS_PER_CELL,
            skip_cells_with_tag="",
            store_widget_state=False,
            resources={"metadata": {"path": folder}},
        )
        try:
            return client.execute(env={**os.environ, **(environment or {}), "NBGRADER_EXECUTION": ""})
        except CellExecutionError as error:
            raise UserError(f"{lesson.name} does not run.\n{error}") from error

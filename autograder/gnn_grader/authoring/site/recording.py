"""Adds cells to a lesson that prepare each explorer in its kernel, before a later cell can rebind a name."""

import json
from collections.abc import Mapping
from html import escape
from typing import Any

import torch
from IPython.display import display
from ipywidgets import Widget
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from gnn_grader.authoring.site.states import Preparation
from gnn_kit.display.explorer import Explorer

SECONDS_PER_EXPLORER = 6
BYTES_PER_LESSON = 1_000_000
RECORDING = "site-recording"

_constructed: list[Widget] = []


def add_recording_cells(notebook: NotebookNode) -> None:
    def call(statement: str) -> NotebookNode:
        # Imported in place, so that the lesson's own names stay as they are.
        source = f"__import__('importlib').import_module({__name__!r}).{statement}"
        return new_code_cell(source, metadata={"tags": [RECORDING]})

    exploring = [cell.id for cell in notebook.cells if cell.cell_type == "code" and "explore(" in cell.source]
    cells = [call("watch()")]
    for cell in notebook.cells:
        cells.append(cell)
        if cell.id in exploring:
            cells.append(call(f"publish({BYTES_PER_LESSON // len(exploring)})"))
    notebook.cells = cells


def watch() -> None:
    Widget.on_widget_constructed(_constructed.append)


def publish(size: int) -> None:
    """Display each explorer made since the last call, with its states."""
    explorers = [widget for widget in _constructed if isinstance(widget, Explorer)]
    _constructed.clear()
    for explorer in explorers:
        still, model_id = explorer.picture, explorer.model_id
        explorer.close()  # Or every picture would be sent to the notebook as well.
        with torch.random.fork_rng(devices=[]):
            prepared = Preparation(explorer, SECONDS_PER_EXPLORER, size // len(explorers)).run()
        display({"text/html": explorer_html(prepared, still)}, raw=True, metadata={"model_id": model_id})


def explorer_html(prepared: Mapping[str, Any], still: str) -> str:
    """`still` shows until the script has unpacked the states, and where scripts do not run."""
    return f'<div class="prepared-explorer" data-prepared="{escape(json.dumps(prepared))}">{still}</div>'

"""Puts answers that passed, and were never saved, back into their notebook."""

import json
from pathlib import Path

from gnn_kit.cells import label_of
from gnn_kit.checks.outline import lesson_folders, read_outline
from gnn_kit.checks.progress import read_kept
from gnn_kit.checks.saved import students_notebook
from gnn_kit.files import write_whole


def restore_unsaved(course: Path) -> list[str]:
    """Only a cell that is still a stub is filled. Returns a line for each notebook that changed."""
    return [line for folder in lesson_folders(course) if (line := _restore(folder))]


def _restore(folder: Path) -> str:
    outline = read_outline(folder)
    saved = students_notebook(folder, outline)
    lost = {
        id: [source for source in sources if not saved.holds([source])]
        for id, sources in read_kept(folder, outline.name).items()
        if id in saved.cells and not saved.answered([id]) and not saved.holds(sources[-1:])
    }
    if not lost:
        return ""
    notebook = json.loads(saved.path.read_bytes())
    for cell in notebook["cells"]:
        if label_of(cell) in lost and "".join(cell["source"]) == saved.cells[label_of(cell)]:
            cell["source"] = "\n\n\n".join(lost[label_of(cell)])
    write_whole(saved.path, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
    return f"Put back in {saved.path.name} what passed and was not saved: {', '.join(lost)}."

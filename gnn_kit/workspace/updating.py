"""Moves a student's work into the corrected version of a lesson."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import nbformat

from gnn_kit.cells import (
    ABOUT_PREFIX,
    CHECK_PREFIX,
    JsonCell,
    is_as_released,
    is_blank,
    label_of,
    without_about,
)
from gnn_kit.checks.outline import CHECKS
from gnn_kit.checks.versions import SUPERSEDED_FILE
from gnn_kit.files import drafting, write_whole
from gnn_kit.locations import COURSE
from gnn_kit.reading.document import code_lines
from gnn_kit.reading.template import Template, released_cells, wording
from gnn_kit.workspace.copying import copy_checks, free_name
from gnn_kit.workspace.locating import Started


def update(started: Started) -> Path:
    """Returns the folder that keeps the old notebook, with its own checks."""
    name, path = started.outline.name, started.path
    source, folder = COURSE / name, path.resolve().parent
    has_checks = folder == started.checks_in.resolve()
    notebook = json.loads((source / f"{name}.ipynb").read_bytes())
    notebook["cells"] = carried_over(json.loads(path.read_bytes())["cells"], notebook, name)
    # Outside the lesson's folder, so that handing that folder in does not hand in two attempts.
    kept = free_name((folder.parent if has_checks else folder) / f"{name}-old")
    with drafting(kept) as draft:
        write_whole(draft / path.name, path.read_bytes())
        if has_checks:
            copy_checks(folder, draft)
            write_whole(draft / CHECKS / SUPERSEDED_FILE, "")
    if has_checks:
        copy_checks(source, folder)
    # Last, so that an update that was stopped is offered again.
    write_whole(path, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
    return kept


def carried_over(old: list[JsonCell], notebook: dict[str, Any], name: str) -> list[JsonCell]:
    """The new notebook's cells, with the student's answers in them and their own cells between them."""
    template = Template(name, released_cells(notebook), {})
    slots = {label: slot for slot in template.slots for label in (slot.cell_id, slot.grade_id) if label}
    cells: list[JsonCell] = [dict(cell) for cell in notebook["cells"]]
    own: dict[int, list[JsonCell]] = defaultdict(list)
    position, answered = -1, set()
    for cell in old:
        source, label = "".join(cell["source"]), label_of(cell)
        slot = slots.get(label) or next((each for each in template.slots if each.source == source), None)
        position = slot.position if slot else position
        if slot and slot.role in ("answer", "written") and slot not in answered:
            if not is_blank(source):
                answered.add(slot)
                cells[position] |= {key: cell[key] for key in ("source", "attachments") if key in cell}
        elif slot and slot.role == "check" and template.added_code(source):
            # What stands before and after the check decides what it checks.
            cells[position]["source"] = source
        elif added := _students_part(cell, label, slot.source if slot else None, template):
            own[position].append(added)
    return [*own[-1], *(each for index, cell in enumerate(cells) for each in (cell, *own[index]))]


def _students_part(cell: JsonCell, label: str, released: str | None, template: Template) -> JsonCell | None:
    source = "".join(cell["source"])
    is_ours = is_as_released(source, label) or (
        label.startswith(ABOUT_PREFIX) and without_about(source) == source
    )
    if is_ours or not source.strip() or wording(source) == wording(released or ""):
        return None
    source = without_about(source) if label.startswith(ABOUT_PREFIX) else source
    if label.startswith(("setup", CHECK_PREFIX)):
        source = re.sub(r"(?m)^lesson = .*open_lesson\(.*$", "", template.added_code(source)).strip()
        if released is None or not code_lines(source):
            return None
    if cell["cell_type"] == "code":
        return dict(nbformat.v4.new_code_cell(source))
    return dict(nbformat.v4.new_markdown_cell(source)) | {
        key: cell[key] for key in ("attachments",) if key in cell
    }

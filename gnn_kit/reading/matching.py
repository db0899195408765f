"""Decides which released cell each of a student's cells is."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from gnn_kit.cells import Cell
from gnn_kit.reading.document import Document, squeezed
from gnn_kit.reading.template import Template, wording

# An anchor must be long enough that a student does not type it by chance.
_ANCHOR_LENGTH = 12
_FENCE = re.compile(r"^```\w* *$\n?", re.MULTILINE)


@dataclass(frozen=True)
class Placed:
    """A student's cell, and the released cell that it is. One of their own follows the slot at `position`."""

    cell: Cell
    slot: Cell | None
    position: int

    @property
    def changed(self) -> bool:
        return self.slot is None or wording(self.cell.source) != wording(self.slot.source)


def place_cells(document: Document, template: Template) -> list[Placed]:
    """Every cell with its slot, found by its label, else by its text, else by the name that it defines."""
    labels = [_believable_label(cell, template) for cell in document.cells]
    labelled = set(labels)
    placed: list[Placed] = []
    position = -1
    for cell, slot in zip(document.cells, labels, strict=True):
        if slot is None and not (cell.source.strip() or cell.pictures):
            continue
        if slot is None and (twin := template.unchanged(cell, position)) and twin not in labelled:
            slot = twin
        if slot is None and (cell.is_code or not (document.is_script or _anchors(cell.source, template))):
            slot = next((found for found in template.defined_in(cell.source) if found not in labelled), None)
        if slot is None and not cell.is_code:
            pieces, position = _own_prose(cell, template, position)
            placed += pieces
            continue
        if slot and slot.role == "answer" and not cell.is_code:
            cell = replace(cell, source=_FENCE.sub("", cell.source))
        position = slot.position if slot else position
        placed.append(Placed(cell, slot, position))
    return placed


def _believable_label(cell: Cell, template: Template) -> Cell | None:
    """A copied cell keeps its label whatever is typed into it, so what it defines counts for more."""
    slot = template.labelled(cell)
    defined = template.defined_in(cell.source) if cell.is_code else []
    if slot and defined and slot not in defined and squeezed(cell.source) != squeezed(slot.source):
        return None
    if slot and slot.role == "prose" and cell.is_code and not _anchors(cell.source, template):
        return None
    return slot


def _anchor(line: str, template: Template) -> int | None:
    """The index of the only slot that holds this line of prose."""
    slots = template.holding(line)
    return min(slots) if len(slots) == 1 and len(line.strip()) >= _ANCHOR_LENGTH else None


def _anchors(text: str, template: Template) -> bool:
    return any(_anchor(line, template) is not None for line in text.split("\n"))


def _own_prose(cell: Cell, template: Template, position: int) -> tuple[list[Placed], int]:
    """Separates the student's words from released prose in the same cell; exporters run cells together."""
    lines: dict[int, list[str]] = {}
    for line in cell.source.split("\n"):
        anchor = _anchor(line, template)
        position = position if anchor is None else anchor
        # Blank lines and the likes of $$ are both the lesson's and the student's.
        if not template.holding(line) or len(line.strip()) <= 3:
            lines.setdefault(position, []).append(line)
    pieces = [
        Placed(replace(cell, source="\n".join(own).strip()), None, after)
        for after, own in lines.items()
        if cell.pictures or any(line.strip() and not template.holding(line) for line in own)
    ]
    return pieces, position


def is_this_lesson(document: Document, placed: list[Placed], template: Template) -> bool:
    """Lessons may share a name or a label, so a file that is mostly other prose needs more than one match."""
    answers = template.with_role("answer")
    defined = {slot for cell in document.cells for slot in template.defined_in(cell.source)}
    found = defined | {item.slot for item in placed if item.slot and item.slot.role == "answer"}
    prose = {
        line.strip() for cell in document.cells if not cell.is_code for line in cell.source.split("\n")
    } - {""}
    known = len(prose & template.prose_lines.keys())
    if 2 * len(found) > len(answers) or 2 * known > len(template.prose_lines):
        return True
    foreign_labels = any(cell.grade_id and not template.labelled(cell) for cell in document.cells)
    return bool(found) and not foreign_labels and len(prose) - known < max(known, 30)


def repair_notes(placed: list[Placed], template: Template) -> list[str]:
    """How the notebook's cells differ from the released ones, other than by being answered."""
    graded = template.with_role("setup", "answer", "check", "written")
    mine = [(item, item.slot) for item in placed if item.slot and item.slot.role not in ("prose", "demo")]
    copies = Counter(slot for _, slot in mine)
    slots_by_note = {
        "Restored deleted cells": [slot for slot in graded if not copies[slot] and slot.role != "written"],
        "Merged duplicated cells": [slot for slot in graded if copies[slot] > 1],
        "Restored edited test or set-up cells": [
            slot for item, slot in mine if slot.role in ("setup", "check") and item.changed
        ],
        "Restored the type of cells": [slot for item, slot in mine if item.cell.is_code != slot.is_code],
    }
    notes = [
        f"{note}: {', '.join(dict.fromkeys(slot.grade_id or 'set-up' for slot in slots))}."
        for note, slots in slots_by_note.items()
        if slots
    ]
    # A check cell has a label only while its exercise earns points.
    if any(slot.grade_id != item.cell.grade_id for item, slot in mine if slot.role != "check"):
        notes.append("Recognized cells that had lost their nbgrader metadata.")
    if is_reordered(placed):
        notes.append("Put reordered cells back in order.")
    return notes


def is_reordered(placed: list[Placed]) -> bool:
    order = list(dict.fromkeys(item.slot.position for item in placed if item.slot))
    return order != sorted(order)

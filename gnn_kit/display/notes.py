"""Text beside nodes, placed where it is whole and covers least."""

import re

import numpy as np

from . import palette
from .strokes import LOOP, Canvas
from .svg import HALO, PAPER_FILL, box, tag, text, text_width

# From the direction with most room, to either side in turn.
TURNS = np.exp(1j * np.pi / 6 * np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6]))
NUMBER = re.compile(r"[-−+]?[\d.,]+(e[-−+]?\d+)?")


def notes_markup(canvas: Canvas, notes: list[str], looped: set[int]) -> str:
    # Boxes, as their centres and half their sizes.
    taken, halves = canvas.centres, np.full(len(notes), canvas.radius * (1 + 1j))
    markup = ""
    for node, note in enumerate(notes):
        if not note:
            continue
        half, directions = complex(text_width(note) / 2 + 3, 7.5), canvas.outward(node) * TURNS
        reach = canvas.radius + 6 + LOOP * (node in looped) * (TURNS.real > 0.6)
        to_the_side = 1 / np.maximum(abs(directions.real) / half.real, abs(directions.imag) / half.imag)
        spots = canvas.centres[node] + directions * (reach + to_the_side)
        far = canvas.size - half
        spots = spots.real.clip(half.real, far.real) + 1j * spots.imag.clip(half.imag, far.imag)
        away, room = spots[:, None] - taken, halves + half
        covered = (room.real - abs(away.real)).clip(0) * (room.imag - abs(away.imag)).clip(0)
        spot = complex(spots[(covered.sum(1) + 6 * np.arange(len(TURNS))).argmin()])
        taken, halves = np.append(taken, spot), np.append(halves, half)
        markup += tag("g", _written(note, spot, half), data_note=node)
    return markup


def _written(note: str, spot: complex, half: complex) -> str:
    if not NUMBER.fullmatch(note):
        return box(spot - half, spot + half, fill_opacity=0) + text(note, spot, style=HALO)
    # A value stands in a box, so that it is not read as a node's number.
    corners = spot - half, spot + half
    tint = box(*corners, rx=3, fill=palette.SKY, fill_opacity=0.25)
    return box(*corners, rx=3, **PAPER_FILL) + tint + text(note, spot, font_weight=600)

"""A matrix drawn as a grid of shaded cells."""

import base64
import io
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
from PIL import Image

from . import inputs, palette
from .colouring import Paint, colour_bar, colour_limit
from .inputs import Array, DrawingError, Numbers
from .panel import SvgPanel
from .svg import Drawing, box, moved, number, stack, tag, text, text_width, xy

# A larger matrix becomes an image, without hover text.
MAX_CELLS = 2500
MAX_PIXELS = 280
MIN_FONT = 7.5


@dataclass(frozen=True, eq=False)
class MatrixPanel(SvgPanel):
    """A matrix, `[rows, columns]`, or a vector as one column. Numbers are written in where they fit.

    `labels` names both the rows and the columns. `limit` is the magnitude that gets the full colour.
    """

    matrix: Numbers
    title: str = ""
    _: KW_ONLY
    labels: Iterable[Any] | None = None
    row_labels: Iterable[Any] | None = None
    column_labels: Iterable[Any] | None = None
    xlabel: str = ""
    ylabel: str = ""
    highlight_rows: Iterable[int] = ()
    highlight_columns: Iterable[int] = ()
    highlight_cells: Iterable[tuple[int, int]] = ()
    limit: float | None = None
    width: float = 290
    linked: bool = True

    @cached_property
    def entries(self) -> Array:
        is_vector = getattr(self.matrix, "ndim", None) == 1 or (
            isinstance(self.matrix, list | tuple) and all(np.isscalar(item) for item in self.matrix)
        )
        entries = inputs.numbers(self.matrix, "the matrix", *[None] * (1 if is_vector else 2))
        if not entries.size:
            raise DrawingError("the matrix is empty")
        return entries.reshape(len(entries), -1)

    def describe(self) -> str:
        rows, columns = self.entries.shape
        return (
            f"{rows} by {columns} matrix, from {number(self.entries.min())} to {number(self.entries.max())}"
        )

    def draw(self) -> Drawing:
        rows, columns = self.entries.shape
        row_names = inputs.names(
            self.labels if self.row_labels is None else self.row_labels, "the row labels", rows
        )
        given = (
            self.labels if self.column_labels is None and (columns > 1 or rows == 1) else self.column_labels
        )
        column_names = (
            [""] if given is None and columns == 1 else inputs.names(given, "the column labels", columns)
        )
        limit = colour_limit(self.entries, self.limit)
        # A cell's width and height. Cells are square unless the matrix is a thin strip.
        across, down = (min(36, (self.width - 20) / count) for count in (columns, rows))
        cell = complex(
            min(across, max(down, 36 if columns <= 4 else 100 / columns)), min(down, max(across, 60 / rows))
        )
        size = complex(cell.real * columns, cell.imag * rows)
        markup = box(0, size, fill_opacity=0.05)
        if self.entries.size > MAX_CELLS:
            markup, numbered = markup + _image(self.entries / limit, size), False
        else:
            cells, numbered = self._cells(cell, limit, row_names, column_names)
            markup += tag("g", cells, class_="gnn-numbered" if numbered else None)
        headings, corner = self._headings(cell, row_names, column_names)
        markup = moved(markup + headings + self._highlights(cell), corner)
        grid = Drawing(markup, corner.real + size.real + 12, corner.imag + size.imag + 4)
        return grid if numbered else stack(grid, colour_bar(self.entries, limit))

    def _cells(
        self, cell: complex, limit: float, row_names: list[str], column_names: list[str]
    ) -> tuple[str, bool]:
        """The cells, and whether their numbers fit in them."""
        values = self.entries.tolist()
        written = {value: _short(value, limit) for value in np.unique(self.entries).tolist()}
        font = min(12, 11 * (cell.real - 4) / max(map(text_width, written.values())), cell.imag - 4)
        gap = (0.5 + 0.5j) if min(cell.real, cell.imag) > 6 else 0
        # Written out, and not through `tag`: this loop is most of the time that an explorer takes to draw.
        extent = f'width="{(cell - 2 * gap).real:.1f}" height="{(cell - 2 * gap).imag:.1f}"'
        looks = {value: (Paint(*palette.shade(value / limit)), number(value, 4)) for value in written}
        markup = []
        for row, row_name in enumerate(row_names):
            for column, column_name in enumerate(column_names):
                value = values[row][column]
                paint, exact = looks[value]
                where = f"{row_name}, {column_name}" if column_name else row_name
                corner = complex(column * cell.real, row * cell.imag)
                markup.append(
                    f'<rect x="{(corner + gap).real:.1f}" y="{(corner + gap).imag:.1f}" {extent}'
                    f' fill="{paint.colour}" fill-opacity="{paint.opacity:.2f}" data-cell="{row},{column}">'
                    f"<title>{escape(f'[{where}] = {exact}')}</title></rect>"
                )
                if font >= MIN_FONT:
                    opacity = 0.45 if written[value] == "0" else None
                    markup.append(
                        text(
                            written[value],
                            corner + cell / 2,
                            size=font,
                            fill=paint.ink,
                            opacity=opacity,
                            pointer_events="none",
                        )
                    )
        return "".join(markup), font >= MIN_FONT

    def _headings(self, cell: complex, row_names: list[str], column_names: list[str]) -> tuple[str, complex]:
        """The labels to the left and above, and the room that they take."""
        left = max(text_width(name, 10) for name in row_names) + 8
        longest = max(text_width(name, 10) for name in column_names)
        numbered = self.labels is None and self.column_labels is None
        turned = longest > cell.real and not numbered
        markup = ""
        for row in range(0, len(row_names), _stride(cell.imag, 10)):
            markup += text(row_names[row], complex(-5, (row + 0.5) * cell.imag), "end", 10)
        for column in range(0, len(column_names), _stride(cell.real, longest + 4 if numbered else 10)):
            at = complex((column + 0.5) * cell.real, -5 if turned else -9)
            turn = f"rotate(-60,{xy(at)})" if turned else None
            markup += text(column_names[column], at, "start" if turned else "middle", 10, transform=turn)
        top = 0.87 * longest + 10 if turned else 18
        if self.xlabel:
            markup += text(self.xlabel, complex(cell.real * len(column_names) / 2, -top - 6))
            top += 15
        if self.ylabel:
            at = complex(-left - 7, cell.imag * len(row_names) / 2)
            markup += text(self.ylabel, at, transform=f"rotate(-90,{xy(at)})")
            left += 16
        return tag("g", markup, opacity=0.75), complex(left, top)

    def _highlights(self, cell: complex) -> str:
        rows, columns = self.entries.shape
        spans = [(row, 0, 1, columns) for row in inputs.indices(self.highlight_rows, "highlight_rows", rows)]
        spans += [
            (0, at, rows, 1) for at in inputs.indices(self.highlight_columns, "highlight_columns", columns)
        ]
        for row, column in self.highlight_cells:
            (top,), (left,) = (
                inputs.indices([at], "highlight_cells", n) for at, n in ((row, rows), (column, columns))
            )
            spans.append((top, left, 1, 1))
        frames = "".join(
            box(
                complex(left * cell.real, top * cell.imag),
                complex((left + wide) * cell.real, (top + high) * cell.imag),
                rx=2,
            )
            for top, left, high, wide in spans
        )
        return tag("g", frames, fill="none", stroke=palette.ORANGE, stroke_width=2.5, pointer_events="none")


def _short(value: float, limit: float) -> str:
    """An entry in about four characters. Rounding error beside the large entries reads as 0."""
    if abs(value) < 1e-6 * limit:
        return "0"
    if value.is_integer() or abs(value) >= 10:
        return number(value)
    return number(value, 1) if limit < 0.05 else f"{value:.2f}".replace("-", "−")


def _stride(cell: float, needed: float) -> int:
    """Label every so many rows or columns."""
    return next(
        step * 10**power for power in range(9) for step in (1, 2, 5) if step * 10**power * cell >= needed
    )


def _image(fractions: Array, size: complex) -> str:
    """A pixel shows the largest magnitude in its block, so that a sparse matrix does not fade away."""
    high = low = fractions
    for axis, length in enumerate(fractions.shape):
        starts = np.unique(np.arange(MAX_PIXELS) * length // MAX_PIXELS)
        high, low = np.maximum.reduceat(high, starts, axis), np.minimum.reduceat(low, starts, axis)
    blocks = np.where(high >= -low, high, low)[..., None]
    colours = np.where(
        blocks < 0, *(list(bytes.fromhex(end[1:])) for end in (palette.NEGATIVE, palette.POSITIVE))
    )
    pixels = np.concatenate([colours, 255 * np.abs(blocks).clip(max=1)], axis=2).astype(np.uint8)
    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "png")
    return tag(
        "image",
        href="data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
        width=size.real,
        height=size.imag,
        preserveAspectRatio="none",
        style="image-rendering:pixelated",
    )

"""A submitted file, once read: the text of its cells, and nothing else that the student controls."""

from dataclasses import dataclass

from gnn_kit.cells import Cell
from gnn_kit.text import printable

_NOT_A_STATEMENT = ("#", "%", "!", "get_ipython()")
_NOTE_WIDTH = 80
_MAX_CELLS = 10_000


@dataclass(frozen=True)
class Document:
    cells: tuple[Cell, ...]
    notes: tuple[str, ...] = ()
    is_script: bool = False
    illegible_cells: int = 0


class UnreadableError(Exception):
    """The file cannot be graded. The message completes a sentence that starts with the file's name."""


def check_cell_count(count: int) -> None:
    if count > _MAX_CELLS:
        raise UnreadableError(f"has more than {_MAX_CELLS:,} cells")


def clean(text: str) -> str:
    """The text with Unix line ends, and without what no file or database can hold."""
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def quoted(name: str) -> str:
    """A student's file name, short and printable, for use in a note."""
    name = printable(name)
    return f"'{name}'" if len(name) <= _NOTE_WIDTH else f"'...{name[-_NOTE_WIDTH:]}'"


def squeezed(text: str) -> str:
    """The text without blank lines and trailing spaces, which editors change freely."""
    return "\n".join(filter(None, map(str.rstrip, text.split("\n"))))


def code_lines(source: str) -> list[str]:
    """The lines that do something, leaving out the comments and magics that exporters rewrite."""
    return [
        line
        for line in squeezed(source).split("\n")
        if line and not line.lstrip().startswith(_NOT_A_STATEMENT)
    ]

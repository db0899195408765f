"""Replaces a traceback by one line, where the cause is a cell that has not run or an answer that is not ready.

It is also an IPython extension, which the kernels of `gnn-kit start` load before any cell has run.
"""

import symtable
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Any

from gnn_kit import checks
from gnn_kit.checks.notebook import CheckFailed, show
from gnn_kit.checks.outline import CHECKS, OUTLINE_FILE

RUN_ABOVE = "Choose Run > Run All Above Selected Cell, then run this cell again."


def load_ipython_extension(shell: Any) -> None:
    def explain(error: Exception) -> Exception:
        in_a_lesson = Path(CHECKS, OUTLINE_FILE).exists()
        if isinstance(error, NameError) and in_a_lesson and "lesson" not in shell.user_ns:
            return CheckFailed(f"`{error.name}` is not defined: the set-up cell has not run yet. {RUN_ABOVE}")
        return error

    calm_errors(shell, explain)


class Skipped(Exception):
    """A cell of the lesson could not run for want of an answer. That does not stop Run All."""


def calm_errors(shell: Any, explain: Callable[[Exception], Exception]) -> None:
    """Show what `explain` makes of each error that ends a cell."""

    def go_on(result: Any) -> None:
        shell.events.unregister("post_run_cell", go_on)
        result.error_in_exec = None

    def handle(shell: Any, kind: type, error: Exception, trace: TracebackType, tb_offset: Any = None) -> None:
        shown = explain(error)
        if isinstance(shown, Skipped):
            show(str(shown), {"text/html": checks.note_html(str(shown))})
            shell.events.register("post_run_cell", go_on)
        else:
            shell.showtraceback((type(shown), shown, trace), tb_offset=tb_offset)

    shell.set_custom_exc((Exception,), handle)


def quoted(exercises: list[str]) -> str:
    return " and ".join(f"`{id}`" for id in exercises[:3])


def cause_of(error: BaseException) -> str:
    return textwrap.shorten(f"{type(error).__name__}: {error}", 120, placeholder=" …")


def defining_cells(name: str | None, cells: list[str]) -> list[str]:
    """Those of the cells that give the name a value."""
    return [cell for cell in cells if name and name in cell and name in _bound_in(cell)]


def _bound_in(cell: str) -> set[str]:
    try:
        symbols = symtable.symtable(cell, "<cell>", "exec").get_symbols()
    except (SyntaxError, ValueError):
        return set()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}

"""Follows which cell gave each name of a running notebook its value."""

import re
from collections.abc import Callable
from typing import Any

from gnn_kit.cells import definition_pattern


class Origins:
    def __init__(self, shell: Any) -> None:
        self.names: dict[str, Any] = shell.user_ns
        self.running = ""
        self.finished: set[str] = set()
        self._cells: dict[str, str] = {}
        # Ids, so that a tensor that the notebook has dropped is not kept alive.
        self._seen = {name: id(value) for name, value in self.names.items()}
        shell.events.register("pre_run_cell", self._begin)
        shell.events.register("post_run_cell", self._end)

    def cell_of(self, name: str) -> str:
        """Empty for a name that has no value, or had it before the lesson was opened."""
        self._note_changes()
        return self._cells.get(name, "")

    def helpers_of(self, source: str) -> list[str]:
        """The cells that define the functions and classes that the code uses."""
        helpers = self.reached(source, through=lambda name: _is_own_definition(self.names[name]))
        return list(dict.fromkeys(cell for name, cell in self._cells.items() if name in helpers))

    def reached(self, source: str, through: Callable[[str], bool] = lambda name: True) -> set[str]:
        """The notebook's names that the code mentions, or that the cells which made those do."""
        found: set[str] = set()
        waiting = [source]
        while waiting:
            for name in set(re.findall(r"\w+", waiting.pop())) - found:
                if name in self._cells and name in self.names and through(name):
                    found.add(name)
                    waiting.append(self._cells[name])
        return found

    def _begin(self, info: Any) -> None:
        self.running = info.raw_cell

    def _end(self, result: Any) -> None:
        self._note_changes()
        if result and result.success:
            self.finished.add(self.running)
            # A name may be given the very value that it had.
            for found in definition_pattern(list(self._cells)).finditer(self.running):
                self._cells[found[1] or found[2]] = self.running

    def _note_changes(self) -> None:
        for name, value in list(self.names.items()):
            if self._seen.get(name) != id(value) and not re.fullmatch(r"_+i*\d*", name):
                self._seen[name], self._cells[name] = id(value), self.running


def _is_own_definition(value: object) -> bool:
    return hasattr(value, "__qualname__") and getattr(value, "__module__", None) == "__main__"

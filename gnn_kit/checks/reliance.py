"""What an explorer should say about the student's answers on which its picture relies."""

from __future__ import annotations

import traceback
from typing import TYPE_CHECKING

from gnn_kit.checks.calming import RUN_ABOVE, cause_of, quoted

if TYPE_CHECKING:
    from gnn_kit.checks.companion import Companion


class Reliance:
    """The answers that the running cell uses, followed for as long as its explorer lives."""

    def __init__(self, companion: Companion) -> None:
        self._companion, self._origins = companion, companion.origins
        self._cell = self._origins.running
        self._drawn_from: dict[str, tuple[str, ...]] = {}
        self._failing: list[str] | None = None

    def remark(self, error: BaseException | None) -> str:
        """One line for a picture that was drawn just now, or that `error` stopped. Empty if all is well."""
        if (answers := self._answers()) != self._drawn_from:
            self._drawn_from, self._failing = answers, None
        if error and (explanation := self._explain(error)):
            return explanation
        if stale := [id for id in answers if self._origins.is_outdated_by(self._cell, self._name(id))]:
            return f"This explorer holds results from before you changed {quoted(stale)}. {RUN_ABOVE}"
        if not error and self._not_passed():
            return f"This picture may be wrong: it relies on {quoted(self._not_passed())}, not passed yet."
        return ""

    def change_notice(self) -> str:
        """One line if an answer has changed since the last picture."""
        changed = [id for id, cells in self._drawn_from.items() if cells != self._code_of(self._name(id))]
        return f"{quoted(changed)} changed after this was drawn. Run this cell again." if changed else ""

    def _not_passed(self) -> list[str]:
        if self._failing is None:
            self._failing = self._companion.not_passed(self._cell)
        return self._failing

    def _explain(self, error: BaseException) -> str:
        ids = {name: id for id, name in self._companion.session.answer_names.items()}
        running = [
            frame.f_code.co_qualname.split(".")[0] for frame, _ in traceback.walk_tb(error.__traceback__)
        ]
        culprit = next((ids[name] for name in reversed(running) if name in ids), None)
        undefined = error.name if isinstance(error, NameError) else None
        if undefined in ids:
            return f"This explorer needs your answer to `{ids[undefined]}`. Run its cell, then this one."
        if not_run := self._companion.cells_not_run(undefined, self._cell):
            if waiting := self._companion.not_passed(self._cell, not_run):
                return f"This explorer needs {quoted(waiting)} to pass first."
            return f"`{undefined}` comes from a cell above that has not run. {RUN_ABOVE}"
        if not (suspects := [culprit] if culprit else self._not_passed()):
            return ""
        if isinstance(error, NotImplementedError):
            return f"This explorer runs your answer. Finish {quoted(suspects)}, then run this cell again."
        if isinstance(error, KeyboardInterrupt):
            return f"Interrupted. Look for an endless loop in {quoted(suspects)}, then run this cell again."
        return f"Mend {quoted(suspects)}, then run this cell again. It stopped with {cause_of(error)}"

    def _answers(self) -> dict[str, tuple[str, ...]]:
        """The code of each answer that the cell uses."""
        names, used = self._companion.session.answer_names, self._origins.reached(self._cell)
        return {id: self._code_of(name) for id, name in names.items() if name in used}

    def _code_of(self, name: str) -> tuple[str, ...]:
        cell = self._origins.cell_of(name)
        return cell, *self._origins.helpers_of(cell)

    def _name(self, id: str) -> str:
        return self._companion.session.answer_names[id]

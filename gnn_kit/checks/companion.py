"""What a lesson knows of the notebook that it is running in: where the student is, and why a cell stopped."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gnn_kit.cells import content_id
from gnn_kit.checks.calming import RUN_ABOVE, calm_errors, defining_cells, for_want_of
from gnn_kit.checks.notebook import CheckFailed
from gnn_kit.checks.origins import Origins
from gnn_kit.checks.outline import LessonDataError
from gnn_kit.checks.progress import read_kept, read_progress
from gnn_kit.checks.saved import Saved, installed_notebook, students_notebook

if TYPE_CHECKING:
    from gnn_kit.checks.session import Session


class Companion:
    def __init__(self, session: Session, shell: Any) -> None:
        self.session = session
        # Running the set-up cell again must not forget where the answers came from.
        self.origins: Origins = getattr(shell, "gnn_origins", None) or Origins(shell)
        shell.gnn_origins = self.origins
        self._wanted_by: dict[str, list[str]] = {}  # The exercises that each skipped cell waited for.
        calm_errors(shell, self._explain)

    def cells_of(self, exercise: str, answer: object) -> list[str]:
        """The cells that make up an answer, its own last, without the other answers that it uses."""
        origins, names = self.origins, dict(self.session.answer_names)
        name = names.pop(exercise)
        # A check may be given something other than the exercise's own name.
        own = origins.cell_of(name) if origins.names.get(name) is answer else origins.running
        others = {own, *map(origins.cell_of, names.values())}
        return [*(cell for cell in origins.helpers_of(own) if cell not in others), own] if own else []

    def has_moved_on(self, exercise: str) -> bool:
        """Whether the student has answered a later exercise."""
        ids = list(self.session.answer_names)
        later, statuses = (
            ids[ids.index(exercise) + 1 :],
            read_progress(self.session.folder, self.session.name),
        )
        return any(statuses.get(id, "not_attempted") != "not_attempted" for id in later) or bool(
            self._saved().answered(later)
        )

    def unsaved_notice(self) -> str:
        saved, kept = self._saved(), read_kept(self.session.folder, self.session.name)
        lost = [id for id, cells in kept.items() if saved.code and not saved.holds(cells)]
        return "\n".join(
            f'The answer that passed {id} is not in the saved notebook. `lesson.restore("{id}")` shows it.'
            for id in lost
        )

    def _saved(self) -> Saved:
        return students_notebook(self.session.folder, self.session.outline)

    def _explain(self, error: Exception) -> Exception:
        if isinstance(error, CheckFailed | LessonDataError):
            return error
        try:
            saved = self._saved()
        except LessonDataError:
            return error
        notebook, running = (
            saved if saved.code else installed_notebook(self.session.name),
            self.origins.running,
        )
        above = notebook.code[: notebook.code.index(running)] if running in notebook.code else []
        undefined = error.name if isinstance(error, NameError) else None
        not_run = [cell for cell in defining_cells(undefined, above) if cell not in self.origins.finished]
        # The student's own experiments keep their tracebacks.
        is_the_lessons = content_id(running) in notebook.cells
        inherited = [id for cell in not_run for id in self._wanted_by.get(cell, ())]
        if is_the_lessons and (waiting := self._not_passed(running, inherited)):
            self._wanted_by[running] = waiting
            return for_want_of(waiting, error)
        if not_run:
            return CheckFailed(f"`{undefined}` comes from a cell above that has not run. {RUN_ABOVE}")
        if isinstance(error, NotImplementedError) and not error.args:
            return CheckFailed("Stopped here: this cell needs an exercise that is not attempted yet.")
        return error

    def _not_passed(self, source: str, suspects: list[str]) -> list[str]:
        """The exercises whose answers the code uses, however indirectly, and which do not pass."""
        used = self.origins.reached(source) | {self.session.answer_names[id] for id in suspects}
        return [
            id
            for id, name in self.session.answer_names.items()
            if name in used
            and self.session.verdict(id, self.origins.names.get(name)).status not in ("passed", "recorded")
        ]

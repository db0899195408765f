"""What a lesson knows of the notebook that it is running in: where the student is, and why a cell stopped."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gnn_kit.cells import content_id
from gnn_kit.checks.calming import RUN_ABOVE, Skipped, calm_errors, cause_of, defining_cells, quoted
from gnn_kit.checks.notebook import CheckFailed
from gnn_kit.checks.origins import Origins
from gnn_kit.checks.outline import LessonDataError
from gnn_kit.checks.progress import read_kept, read_progress
from gnn_kit.checks.reliance import Reliance
from gnn_kit.checks.saved import Saved, installed_notebook, students_notebook

if TYPE_CHECKING:
    from gnn_kit.checks.session import Session


class Companion:
    def __init__(self, session: Session, shell: Any) -> None:
        self.session = session
        # Running the set-up cell again must not forget where the answers came from.
        self.origins: Origins = getattr(shell, "gnn_origins", None) or Origins(shell)
        shell.gnn_origins, shell.gnn_reliance = self.origins, self.reliance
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
        running, undefined = self.origins.running, error.name if isinstance(error, NameError) else None
        try:
            not_run = self.cells_not_run(undefined, running)
            # The student's own experiments keep their tracebacks.
            is_the_lessons = content_id(running) in self._notebook().cells
        except LessonDataError:
            return error
        if is_the_lessons and (waiting := self.not_passed(running, not_run)):
            self._wanted_by[running] = waiting
            is_missing = isinstance(error, NotImplementedError) or not_run
            cause = "" if is_missing else f" It stopped with {cause_of(error)}"
            return Skipped(f"This cell needs {quoted(waiting)} to pass first.{cause}")
        if not_run:
            return CheckFailed(f"`{undefined}` comes from a cell above that has not run. {RUN_ABOVE}")
        if isinstance(error, NotImplementedError) and not error.args:
            return CheckFailed("Stopped here: this cell needs an exercise that is not attempted yet.")
        return error

    def cells_not_run(self, undefined: str | None, cell: str) -> list[str]:
        """The cells above this one that would have given the name a value."""
        code = self._notebook().code if undefined else []
        above = code[: code.index(cell)] if cell in code else []
        return [other for other in defining_cells(undefined, above) if other not in self.origins.finished]

    def not_passed(self, cell: str, skipped: Sequence[str] = ()) -> list[str]:
        """The exercises that do not pass, of those that the cell uses or that the skipped cells waited for."""
        names = self.session.answer_names
        waited_for = {names[id] for other in skipped for id in self._wanted_by.get(other, ())}
        used = self.origins.reached(cell) | waited_for
        return [
            id
            for id, name in names.items()
            if name in used
            and self.session.verdict(id, self.origins.names.get(name)).status not in ("passed", "recorded")
        ]

    def reliance(self) -> Reliance | None:
        """For an explorer that the running cell makes. Without the lesson's checks there is nothing to say."""
        try:
            return Reliance(self) if self.session.answer_names else None
        except LessonDataError:
            return None

    def _notebook(self) -> Saved:
        saved = self._saved()
        return saved if saved.code else installed_notebook(self.session.name)

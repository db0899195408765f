"""The ways to read an exercise's answer out of a notebook, in the order in which they are tried."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from gnn_kit.running.notebook import Notebook
from gnn_kit.running.repairs import POLICIES, Repair, definitions
from gnn_kit.running.run_all import as_checked

MAX_CHECKS = 3


@dataclass(frozen=True)
class Reading:
    """The numbers of the statements to run, in order. They leave the answer under its name."""

    statements: tuple[int, ...]
    note: str = ""
    as_checked: bool = False


class Reader:
    def __init__(self, notebook: Notebook) -> None:
        self.notebook = notebook
        self.definitions = {exercise: definitions(notebook, exercise) for exercise in notebook.names}
        self.answers = {notebook.names[id]: found[0] for id, found in self.definitions.items() if found}

    def readings(self, exercise: str, secret: bool) -> list[Reading]:
        """The distinct readings. None if nothing in the notebook could give the answer a value."""
        checked, repairs = list(self._as_checked(exercise)), list(self._repairs(exercise))
        # A poll is what its last check recorded: trying more would reward ticking every choice. For code the
        # plainest reading goes first, since it usually passes and runs none of the student's experiments.
        ordered = [*checked[:1], *repairs[:1]] if secret else [*repairs[:1], *checked, *repairs[1:]]
        found: dict[tuple[str, ...], Reading] = {}
        for reading in ordered:
            first = found.setdefault(effect := self._effect(reading.statements), reading)
            if reading.as_checked:
                found[effect] = replace(first, as_checked=True)
        return [reading for reading in found.values() if reading.statements]

    def _as_checked(self, exercise: str) -> Iterator[Reading]:
        notebook, name = self.notebook, self.notebook.names[exercise]
        in_cell = (number for number in reversed(notebook.own) if notebook.in_answer_cell(number, exercise))
        last = None if notebook.checks[exercise] else next(in_cell, None)
        ends = notebook.checks[exercise][::-1] if last is None else [last + 1]
        for end in ends[:MAX_CHECKS]:
            numbers = as_checked(notebook, name, end)
            binders = [number for number in numbers if name in notebook.statements[number].binds]
            yield Reading(tuple(numbers), self._place_note(exercise, binders[-1]) if binders else "", True)

    def _repairs(self, exercise: str) -> Iterator[Reading]:
        name = self.notebook.names[exercise]
        for rank, definition in enumerate(self.definitions[exercise]):
            for policy in POLICIES:
                note = self._place_note(exercise, definition)
                if rank and not note:
                    note = f"`{name}` is defined more than once; graded the best definition."
                elif policy != POLICIES[0] and not note:
                    note = f"A name that `{name}` uses is bound more than once; graded the best binding."
                repair = Repair(self.notebook, self.answers, name, definition, policy)
                yield Reading(tuple(repair.in_order()), note)
                if not repair.had_a_choice:
                    break

    def _place_note(self, exercise: str, definition: int) -> str:
        at_home = self.notebook.in_answer_cell(definition, exercise)
        return "" if at_home else f"Found `{self.notebook.names[exercise]}` outside its answer cell."

    def _effect(self, numbers: Iterable[int]) -> tuple[str, ...]:
        """The statements' texts. Students repeat imports in many cells, and their place rarely matters."""
        statements = [self.notebook.statements[number] for number in numbers]
        texts: dict[str, set[str]] = {}
        for statement in statements:
            for name in statement.binds:
                texts.setdefault(name, set()).add(statement.text)
        settled = {
            statement.text
            for statement in statements
            if statement.imports
            and "*" not in texts
            and all(len(texts[name]) == 1 for name in statement.binds)
        }
        return (*sorted(settled), *(item.text for item in statements if item.text not in settled))

"""The ways to read an exercise's answer out of a notebook, in the order in which they are tried."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from gnn_kit.running.notebook import Notebook
from gnn_kit.running.repairs import POLICIES, Repair, definitions
from gnn_kit.running.run_all import as_checked

MAX_CHECKS = 3


@dataclass(frozen=True)
class Reading:
    """The numbers of the statements to run, in order. They leave the answer under its name.

    If `indirect`, the answer is instead what the last statement gives to the check, if it calls one.
    """

    statements: tuple[int, ...]
    note: str = ""
    as_checked: bool = False
    indirect: bool = False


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
        last_sure = next((rank for rank, reading in enumerate(checked) if not reading.indirect), len(checked))
        ordered = (
            [*checked[: last_sure + 1], *repairs[:1]] if secret else [*repairs[:1], *checked, *repairs[1:]]
        )
        found: dict[object, Reading] = {}
        for reading in ordered:
            first = found.setdefault(effect := (self._effect(reading.statements), reading.indirect), reading)
            if reading.as_checked:
                found[effect] = replace(first, as_checked=True)
        return [reading for reading in found.values() if reading.statements]

    def _as_checked(self, exercise: str) -> Iterator[Reading]:
        notebook, name = self.notebook, self.notebook.names[exercise]
        in_cell = (number for number in reversed(notebook.own) if notebook.in_answer_cell(number, exercise))
        plain = [number for number in notebook.checks[exercise] if notebook.statements[number].checks]
        indirect = [number for number in notebook.checks[exercise] if number not in plain]
        ends = [(end, True) for end in sorted(plain[-MAX_CHECKS:] + indirect[-MAX_CHECKS:], reverse=True)]
        if not plain:
            ends += [(last + 1, False) for last in islice(in_cell, 1)]
        for end, is_check in ends:
            numbers = as_checked(notebook, name, end, is_check)
            binders = [number for number in numbers if name in notebook.statements[number].binds]
            note = self._place_note(exercise, binders[-1]) if binders else ""
            yield Reading(tuple(numbers), note, as_checked=True, indirect=is_check and end in indirect)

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

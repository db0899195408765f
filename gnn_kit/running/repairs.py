"""Finds an answer in a notebook that does not run from the top, by picking only what its definition needs.

A notebook does not record the order in which its cells ran, so a name may come from above or from below.
"""

import builtins
from collections.abc import Iterable
from typing import Literal

from gnn_kit.running.notebook import Notebook

# Which binding of a name counts: the closest, the notebook's last, or its first.
Policy = Literal["nearest", "last", "first"]
POLICIES: tuple[Policy, ...] = ("nearest", "last", "first")
MAX_DEFINITIONS = 3


def definitions(notebook: Notebook, exercise: str) -> list[int]:
    """The student's attempts: those in the answer cell first, and the later before the earlier."""
    name, statements = notebook.names[exercise], notebook.statements
    binders = [number for number in notebook.binders[name] if not notebook.is_given(number)]
    binders += [number for number in notebook.checks[exercise] if name not in statements[number].reads]
    attempts = [number for number in binders if not statements[number].stub] or binders

    def rank(number: int) -> tuple[bool, ...]:
        statement = statements[number]
        return not statement.error, notebook.in_answer_cell(number, exercise), name in statement.defines

    distinct: dict[str, int] = {}
    for number in sorted(attempts, key=lambda number: (rank(number), number), reverse=True):
        distinct.setdefault(statements[number].text, number)
    found = list(distinct.values())
    if all(statements[number].stub for number in found):
        # The answer may be in a module of the student's own.
        found += [number for number in reversed(notebook.binders["*"]) if not notebook.is_given(number)]
    return found[:MAX_DEFINITIONS]


class Repair:
    """What one definition needs under one policy. `answers` has the likeliest definition of each answer.

    Unless `in_order` sets `had_a_choice`, every policy gives the same.
    """

    def __init__(
        self, notebook: Notebook, answers: dict[str, int], name: str, definition: int, policy: Policy
    ):
        self.notebook = notebook
        self.answers = answers
        self.name = name
        self.definition = definition
        self.policy = policy
        self.checked_at = len(notebook.statements) if policy == "last" else notebook.after_cell(definition)
        self.had_a_choice = False
        self._resolved: dict[tuple[str, int | None], list[int]] = {}

    def in_order(self) -> list[int]:
        """In the notebook's order, except that what a statement needs from below it moves ahead of it."""
        ordered: list[int] = []
        entered: set[int] = set()

        def place(number: int) -> None:
            if number not in entered:
                entered.add(number)
                reads = self.notebook.statements[number].reads
                for earlier in self._closure(item for name in reads for item in self._resolve(name, number)):
                    place(earlier)
                ordered.append(number)

        for number in self._closure(self._resolve(self.name, None)):
            place(number)
        return ordered

    def _closure(self, start: Iterable[int]) -> list[int]:
        seen: set[int] = set()
        waiting = list(start)
        while waiting:
            if (number := waiting.pop()) not in seen:
                seen.add(number)
                statement = self.notebook.statements[number]
                waiting += (item for name in statement.reads for item in self._resolve(name, number))
                waiting += (item for name in statement.reads_later for item in self._resolve(name, None))
        return sorted(seen)

    def _resolve(self, name: str, reader: int | None) -> list[int]:
        """What gives `name` its value when `reader` runs, or, without one, when the answer is checked."""
        if (name, reader) not in self._resolved:
            moment = self.checked_at if reader is None else reader
            binders = self._binders(name, reader, moment)
            rivals = {self.notebook.statements[number].text for number in self.notebook.binders[name]}
            changed = name not in self.notebook.shared_names and bool(self.notebook.changers[name])
            self.had_a_choice |= (
                len(rivals) + hasattr(builtins, name) > 1 or changed or bool(self.notebook.binders["*"])
            )
            self._resolved[name, reader] = binders + self._changers(name, binders, moment)
        return self._resolved[name, reader]

    def _binders(self, name: str, reader: int | None, moment: int) -> list[int]:
        notebook, statements = self.notebook, self.notebook.statements
        if name == self.name and reader is None:
            earlier = [
                n
                for n in notebook.binders[name]
                if n < self.definition and notebook.same_cell(n, self.definition)
            ]
            return [self.definition, *([] if statements[self.definition].certain else earlier)]
        if name in self.answers and name != self.name:
            return [self.answers[name]]
        binders = [number for number in notebook.binders[name] if number != reader]
        binders = self._without_strays(
            name, [n for n in binders if not statements[n].error] or binders, reader
        )
        above = [number for number in binders if number < moment]
        known = hasattr(builtins, name)
        stars = [n for n in notebook.binders["*"] if notebook.is_setup(n) or not (above or known)]
        if not above:
            # A name that a star import may give is no reason to run a demo far below.
            below = [n for n in binders if not (stars and notebook.is_given(n))]
            return stars + ([] if known else below[:1])
        if self.policy == "first":
            return stars + [number for number in above[:1] if not known or notebook.is_setup(number)]
        # A binding may fail or be conditional, so the ones before it are kept as far as a sure one.
        chain: list[int] = []
        for number in reversed(above):
            statement, is_given = statements[number], notebook.is_given(number)
            if chain and is_given and not statement.imports:
                break
            chain.append(number)
            in_own_cell = notebook.same_cell(number, self.definition) and not statement.imports
            if statement.certain or in_own_cell or (is_given and statement.replaces):
                break
        return stars + chain

    def _without_strays(self, name: str, binders: list[int], reader: int | None) -> list[int]:
        """Drop assignments such as `sum = 0` or `F = 16`, unless they come before the reader in its cell."""
        defining = [number for number in binders if name in self.notebook.statements[number].defines]
        if not (defining or hasattr(builtins, name)):
            return binders
        user = self.definition if reader is None else reader
        return [n for n in binders if n in defining or (n < user and self.notebook.same_cell(n, user))]

    def _changers(self, name: str, binders: list[int], moment: int) -> list[int]:
        """The student's statements that fill in or alter the object after it is bound."""
        notebook, statements = self.notebook, self.notebook.statements
        binders = [number for number in binders if name in statements[number].binds]
        if not binders or any(name in statements[number].imports for number in binders):
            return []
        start = max(binders)
        end = moment if start < moment and self.policy != "first" else notebook.after_cell(start)
        # A call cannot change a function, a class or a constant in a way that an answer needs.
        fixed = any(name in statements[n].defines for n in binders) or all(
            statements[n].certain for n in binders
        )
        return [
            number
            for number in notebook.changers[name]
            if start < number < end
            and (name in statements[number].patches or not (fixed or notebook.is_given(number)))
        ]

"""An exercise with its reference answer: it draws cases, and says what they should give."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from gnn_grader.authoring.problems import AuthoringError, Place, blaming
from gnn_grader.model.lesson import Lesson
from gnn_grader.model.stubs import show_solutions
from gnn_kit.checks import Case, Exercise, Outcome, Rubric, codec, run_cases
from gnn_kit.checks.compare import measured
from gnn_kit.checks.modules import ModuleProbe

VISIBLE_SEED = 0


@dataclass(frozen=True)
class Reference:
    """`source` is the answer's cell, which runs in a copy of `setup`. The places are for error messages."""

    lesson: str
    exercise: Exercise
    source: str
    setup: dict[str, Any]
    place: Place
    cases_place: Place
    answer: object

    @classmethod
    def of(cls, lesson: Lesson, exercise: Exercise) -> Self:
        """From a compiled lesson, whose sources may be gone."""
        place, source = (
            Place(Path("source", lesson.name)),
            show_solutions(lesson.answer_cell(exercise.id).source),
        )
        setup: dict[str, Any] = {"__name__": "__main__"}
        with blaming(place):
            exec("\n".join(cell.source for cell in lesson.cells if cell.role == "setup"), setup)
            exec(source, namespace := dict(setup))
            return cls(lesson.name, exercise, source, setup, place, place, namespace[exercise.answer_name])

    def draw(self, seed: int) -> list[Case]:
        rng = np.random.default_rng([seed, zlib.crc32(f"{self.lesson} {self.exercise.id}".encode())])
        with blaming(self.cases_place):
            cases = list(self.exercise.cases(rng))
            salted = [replace(case, salt=int(rng.integers(2**31))) for case in cases]
            if isinstance(probe := self.exercise.probe, ModuleProbe):
                salted = [probe.signed(self.answer, case) for case in salted]
            # Through the stored form, so that every use meets exactly the same inputs.
            return codec.load_cases(codec.dump_cases(salted))

    def rubric(self, cases: Sequence[Case]) -> Rubric:
        expected = outcomes_of(self.exercise, self.answer, cases)
        for case, outcome in zip(cases, expected, strict=True):
            if outcome.state != "ran" or outcome.changed:
                problem = outcome.error or ("it changes its argument" if outcome.changed else "it is blank")
                raise AuthoringError(
                    self.place, f"The reference of {self.exercise.id} fails on {case.label}: {problem}"
                )
        return Rubric(self.exercise, tuple(cases), expected)


def outcomes_of(exercise: Exercise, answer: object, cases: Sequence[Case]) -> tuple[Outcome, ...]:
    """In the form that is compared."""
    outcomes = run_cases(exercise, answer, cases)
    return tuple(measured(exercise, case, outcome) for case, outcome in zip(cases, outcomes, strict=True))

"""Judges an answer's outcomes against those of the reference."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gnn_kit.checks.compare import measured, same
from gnn_kit.checks.exercise import Case, Exercise, Poll
from gnn_kit.checks.explanation import Explanation
from gnn_kit.checks.mistakes import MistakeTable
from gnn_kit.checks.outcome import Array, Outcome
from gnn_kit.checks.verdict import EDGE_CASE_CREDIT, Verdict


@dataclass(frozen=True)
class Rubric:
    """Everything needed to judge one exercise.

    Attributes:
        expected: The reference's measured outcome on each case. Empty where the edition withholds it.
        explanations: For a poll, why each choice is right or wrong.
        steps: For each case, the fingerprints of the values that the reference went through.
    """

    exercise: Exercise
    cases: tuple[Case, ...]
    expected: tuple[Outcome, ...]
    mistakes: MistakeTable = field(default_factory=MistakeTable)
    explanations: Mapping[str, str] = field(default_factory=dict)
    steps: tuple[Array, ...] = ()

    def followed_by(self, more: "Rubric") -> "Rubric":
        """With more cases after its own."""
        steps = self.steps + more.steps if self.steps else ()
        return replace(
            self, cases=self.cases + more.cases, expected=self.expected + more.expected, steps=steps
        )

    def judge(self, outcomes: Sequence[Outcome]) -> Verdict:
        """The verdict on an answer that had these outcomes, one for each case."""
        found = self.examine(outcomes)
        return found if isinstance(found, Verdict) else found.verdict()

    def examine(self, outcomes: Sequence[Outcome]) -> Verdict | Explanation:
        """For a wrong answer, an explanation that its listing can add to."""
        id = self.exercise.id
        if len(outcomes) != len(self.cases):
            return Verdict(id, "failed", 0.0, "did not give a result for every case.")
        if all(outcome.state == "not_attempted" for outcome in outcomes):
            return Verdict(id, "not_attempted", 0.0, self._not_attempted_message())
        actual = [measured(self.exercise, *pair) for pair in zip(self.cases, outcomes, strict=True)]
        if self.exercise.secret and actual[0].state == "error":
            return Verdict(id, "failed", 0.0, f"cannot be read.\n{actual[0].error}")
        if isinstance(self.exercise, Poll):
            return self._judge_poll(self.exercise, actual[0])
        if not self.expected:
            return Verdict(id, "recorded", 0.0, "recorded. It is marked after you hand it in.")
        failed = [
            index
            for index, pair in enumerate(zip(self.expected, actual, strict=True))
            if not self._same(*pair)
        ]
        if not failed:
            return Verdict(id, "passed", 1.0, "passed.")
        return Explanation(self, actual, failed)

    def credit(self, outcomes: Iterable[Outcome]) -> tuple[float, int]:
        """The share of the points alone, and the case that decided it. It stops at the first that earns none."""
        earned = 1.0, 0
        for index, (case, expected, outcome) in enumerate(
            zip(self.cases, self.expected, outcomes, strict=False)
        ):
            if not self._same(expected, measured(self.exercise, case, outcome)):
                if not case.edge_case:
                    return 0.0, index
                earned = min(earned, (EDGE_CASE_CREDIT, index))
        return earned

    def _not_attempted_message(self) -> str:
        if not self.exercise.secret:
            return (
                "not attempted yet.\nReplace `raise NotImplementedError()` with your code, and run that cell."
            )
        click = "Clicking a choice does not record it. " if isinstance(self.exercise, Poll) else ""
        return (
            f"not attempted: your answer is not recorded yet.\n{click}"
            f"Put it after `{self.exercise.answer_name} =` in the answer cell, and run that cell."
        )

    def _judge_poll(self, poll: Poll, outcome: Outcome) -> Verdict:
        given = outcome.arrays.get("choice", np.array([])).tolist()
        letter = next((letter for index, letter in enumerate(poll.choices) if index == given), None)
        if letter is None:
            return Verdict(poll.id, "failed", 0.0, "cannot be read.")
        if not self.expected:
            message = f"({letter}) is recorded. It is marked after you hand it in."
            return Verdict(poll.id, "recorded", 0.0, message, choice=letter)
        why, is_right = self.explanations.get(letter, ""), self._same(self.expected[0], outcome)
        return Verdict(
            poll.id,
            "passed" if is_right else "failed",
            float(is_right),
            f"({letter}) is {'right' if is_right else 'not right'}.\n{why}".strip(),
            choice=letter,
            typeset=tuple(line for line in why.split("\n") if "$" in line),
        )

    def _same(self, expected: Outcome, actual: Outcome) -> bool:
        return same(expected, actual, self.exercise.tolerance)

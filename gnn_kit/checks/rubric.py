"""Judges an answer's outcomes against those of the reference and of the known mistakes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gnn_kit.checks.compare import first_difference, measured, values_of
from gnn_kit.checks.describe import describe, gather_evidence
from gnn_kit.checks.exercise import Case, Exercise, Poll
from gnn_kit.checks.outcome import Outcome
from gnn_kit.checks.verdict import Verdict

EDGE_CASE_CREDIT = 0.5


@dataclass(frozen=True)
class KnownMistake:
    """What one way of making a mistake returns.

    Attributes:
        description: Completes "Your result is what one gets by ...".
        question: Leads toward the fix without giving it.
        outcomes: One for each visible case. Those come first among a rubric's cases.
    """

    name: str
    description: str
    question: str
    outcomes: tuple[Outcome, ...]


@dataclass(frozen=True)
class Rubric:
    """Everything needed to judge one exercise.

    Attributes:
        expected: The reference's measured outcome on each case. Empty where the edition withholds it.
        explanations: For a poll, why each choice is right or wrong.
    """

    exercise: Exercise
    cases: tuple[Case, ...]
    expected: tuple[Outcome, ...]
    mistakes: tuple[KnownMistake, ...] = ()
    explanations: Mapping[str, str] = field(default_factory=dict)

    def judge(self, outcomes: Sequence[Outcome]) -> Verdict:
        """The verdict on an answer that had these outcomes, one for each case."""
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
        with np.errstate(all="ignore"):
            return self._explain(actual, failed)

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
        why = self.explanations.get(letter, "")
        if self._same(self.expected[0], outcome):
            return Verdict(poll.id, "passed", 1.0, f"({letter}) is right.\n{why}".strip(), choice=letter)
        return Verdict(poll.id, "failed", 0.0, f"({letter}) is not right.\n{why}".strip(), choice=letter)

    def _explain(self, actual: Sequence[Outcome], failed: list[int]) -> Verdict:
        ordinary = [index for index in failed if not self.cases[index].edge_case]
        known, witnesses = self._recognize(actual, failed)
        index = next(
            (index for index in witnesses if index in ordinary), (witnesses or ordinary or failed)[0]
        )
        case, tolerance = self.cases[index], self.exercise.tolerance
        finding = describe(self.expected[index], actual[index], tolerance)

        if self.exercise.secret:
            # The expected value is the answer, so it is neither quoted nor drawn.
            lines = ["not right yet.", finding.fact if finding.mistake == "wrong_shape" else ""]
            evidence = None
        else:
            lines = [
                f"{'wrong' if actual[index].state == 'ran' else 'stopped'} on {case.label}.",
                finding.fact,
            ]
            evidence = gather_evidence(
                index, case, finding.name, self.expected[index], actual[index], tolerance
            )
        if known:
            subject = "Your result" if actual[index].state == "ran" else "This error"
            lines += [f"{subject} is what one gets by {known.description}.", known.question]
        elif not self.exercise.secret:
            lines.append(finding.clue)
        if not ordinary:
            lines.append(f"It is right except for {case.edge_case}, so it earns half of the points.")
        return Verdict(
            self.exercise.id,
            "failed" if ordinary else "partial",
            0.0 if ordinary else EDGE_CASE_CREDIT,
            "\n".join(filter(None, lines)),
            mistake=known.name if known else finding.mistake,
            evidence=evidence,
        )

    def _recognize(
        self, actual: Sequence[Outcome], failed: list[int]
    ) -> tuple[KnownMistake | None, list[int]]:
        """The known mistake that best reproduces these outcomes, and the failed cases that it reproduces."""
        wrong_values = {
            index for index in failed if not self._same_values(self.expected[index], actual[index])
        }
        best: tuple[KnownMistake | None, list[int]] = None, []
        best_rank = (False, 0, 0, 0)
        for mistake in self.mistakes:
            ran = [index for index in range(len(mistake.outcomes)) if actual[index].state == "ran"]
            alike = {index for index in ran if self._same_values(mistake.outcomes[index], actual[index])}
            exact = {index for index in alike if self._same(mistake.outcomes[index], actual[index])}
            witnesses = [index for index in failed if index in (alike if index in wrong_values else exact)]
            # An error says little, unless it is the same one on the same few cases.
            if (
                ran
                and len(alike) == len(ran)
                and _errors(mistake.outcomes) == _errors(actual[: len(mistake.outcomes)])
            ):
                witnesses += _errors(mistake.outcomes)
            if not witnesses:
                continue
            # The same slip may be guarded differently at an edge case, so those cannot rule it out.
            against = [index for index in ran if index not in alike and not self.cases[index].edge_case]
            # With a second slip, it shows on some cases only. Fractions do not agree twice by chance.
            convincing = [
                index for index in witnesses if index in wrong_values and _has_fractions(actual[index])
            ]
            if against and (len(convincing) < 2 or not set(against) <= wrong_values):
                continue
            rank = (not against, len(alike), len(exact), len(witnesses))
            if rank > best_rank:
                best, best_rank = (mistake, witnesses), rank
        return best

    def _same(self, expected: Outcome, actual: Outcome) -> bool:
        return (
            expected.state == actual.state == "ran"
            and expected.changed == actual.changed
            and first_difference(expected, actual, self.exercise.tolerance) is None
        )

    def _same_values(self, expected: Outcome, actual: Outcome) -> bool:
        return (
            expected.state == actual.state == "ran"
            and first_difference(values_of(expected), actual, self.exercise.tolerance) is None
        )


def _errors(outcomes: Sequence[Outcome]) -> dict[int, str]:
    return {index: outcome.error_kind for index, outcome in enumerate(outcomes) if outcome.state == "error"}


def _has_fractions(outcome: Outcome) -> bool:
    return any((array % 1 > 0).sum() > 1 for array in outcome.arrays.values() if array.dtype.kind == "f")

"""Turns what a child sent into a verdict, in the trusted process."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gnn_kit import checks
from gnn_kit.running.model import Fault

if TYPE_CHECKING:
    from gnn_kit.checks import Outcome, Rubric, Verdict

_REMEMBERED = 128
_MAX_BYTES_REMEMBERED = 200_000


class Judge:
    """One serves a whole class. Most of a class returns the very same bytes, and those are judged once."""

    def __init__(self, rubrics: Mapping[str, Rubric]) -> None:
        self.rubrics = rubrics
        self._remembering = functools.lru_cache(_REMEMBERED)(self._on_outcomes)

    def on_outcomes(self, exercise: str, payload: bytes) -> tuple[list[Outcome], Verdict]:
        """Raises ValueError unless the payload holds one outcome for each case."""
        judge = self._remembering if len(payload) <= _MAX_BYTES_REMEMBERED else self._on_outcomes
        return judge(exercise, payload)

    def _on_outcomes(self, exercise: str, payload: bytes) -> tuple[list[Outcome], Verdict]:
        outcomes, rubric = checks.codec.load_outcomes(payload), self.rubrics[exercise]
        if len(outcomes) != len(rubric.cases):
            raise ValueError("The outcomes are not one for each case.")
        return outcomes, rubric.judge(outcomes)

    def on_listing(self, exercise: str, outcomes: Sequence[Outcome], payload: bytes) -> Verdict:
        """The same mark, better explained. Raises ValueError unless the payload is a listing."""
        return self.rubrics[exercise].judge(outcomes, checks.codec.load_listing(payload))

    def on_fault(self, exercise: str, fault: Fault) -> tuple[Fault, Verdict]:
        if fault.reason == "blank":
            return fault, checks.Verdict(exercise, "not_attempted", 0.0, f"not attempted.\n{fault.message}")
        return fault, checks.Verdict(exercise, "failed", 0.0, f"could not be checked.\n{fault.message}")

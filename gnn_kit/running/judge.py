"""Turns what a child sent into a verdict, in the trusted process."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

from gnn_kit import checks
from gnn_kit.running.model import Fault

if TYPE_CHECKING:
    from gnn_kit.checks import Outcome, Rubric, Verdict
    from gnn_kit.checks.explanation import Explanation

_REMEMBERED = 128
_MAX_BYTES_REMEMBERED = 200_000


class Judge:
    """One serves a whole class. Most of a class returns the very same bytes, and those are judged once."""

    def __init__(self, rubrics: Mapping[str, Rubric]) -> None:
        self.rubrics = rubrics
        self._remembering = functools.lru_cache(_REMEMBERED)(self._examine)

    def on_outcomes(self, exercise: str, payload: bytes) -> tuple[list[Outcome], Verdict, Explanation | None]:
        """Raises ValueError unless the payload holds one outcome for each case."""
        examine = self._remembering if len(payload) <= _MAX_BYTES_REMEMBERED else self._examine
        return examine(exercise, payload)

    def _examine(self, exercise: str, payload: bytes) -> tuple[list[Outcome], Verdict, Explanation | None]:
        outcomes, rubric = checks.codec.load_outcomes(payload), self.rubrics[exercise]
        if len(outcomes) != len(rubric.cases):
            raise ValueError("The outcomes are not one for each case.")
        found = rubric.examine(outcomes)
        if isinstance(found, checks.Verdict):
            return outcomes, found, None
        return outcomes, found.verdict(), None if rubric.exercise.secret else found

    def on_fault(self, exercise: str, fault: Fault) -> tuple[Fault, Verdict]:
        if fault.reason == "blank":
            return fault, checks.Verdict(exercise, "not_attempted", 0.0, f"not attempted.\n{fault.message}")
        return fault, checks.Verdict(exercise, "failed", 0.0, f"could not be checked.\n{fault.message}")

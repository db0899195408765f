"""The visible checks' inputs and outputs, as they lie in a lesson's `checks` folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gnn_kit.checks import codec
from gnn_kit.checks.compare import first_difference
from gnn_kit.checks.exercise import Exercise, load_exercises
from gnn_kit.checks.outcome import Outcome
from gnn_kit.checks.outline import CHECKS, EXERCISES_FILE, EXPECTED_FILE
from gnn_kit.checks.rubric import KnownMistake, Rubric


def dump_rubrics(rubrics: Iterable[Rubric]) -> bytes:
    return codec.dumps({rubric.exercise.id: _stored(rubric) for rubric in rubrics}) + b"\n"


def _stored(rubric: Rubric) -> dict[str, Any]:
    def brief(outcome: Outcome, expected: Outcome) -> Outcome | None:
        if outcome.state != "ran":
            # The whole error would quote a line of the mistake's code, which is nearly the answer.
            return Outcome(state=outcome.state, error=outcome.error_kind)
        difference = first_difference(expected, outcome, rubric.exercise.tolerance)
        return outcome if difference or outcome.changed else None

    mistakes = [
        vars(mistake) | {"outcomes": list(map(brief, mistake.outcomes, rubric.expected))}
        for mistake in rubric.mistakes
    ]
    return {
        "cases": rubric.cases,
        "expected": rubric.expected,
        "mistakes": mistakes,
        "explanations": rubric.explanations,
    }


def read_rubrics(lesson_folder: Path) -> dict[str, Rubric]:
    checks = lesson_folder / CHECKS
    return load_rubrics(load_exercises(checks / EXERCISES_FILE), (checks / EXPECTED_FILE).read_bytes())


def load_rubrics(exercises: Mapping[str, Exercise], data: bytes) -> dict[str, Rubric]:
    rubrics = {}
    for id, stored in codec.loads(data).items():
        cases = tuple(map(codec.case_from, stored["cases"]))
        expected = tuple(map(codec.outcome_from, stored["expected"]))
        mistakes = tuple(_mistake_from(item, expected) for item in stored["mistakes"])
        rubrics[id] = Rubric(exercises[id], cases, expected, mistakes, stored["explanations"])
    return rubrics


def _mistake_from(item: dict[str, Any], expected: tuple[Outcome, ...]) -> KnownMistake:
    pairs = zip(item["outcomes"], expected, strict=True)
    outcomes = tuple(right if outcome is None else codec.outcome_from(outcome) for outcome, right in pairs)
    return KnownMistake(item["name"], item["description"], item["question"], outcomes)

"""The visible checks' inputs and outputs, as they lie in a lesson's `checks` folder."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gnn_kit.checks import codec
from gnn_kit.checks.exercise import Exercise, load_exercises
from gnn_kit.checks.mistakes import KnownMistake, MistakeTable, row_of
from gnn_kit.checks.outcome import Outcome
from gnn_kit.checks.outline import CHECKS, EXERCISES_FILE, EXPECTED_FILE, FORMAT
from gnn_kit.checks.rubric import Rubric


def dump_rubrics(rubrics: Iterable[Rubric]) -> bytes:
    return codec.dumps({rubric.exercise.id: _stored(rubric) for rubric in rubrics}) + b"\n"


def _stored(rubric: Rubric) -> dict[str, Any]:
    table = rubric.mistakes
    texts = list(dict.fromkeys(table.mistakes))
    return {
        "cases": rubric.cases,
        "expected": rubric.expected,
        "texts": texts,
        "table": vars(table) | {"mistakes": [texts.index(mistake) for mistake in table.mistakes]},
        "explanations": rubric.explanations,
        "steps": rubric.steps,
    }


def format_of(data: bytes) -> int:
    return FORMAT if any("table" in stored for stored in json.loads(data).values()) else 1


def read_rubrics(lesson_folder: Path) -> dict[str, Rubric]:
    checks = lesson_folder / CHECKS
    return load_rubrics(load_exercises(checks / EXERCISES_FILE), (checks / EXPECTED_FILE).read_bytes())


def load_rubrics(exercises: Mapping[str, Exercise], data: bytes) -> dict[str, Rubric]:
    rubrics = {}
    for id, stored in codec.loads(data).items():
        cases = tuple(map(codec.case_from, stored["cases"]))
        expected = tuple(map(codec.outcome_from, stored["expected"]))
        table = _table(stored) if "table" in stored else _table_of_format_1(stored, expected, exercises[id])
        steps = tuple(stored.get("steps", ()))
        rubrics[id] = Rubric(exercises[id], cases, expected, table, stored["explanations"], steps)
    return rubrics


def _table(stored: dict[str, Any]) -> MistakeTable:
    texts = [KnownMistake(**item) for item in stored["texts"]]
    return MistakeTable(
        **stored["table"] | {"mistakes": tuple(texts[i] for i in stored["table"]["mistakes"])}
    )


def _table_of_format_1(
    stored: dict[str, Any], expected: tuple[Outcome, ...], exercise: Exercise
) -> MistakeTable:
    """That format has each mistake's whole outcomes, with None where they are the expected ones."""
    mistakes, rows = [], []
    for item in stored["mistakes"]:
        pairs = zip(item.pop("outcomes"), expected, strict=True)
        outcomes = [right if outcome is None else codec.outcome_from(outcome) for outcome, right in pairs]
        mistakes.append(KnownMistake(**item))
        rows.append(row_of(expected, outcomes, exercise.tolerance))
    return MistakeTable(tuple(mistakes), np.stack(rows), len(rows), len(rows)) if rows else MistakeTable()

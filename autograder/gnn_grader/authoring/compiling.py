"""Compiles a lesson's sources into a `Lesson`, and gives that its hidden cases."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gnn_grader.authoring.cases import hidden_rubric, spanning_cases
from gnn_grader.authoring.figures import embed_figures
from gnn_grader.authoring.reference import VISIBLE_SEED, Reference, outcomes_of
from gnn_grader.authoring.source import LessonSource
from gnn_grader.catalog import source_digest
from gnn_grader.course import digest
from gnn_grader.model.lesson import Lesson, Question
from gnn_kit.cells import Cell, opening_call
from gnn_kit.checks import Case, KnownMistake, Outcome, Poll, Rubric
from gnn_kit.checks.compare import first_difference, values_of
from gnn_kit.checks.outline import CHECKS, EXPECTED_FILE
from gnn_kit.checks.stored import dump_rubrics, load_rubrics
from gnn_kit.checks.versions import installed_version
from gnn_kit.locations import COURSE

_VERSION_LENGTH = 8


def compile_lesson(source: LessonSource, *, reuse: bool = False) -> Lesson:
    """Without hidden cases. With `reuse`, the mistakes' outputs are the practice edition's if that is up to date."""
    cells, exercises = tuple(_cells(source)), source.exercises_path.read_text(encoding="utf-8-sig")

    def version_with(rubrics: Mapping[str, Rubric]) -> str:
        # The secret answers are left out, so that a version does not give them away.
        secret = {id for id, exercise in source.exercises.items() if exercise.secret}
        shown = [
            cell.source
            for cell in cells
            if cell.role not in ("walkthrough", "written") and cell.grade_id not in secret
        ]
        salts = [[case.salt for case in rubrics[id].cases] for id in source.exercises]
        return digest(shown, [cell.grade_id for cell in cells if cell.role == "written"], exercises, salts)[
            :_VERSION_LENGTH
        ]

    # Choosing the visible cases takes seconds, and the practice edition has the result.
    built = _practice_rubrics(source)
    built = built if built and version_with(built) == installed_version(source.name) else {}
    rubrics = {id: _visible_rubric(source, id, built.get(id), reuse) for id in source.exercises}
    version, opening = version_with(rubrics), source.cells[0].options
    calls = (opening_call(source.name, ""), opening_call(source.name, version))
    return Lesson(
        source.name,
        version,
        opening.get("minutes", 60),
        tuple(opening.get("needs", ())),
        tuple(
            replace(cell, source=cell.source.replace(*calls)) if cell.role == "setup" else cell
            for cell in cells
        ),
        {question.id: question for question in _questions(source, rubrics)},
        exercises,
        dump_rubrics(rubrics.values()).decode(),
        source_digest=source_digest(source.folder),
    )


def with_hidden_cases(lesson: Lesson, seed: int) -> Lesson:
    hidden = [
        # A lesson of release 0.1.0 keeps the hidden cases that it had there.
        hidden_rubric(Reference.of(lesson, visible.exercise), visible, seed, within_span=bool(lesson.version))
        for visible in lesson.visible_rubrics.values()
        if not visible.exercise.secret
    ]
    return with_key_digest(replace(lesson, hidden=dump_rubrics(hidden).decode(), seed_digest=digest(seed)))


def with_key_digest(lesson: Lesson) -> Lesson:
    answers = [cell.source for cell in lesson.cells if cell.role == "answer"]
    return replace(lesson, key_digest=digest(lesson.version, lesson.seed_digest, answers))


def question_on(rubric: Rubric, hints: Sequence[str]) -> Question:
    exercise = rubric.exercise
    mistakes = {mistake.name: (mistake.description, mistake.question) for mistake in rubric.mistakes}
    question = Question(
        exercise.id, exercise.points, exercise.answer_name, exercise.secret, tuple(hints), mistakes
    )
    if not isinstance(exercise, Poll):
        return question
    right = list(exercise.choices)[int(rubric.expected[0].arrays["choice"])]
    return replace(question, poll=exercise.question, choices=dict(exercise.choices), right=right)


def diagnosing(source: LessonSource, rubric: Rubric) -> Rubric:
    """With what the key adds: the named mistakes' outputs, and a poll's explanations."""
    exercise, key = rubric.exercise, source.keys[rubric.exercise.id]
    named, mistakes = {mistake.name: mistake for mistake in key.mistakes}, []
    for variant in source.variants(exercise.id):
        if name := variant.mistake:
            given = outcomes_of(exercise, source.define(exercise.id, variant), rubric.cases)
            outcomes = tuple(
                _telling(*pair, exercise.tolerance) for pair in zip(given, rubric.expected, strict=True)
            )
            mistakes.append(KnownMistake(name, named[name].description, named[name].question, outcomes))
    return replace(rubric, mistakes=tuple(mistakes), explanations=key.explanations)


def _cells(source: LessonSource) -> Iterator[Cell]:
    for cell in source.cells:
        match cell.role:
            case "prose" | "walkthrough":
                yield Cell(embed_figures(cell), cell.role, cell.id, is_code=False)
            case "written":
                yield Cell(cell.source, "written", cell.id, is_code=False)
            case "exercise":
                yield Cell(cell.source, "answer", cell.id)
            case _:
                yield Cell(cell.source, "setup" if cell.role == "setup" else "demo")


def _questions(source: LessonSource, rubrics: Mapping[str, Rubric]) -> Iterator[Question]:
    for cell in source.cells:
        if cell.role == "exercise":
            yield question_on(rubrics[cell.id], source.keys[cell.id].hints)
        elif cell.role == "written":
            yield Question(cell.id, cell.options["points"])


def _practice_rubrics(source: LessonSource) -> dict[str, Rubric]:
    with contextlib.suppress(OSError, ValueError, KeyError):
        built = load_rubrics(source.exercises, (COURSE / source.name / CHECKS / EXPECTED_FILE).read_bytes())
        return built if built.keys() == source.exercises.keys() else {}
    return {}


def _visible_rubric(source: LessonSource, id: str, built: Rubric | None, reuse: bool) -> Rubric:
    reference = source.reference(id)
    first = reference.draw(VISIBLE_SEED)
    added: Sequence[Case] = built.cases[len(first) :] if built else spanning_cases(reference)
    rubric, key = reference.rubric([*first, *added]), source.keys[id]
    texts = [(item.name, item.description, item.question) for item in key.mistakes for _ in item.answers]
    if (
        reuse
        and built
        and not rubric.exercise.secret
        and texts == [(m.name, m.description, m.question) for m in built.mistakes]
    ):
        return replace(rubric, mistakes=built.mistakes)
    return diagnosing(source, rubric)


def _telling(outcome: Outcome, expected: Outcome, tolerance: float) -> Outcome:
    """Where a mistake's values are wrong, they identify it, and its gradients need not be kept."""
    return values_of(outcome) if first_difference(values_of(expected), outcome, tolerance) else outcome

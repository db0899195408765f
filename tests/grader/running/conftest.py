import textwrap
from dataclasses import replace

import numpy as np
import pytest

from gnn_grader.running import Runner, Sandbox
from gnn_kit.cells import Cell
from gnn_kit.checks import Rubric, load_exercises, run_cases
from gnn_kit.running.messages import Preparation
from gnn_kit.running.model import Fault, Limits, Program

EXERCISES = """
from gnn_kit.checks import Case, Exercise, Poll, call_function, call_layer, signed


def cases(rng):
    return [Case(f"{n} rows", {"x": signed(rng, n, 3)}) for n in (2, 5)]


EXERCISES = [
    Exercise("double", 1, cases, call_function(grad=["x"])),
    Exercise("row_sums", 1, cases, call_function(grad=["x"])),
    Exercise("layer", 1, cases, call_layer(forward=["x"]), answer="Shift"),
    Poll("poll", "Which?", ["this", "that"]),
]
"""
SETUP = "import torch\nimport torch.nn.functional as F\nfrom torch import nn"
DEMO = "eye = torch.eye(5)\nfor step in range(3):\n    two = step\nendless = [*iter(int, 1)]"
ANSWERS = {
    "double": "def double(x):\n    return torch.mul(x, 2)",
    "row_sums": "def row_sums(x):\n    return sum(F.relu(x).T - F.relu(-x).T)",
    "layer": "class Shift(nn.Module):\n    def forward(self, x):\n        return torch.add(x, 1)",
    "poll": "poll = 'b'",
}


class Lesson:
    """A lesson of four exercises, with a correct notebook that the tests damage."""

    limits = Limits(cpu_seconds=0.5, memory_mb=400, threads=8, output_mb=1)
    answers = ANSWERS
    demo = DEMO

    def __init__(self, folder):
        self.path = folder / "exercises.py"
        self.path.write_text(EXERCISES)
        exercises = load_exercises(self.path)
        self.cases = {key: list(item.cases(np.random.default_rng(0))) for key, item in exercises.items()}
        namespace = {}
        exec("\n".join([SETUP, *ANSWERS.values()]), namespace)
        self.rubrics = {
            key: Rubric(
                item,
                tuple(self.cases[key]),
                tuple(run_cases(item, namespace[item.answer_name], self.cases[key])),
            )
            for key, item in exercises.items()
        }
        self.preparation = Preparation.of(
            EXERCISES, self.rubrics, [Cell(SETUP, "setup"), Cell(DEMO, "demo")], self.limits
        )

    def sandbox(self, **changes):
        return replace(Sandbox(self.limits, hidden=(self.path.parent,)), **changes)

    def program(self, above=(), below=(), between=(), modules=(), **answers):
        """The correct notebook with other answers and scratch cells. `between` comes before the first check."""
        cells = [Cell(SETUP, "setup"), *(Cell(textwrap.dedent(text)) for text in above)]
        for key, text in (ANSWERS | answers).items():
            cells.append(Cell(textwrap.dedent(text), "answer", key))
            cells += [
                Cell(textwrap.dedent(text)) for text in between if key == next(iter(answers or ANSWERS))
            ]
            cells.append(Cell(f'lesson.check("{key}", {self.rubrics[key].exercise.answer_name})'))
        return Program((*cells, *(Cell(textwrap.dedent(text)) for text in below)), tuple(modules))

    def run(self, runner, program):
        ((_, trials),) = runner.run([(0, program)], self.preparation, self.rubrics)
        return trials

    def failures(self, trials):
        """The exercises that did not pass, each with its fault's reason, its error, or "wrong"."""
        return {
            key: trial.result.reason if isinstance(trial.result, Fault) else trial.result[0].error or "wrong"
            for key, trial in trials.items()
            if trial.verdict.status != "passed"
        }

    def notes(self, trials):
        return [trial.note for trial in trials.values() if trial.note]


@pytest.fixture(scope="session")
def lesson(tmp_path_factory):
    return Lesson(tmp_path_factory.mktemp("lesson"))


@pytest.fixture(scope="session")
def runner(lesson):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTOR_TOKEN", "made for this test")
        started = Runner(lesson.sandbox(), workers=1).__enter__()
    yield started
    started.__exit__(None, None, None)


@pytest.fixture
def run(lesson, runner):
    return lambda **changes: lesson.run(runner, lesson.program(**changes))


@pytest.fixture
def failures(lesson, run):
    return lambda **changes: lesson.failures(run(**changes))

"""Everything that can be loaded once, before any student's text is seen."""

import contextlib
import gc
import importlib
import random
import re
from collections.abc import Iterable

import numpy as np
import torch

import gnn_kit
from gnn_kit.checks import Case, Exercise, call_function, run_cases
from gnn_kit.checks.codec import dump_outcomes, load_cases
from gnn_kit.checks.exercise import define_exercises
from gnn_kit.running.messages import Preparation
from gnn_kit.running.statements import Statement, read_cell

_DRAWING = re.compile("matplotlib|widgets|display")


class Workbench:
    """A lesson's public exercises and cases, with the libraries warmed up."""

    def __init__(self) -> None:
        torch.set_num_threads(1)
        # Sums depend on the number of threads, and so does the CPU time that they take.
        torch.set_num_threads = torch.set_num_interop_threads = lambda nthreads: None
        # The kit loads lazily, which would mean once for every student.
        for name in dir(gnn_kit):
            if name != "display":
                getattr(gnn_kit, name)
        _warm_up()

    def prepare(self, preparation: Preparation) -> None:
        self.limits = preparation.limits
        self.exercises = define_exercises(preparation.exercises)
        self.names = {id: exercise.answer_name for id, exercise in self.exercises.items()}
        self.cases = {exercise: load_cases(data) for exercise, data in preparation.cases.items()}
        self.parsed = {cell.source: read_cell(cell.source, self.names) for cell in preparation.given}
        self.given = {statement.text for statements in self.parsed.values() for statement in statements}
        setup = [
            item for cell in preparation.given if cell.role == "setup" for item in self.parsed[cell.source]
        ]
        self.trusted = {statement.text for statement in setup}
        _preload(setup)
        # A collection after the fork would touch, and so copy, every page that holds an object.
        gc.freeze()

    def reset(self) -> None:
        """Give each exercise the same start, whichever ran before it."""
        torch.default_generator.manual_seed(0)
        np.random.seed(0)
        random.seed(0)


def _preload(setup: Iterable[Statement]) -> None:
    """Run the imports of the instructor's cells, apart from drawing, which answers do not need."""
    for statement in setup:
        # torch's optimizers import this on first use, which would take seconds in every process anew.
        if re.search(r"\boptim\b", statement.text):
            importlib.import_module("torch._dynamo")
        if statement.text.startswith(("import ", "from ")) and not _DRAWING.search(statement.text):
            # An import that fails is reported with the answer that needs it.
            with contextlib.suppress(Exception):
                exec(statement.text, {})


def _warm_up() -> None:
    """Take the first-call costs of torch, the checks and the parser here, once."""

    def typical_answer(adj: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        looped = adj + torch.eye(len(adj))
        scale = torch.where(looped.sum(1) > 0, looped.sum(1).pow(-0.5), 0)
        hidden = torch.nn.Linear(3, 3)(torch.diag(scale) @ looped @ x).relu().softmax(-1)
        mixed = gnn_kit.SparseMatrix.from_dense(adj) @ torch.einsum("ij,jk->ik", looped, hidden)
        return torch.cat([mixed, torch.zeros_like(x).index_add(0, torch.arange(len(x)), x)], dim=1)

    case = Case("warm-up", {"adj": torch.ones(4, 4), "x": torch.from_numpy(np.ones((4, 3), np.float32))})
    exercise = Exercise("warm_up", 0, lambda rng: [case], call_function(grad=["x"]))
    for answer in (typical_answer, lambda adj, x: adj @ x.T):
        dump_outcomes(run_cases(exercise, answer, [case]))
    read_cell("%time x = 1\ndef f(:", {})

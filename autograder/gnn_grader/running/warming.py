"""Takes first-call costs in the fork server, where they are paid once and not by every student's process."""

import contextlib

import numpy as np
import torch

import gnn_kit
from gnn_kit.checks import Case, Exercise, call_function, run_cases
from gnn_kit.checks.codec import dump_outcomes
from gnn_kit.running.messages import Preparation
from gnn_kit.running.notebook import Notebook
from gnn_kit.running.readings import Reader
from gnn_kit.running.statements import read_cell
from gnn_kit.running.workbench import Workbench

# Python rewrites a function's code once it has run often, which would copy that page in every child.
_ROUNDS = 10


def warm_libraries() -> None:
    for name in dir(gnn_kit):
        if name != "display":
            getattr(gnn_kit, name)

    def typical_answer(adj: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        looped = gnn_kit.add_self_loops(adj) + torch.eye(len(adj))
        scale = torch.where(looped.sum(1) > 0, looped.sum(1).pow(-0.5), 0)
        hidden = torch.nn.Linear(3, 3)(torch.diag(scale) @ looped @ x).relu().softmax(-1)
        sparse = gnn_kit.SparseMatrix.from_dense(adj)
        mixed = sparse @ torch.einsum("ij,jk->ik", looped, gnn_kit.dropout(hidden, 0.5, True))
        return torch.cat([mixed, torch.zeros_like(x).index_add(0, torch.arange(len(x)), x)], dim=1)

    case = Case("warm-up", {"adj": torch.ones(4, 4), "x": torch.from_numpy(np.ones((4, 3), np.float32))})
    exercise = Exercise("warm_up", 0, lambda rng: [case], call_function(grad=["x"]))
    for answer in (typical_answer, lambda adj, x: adj @ x.T):
        dump_outcomes(run_cases(exercise, answer, [case] * _ROUNDS))
    read_cell("%time x = 1\ndef f(:", {})


def rehearse(workbench: Workbench, preparation: Preparation) -> None:
    """Reads and checks the blank notebook."""
    cells = preparation.given
    parsed = {number: workbench.parsed[cell.source] for number, cell in enumerate(cells)}
    notebook = Notebook(cells, parsed, workbench.names, workbench.given)
    reader = Reader(notebook)
    for id, cases in workbench.cases.items():
        exercise, namespace = workbench.exercises[id], {"__name__": "__main__"}
        # A set-up cell that fails is reported with the answer that needs it.
        with contextlib.suppress(Exception):
            for number in reader.readings(id, exercise.secret)[0].statements:
                exec(notebook.statements[number].text, namespace)
            dump_outcomes(run_cases(exercise, namespace[exercise.answer_name], cases))

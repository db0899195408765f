"""Runs a reference with every expression watched, to learn the values that it goes through."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch import Tensor

from gnn_grader.authoring.reference import Reference
from gnn_grader.authoring.slips import trees
from gnn_grader.authoring.slips.trees import Tree
from gnn_kit.checks import Case, fingerprints, run_cases
from gnn_kit.checks.outcome import Array
from gnn_kit.checks.tracing import IS_LISTED
from gnn_kit.checks.values import numbers_in

_MAX_STEPS, _MAX_LOOKS = 200, 3000


@dataclass
class Run:
    """On one case: each expression's last value, the fingerprints of the first values, and how many there were."""

    values: dict[Tree, Any] = field(default_factory=dict)
    steps: dict[float, None] = field(default_factory=dict)
    length: int = 0

    def note(self, expression: Tree, value: Any) -> None:
        self.length += 1
        if self.length > _MAX_LOOKS or not IS_LISTED.get():
            return
        self.values[expression] = value
        # A list is watched through its items.
        is_number = isinstance(value, Tensor | np.ndarray | int | float) or self.length < _MAX_STEPS
        if is_number and len(self.steps) < _MAX_STEPS and (array := numbers_in(value)) is not None:
            self.steps[fingerprints.of_step(array)] = None


def watch(reference: Reference, cases: Sequence[Case]) -> list[Run]:
    watching = _Watching()
    runs: list[Run] = []

    def note(number: int, value: Any) -> Any:
        runs[-1].note(watching.expressions[number], value)
        return value

    tree = watching.visit(trees.thaw(trees.parse(reference.source)))
    namespace = reference.setup | {"_note": note}
    exec(compile(ast.fix_missing_locations(tree), "<reference>", "exec"), namespace)
    for case in cases:
        runs.append(Run())
        run_cases(reference.exercise, namespace[reference.exercise.answer_name], [case])
    return runs


def steps_of(runs: Sequence[Run]) -> tuple[Array, ...]:
    # Sorted, so that they do not give the order of the steps away.
    return tuple(np.sort(np.array(list(run.steps), np.float32)) for run in runs)


class _Watching(ast.NodeTransformer):
    def __init__(self) -> None:
        self.expressions: list[Tree] = []
        self.depth = 0

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        self.depth += 1
        node.body = [self.visit(line) for line in node.body]
        self.depth -= 1
        return node

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.pattern | ast.JoinedStr):
            return node
        kinds = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp | ast.UnaryOp | ast.Compare
        is_read = (
            isinstance(getattr(node, "ctx", ast.Load()), ast.Load) and getattr(node, "id", "") != "super"
        )
        if not (self.depth and is_read and isinstance(node, kinds | ast.IfExp | ast.ListComp)):
            return super().visit(node)
        self.expressions.append(trees.freeze(node))
        number = ast.Constant(len(self.expressions) - 1)
        return ast.Call(ast.Name("_note", ast.Load()), [number, self.generic_visit(node)], [])  # type: ignore[list-item]

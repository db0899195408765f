"""Tells what part an expression of a reference plays: the edges, a mask, a bias and so on."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from gnn_grader.authoring.slips import trees
from gnn_grader.authoring.slips.trees import Tree
from gnn_kit.checks import Case


class Roles:
    """`values` are those of one case. Each method is a placeholder in the rules."""

    def __init__(
        self, tree: Tree, values: Mapping[Tree, Any], case: Case, cases: Sequence[Case], shown: str
    ) -> None:
        self.values, self.case, self.cases = values, case, cases
        self.size = None if case.graph is None else len(case.graph)
        nodes = [trees.thaw(part) for _, part in trees.walk(tree) if part[0] in (ast.arg, ast.Attribute)]
        own = {ast.unparse(node) for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)}
        names = {node.arg if isinstance(node, ast.arg) else ast.unparse(node) for node in nodes}
        self.names = {
            trees.expression(name): name for name in sorted(names) if re.fullmatch(r"(self\.)?\w+", name)
        }
        # Only what the student's cell or skeleton names may be quoted.
        self.hidden = {name for name in names if (name in own or "." not in name) and name not in shown}
        self.edges = next((part for part in self.names if self.edge_index(part)), None)
        self.known: dict[str, Tree] = {"EDGE_INDEX": self.edges} if self.edges else {}
        for part in self.names:
            if (
                self.given(part)
                and self.table(part)
                and not self.weight(part)
                and len(values[part]) == self.size
            ):
                self.known.setdefault("NODES", trees.expression(f"len({self.names[part]})"))

    def tensor(self, part: Tree) -> bool:
        return isinstance(self.values.get(part), Tensor)

    def real(self, part: Tree) -> bool:
        return self.tensor(part) and self.values[part].is_floating_point()

    def table(self, part: Tree) -> bool:
        return self.real(part) and self.values[part].dim() > 1

    def square(self, part: Tree) -> bool:
        return self.tensor(part) and self.values[part].dim() == 2 and len(set(self.values[part].shape)) == 1

    def number(self, part: Tree) -> bool:
        return type(self.values.get(part)) is float or (self.real(part) and self.values[part].dim() == 0)

    def two_rows(self, part: Tree) -> bool:
        value = self.values.get(part)
        return (
            isinstance(value, Tensor) and value.dtype == torch.long and value.dim() == 2 and len(value) == 2
        )

    def given(self, part: Tree) -> bool:
        is_value = self.tensor(part) or type(self.values.get(part)) in (int, float)
        return is_value and part in self.names and self.names[part] not in self.hidden

    def amount(self, part: Tree) -> bool:
        return self.given(part) and (self.real(part) or self.number(part))

    def function(self, part: Tree) -> bool:
        return callable(self.values.get(part)) and part in self.names and self.names[part] not in self.hidden

    def count(self, part: Tree) -> bool:
        is_size = re.search("num_|channels|heads", self.names.get(part, ""))
        return self.given(part) and type(self.values[part]) is int and not is_size and self._reaches(part, 3)

    def nodes(self, part: Tree) -> bool:
        is_length = trees.text_of(part).startswith("len(") or self.names.get(part) == "num_nodes"
        return is_length and self.case.graph is not None and self.values.get(part) == len(self.case.graph)

    def edge_index(self, part: Tree) -> bool:
        return self.two_rows(part) and "edge" in self.names.get(part, "")

    def pairs(self, part: Tree) -> bool:
        return self.two_rows(part) and part in self.names and not self.edge_index(part)

    def senders(self, part: Tree) -> bool:
        return self._is_row(part, 0)

    def receivers(self, part: Tree) -> bool:
        return self._is_row(part, 1)

    def operator(self, part: Tree) -> bool:
        """A matrix with a row and a column for each node."""
        fits = (
            self.square(part)
            and self.case.graph is not None
            and len(self.values[part]) == len(self.case.graph)
        )
        return fits and self.given(part) and self.real(part) and not self.weight(part)

    def adjacency(self, part: Tree) -> bool:
        return self.operator(part) and torch.equal(self.values[part].to_dense(), self.case.graph)  # type: ignore[arg-type]

    def looped(self, part: Tree) -> bool:
        """The adjacency with self-loops."""
        graph = self.case.graph
        return (
            graph is not None
            and self.square(part)
            and torch.equal(self.values[part].to_dense(), graph + torch.eye(len(graph)))
        )

    def mask(self, part: Tree) -> bool:
        return self.given(part) and self.tensor(part) and self.values[part].dtype == torch.bool

    def weight(self, part: Tree) -> bool:
        is_named = part[0] in (ast.Name, ast.Attribute) and re.search(
            r"weight$|\bw(_|$)", trees.text_of(part)
        )
        return bool(is_named) and self.table(part)

    def bias(self, part: Tree) -> bool:
        return self.real(part) and bool(re.search(r"bias|\bb(_|$)", self.names.get(part, "")))

    def _reaches(self, part: Tree, least: int) -> bool:
        """With small counts alone, one too few gives the same as many other slips."""
        name = self.names[part].removeprefix("self.")
        return any(case.inputs.get(name, self.values[part]) >= least for case in self.cases)

    def _is_row(self, part: Tree, row: int) -> bool:
        if self.edges is None or not self.tensor(part):
            return False
        return torch.equal(self.values[part], self.values[self.edges][row])

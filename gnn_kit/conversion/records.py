"""What tables and NetworkX graphs have in common: named nodes, and columns of values."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from gnn_kit.conversion.arrays import Fields
from gnn_kit.conversion.columns import Columns, numbers, side_by_side
from gnn_kit.conversion.edges import EdgeList, merge_edges
from gnn_kit.conversion.labels import Task, read_labels


@dataclass(frozen=True)
class Records:
    names: list[Hashable]
    edge_index: Tensor  # [2, edges], as listed
    weights: list[Any] | None
    edge_features: Columns
    features: Columns
    labels: Columns

    def fields(self, directed: bool, task: Task | None) -> Fields:
        weight = None if self.weights is None else numbers("The weight", self.weights, self._edge).squeeze(1)
        edge_attr = side_by_side("Feature", self.edge_features, self._edge) if self.edge_features else None
        edges = merge_edges(EdgeList(self.edge_index, weight, edge_attr), self.names, directed)
        return {
            **edges._asdict(),
            "num_nodes": len(self.names),
            "node_names": tuple(self.names),
            "x": side_by_side("Feature", self.features, self._node) if self.features else None,
            **read_labels(self.labels, task, self._node),
        }

    def _node(self, position: int) -> str:
        return f"node {self.names[position]!r}"

    def _edge(self, position: int) -> str:
        return f"edge {tuple(self.names[end] for end in self.edge_index[:, position].tolist())!r}"

"""Many small graphs as one."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from gnn_kit.conversion.names import joined_node_names
from gnn_kit.graph import MASKS, Graph
from gnn_kit.guard import guarded


@guarded
def batch_graphs(graphs: Iterable[Graph]) -> Graph:
    """Many graphs as one, with no edges between them. `batch` [nodes] says which graph each node came from."""
    graphs = list(graphs)
    if not graphs:
        raise ValueError("There are no graphs to batch.")
    graphs = _with_shared_classes(_with_weights_in_all_or_none(graphs))
    device = graphs[0].edge_index.device
    sizes = torch.tensor([graph.num_nodes for graph in graphs], device=device)
    edge_counts = torch.tensor([graph.num_edges for graph in graphs], device=device)
    offsets = (sizes.cumsum(0) - sizes).repeat_interleave(edge_counts)
    fields: dict[str, Any] = {
        name: _joined(name, graphs) for name in ("edge_weight", "x", "y", "edge_attr", *MASKS)
    }
    if any(graph.node_names is not None for graph in graphs):
        fields["node_names"] = joined_node_names(
            [graph.node_names or range(graph.num_nodes) for graph in graphs]
        )
    return Graph(
        torch.cat([graph.edge_index for graph in graphs], 1) + offsets,
        int(sizes.sum()),
        batch=torch.repeat_interleave(sizes),
        class_names=graphs[0].class_names,
        **fields,
    )


def _with_weights_in_all_or_none(graphs: list[Graph]) -> list[Graph]:
    """Beside a weighted graph, each edge of an unweighted one weighs 1."""
    like = next((graph.edge_weight for graph in graphs if graph.edge_weight is not None), None)
    if like is None:
        return graphs
    return [
        graph.replace(edge_weight=like.new_ones(graph.num_edges)) if graph.edge_weight is None else graph
        for graph in graphs
    ]


def _with_shared_classes(graphs: list[Graph]) -> list[Graph]:
    """Graphs that were converted one by one have each numbered only the classes that they contain."""
    if len({graph.is_regression for graph in graphs if graph.y is not None}) > 1:
        raise ValueError(
            "Some of these graphs have classes (an integer `y`) and others have regression targets (a float `y`). "
            "Convert them all with the same `task`."
        )
    named = {tuple(graph.class_names) for graph in graphs if graph.class_names is not None}
    if len(named) < 2:
        return graphs
    names = tuple(sorted(set().union(*named)))

    def renumbered(graph: Graph) -> Graph:
        if graph.y is None or graph.class_names is None or graph.is_regression:
            return graph
        numbers = torch.tensor([*map(names.index, graph.class_names), -1], device=graph.y.device)
        return graph.replace(y=numbers[graph.y.long()], class_names=names)

    return [renumbered(graph) for graph in graphs]


def _joined(name: str, graphs: list[Graph]) -> Tensor | None:
    parts = [getattr(graph, name) for graph in graphs]
    kinds = [None if part is None else list(part.shape[1:]) for part in parts]
    for number, kind in enumerate(kinds):
        if kind != kinds[0]:
            first, other = (None if part is None else list(part.shape) for part in (parts[0], parts[number]))
            raise ValueError(
                f"Graphs 0 and {number} cannot be batched: their `{name}` are {first} and {other}."
            )
    return None if parts[0] is None else torch.cat(parts)

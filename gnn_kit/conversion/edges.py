"""Merges, mirrors and sorts edges, together with their weights and features."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from gnn_kit.validation import check_edge_index, check_rows, check_weights

_REPEATED = (
    "is listed more than once, with different features. Combine its rows first, "
    "or use `Graph(edge_index, num_nodes, edge_attr=...)`, which keeps repeated edges."
)
_BOTH_WAYS = "is listed in both directions, with different {}. Pass `directed=True`, or list it once."


class EdgeList(NamedTuple):
    edge_index: Tensor  # [2, edges]
    edge_weight: Tensor | None = None  # [edges]
    edge_attr: Tensor | None = None  # [edges, edge features]


class EdgeClashError(ValueError):
    """Two listings of one edge disagree."""


def merge_edges(edges: EdgeList, names: Sequence[Hashable], directed: bool) -> EdgeList:
    """Each distinct edge once (in both directions unless `directed`), sorted by receiver.

    Repeats add up their weights, and must have equal features. Two directions must be equal in both.
    """
    edge_index, weight, features = edges
    check_edge_index(edge_index, len(names))
    if weight is not None:
        check_rows("weight", weight, edge_index.shape[1], "edge", ndim=1)
        check_weights("weight", weight)
    if features is not None:
        check_rows("edge_attr", features, edge_index.shape[1], "edge")
    size = max(len(names), 1)
    keys = edge_index[1].long() * size + edge_index[0]

    def agreed(values: Tensor, keys: Tensor, edge: Tensor, count: int, problem: str) -> Tensor:
        """One row of `values` for each of the `count` distinct edges that `edge` numbers."""
        listing = torch.arange(len(edge), device=edge.device)
        merged = values[edge.new_zeros(count).scatter_reduce(0, edge, listing, "amin", include_self=False)]
        # A relative tolerance on features would merge timestamps that differ by hours.
        equal = torch.isclose(
            merged[edge], values, rtol=1e-5 if values is weight else 0, atol=0, equal_nan=True
        )
        if not equal.all():
            receiver, sender = divmod(int(keys[(~equal).nonzero()[0, 0]]), size)
            raise EdgeClashError(f"The edge between {names[sender]!r} and {names[receiver]!r} {problem}")
        return merged

    if directed or weight is not None or features is not None:
        distinct, edge = keys.unique(return_inverse=True)
        if weight is not None:
            weight = weight.new_zeros(len(distinct)).index_add(0, edge, weight)
        if features is not None:
            features = agreed(features, keys, edge, len(distinct), _REPEATED)
        keys = distinct
    if not directed:
        both = torch.cat([keys, keys % size * size + keys // size])
        keys, edge = both.unique(return_inverse=True)
        if weight is not None:
            weight = weight.repeat(2)
            weight = agreed(weight, both, edge, len(keys), _BOTH_WAYS.format("weights"))
        if features is not None:
            features = torch.cat([features, features])
            features = agreed(features, both, edge, len(keys), _BOTH_WAYS.format("features"))
    return EdgeList(torch.stack([keys % size, keys // size]), weight, features)

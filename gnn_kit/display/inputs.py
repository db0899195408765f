"""Turns what a panel is given into NumPy arrays, or says in one line why it cannot be drawn."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A tensor on any device, an array, nested lists or a sparse matrix.
Numbers: TypeAlias = Any
# A Graph, a NetworkX graph or an adjacency matrix, indexed [receiver, sender].
GraphLike: TypeAlias = Any
Array: TypeAlias = NDArray[Any]

MAX_NODES = 20_000
MAX_EDGES = 500_000
MAX_ENTRIES = 30_000_000


class DrawingError(ValueError):
    """A panel was given something that it cannot draw."""


def to_numpy(given: Numbers) -> Array:
    shape = (given.num_nodes,) * 2 if hasattr(given, "num_nodes") else getattr(given, "shape", ())
    if math.prod(shape) > MAX_ENTRIES:
        raise DrawingError(f"a picture holds at most {MAX_ENTRIES:,} entries, not {list(shape)}: draw a part")
    if hasattr(given, "to_dense"):
        given = given.to_dense()
    if hasattr(given, "toarray"):
        given = given.toarray()
    if hasattr(given, "detach"):
        return np.asarray(given.detach().cpu().numpy())
    if isinstance(given, list | tuple) and any(hasattr(item, "detach") for item in given):
        return np.array([to_numpy(item) for item in given])
    return np.asarray(given)


def numbers(given: Numbers, name: str, *shape: int | None) -> Array:
    """Finite floats of a shape, in which None stands for any length. A column passes for a vector."""
    if given is None or given is Ellipsis:
        raise DrawingError(f"{name} should be numbers, not {given}")
    try:
        array = to_numpy(given).astype(float)
    except DrawingError:
        raise
    except (TypeError, ValueError):
        raise DrawingError(f"{name} should be numbers, in rows of one length") from None
    if len(shape) == 1 and array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim != len(shape) or any(
        want not in (None, got) for want, got in zip(shape, array.shape, strict=True)
    ):
        wanted = ", ".join("any" if length is None else str(length) for length in shape)
        raise DrawingError(f"{name} should have shape [{wanted}], not {list(array.shape)}")
    if not np.isfinite(array).all():
        raise DrawingError(f"there is {'a NaN' if np.isnan(array).any() else 'an infinity'} in {name}")
    return array


def items(given: Iterable[Any]) -> list[Any]:
    """Plain Python values from a tensor, an array or any other iterable."""
    listed = given.tolist() if hasattr(given, "tolist") else given
    return [item.tolist() if hasattr(item, "tolist") else item for item in listed]


def one_each(given: Iterable[Any], name: str, count: int) -> list[Any]:
    listed = items(given)
    if len(listed) != count:
        raise DrawingError(f"{name} should have {count} entries, not {len(listed)}")
    return listed


def names(given: Iterable[Any] | None, name: str, count: int) -> list[str]:
    """One label each. Without labels, the numbers from 0."""
    return [str(item) for item in one_each(range(count) if given is None else given, name, count)]


def indices(given: Iterable[Any], name: str, count: int) -> list[int]:
    """Indices below `count`, from indices or from a boolean mask."""
    listed = items(given)
    if listed and isinstance(listed[0], bool):
        return [index for index, chosen in enumerate(one_each(listed, name, count)) if chosen]
    for index in listed:
        if not isinstance(index, int) or not 0 <= index < count:
            raise DrawingError(f"{name} should hold indices from 0 to {count - 1}, not {index}")
    return listed


def points(given: Numbers, name: str, count: int | None) -> Array:
    """`[count, 2]` coordinates as `[count]` complex numbers. A dict is read with its keys sorted."""
    if isinstance(given, dict):
        given = [given[node] for node in sorted(given)]
    array = numbers(given, name, count, 2)
    return array[:, 0] + 1j * array[:, 1]


@dataclass(frozen=True, eq=False)
class Edges:
    """A graph's directed edges. The arrays are `[edges]`."""

    num_nodes: int
    senders: Array
    receivers: Array
    weights: Array
    node_names: Iterable[Any] | None = None

    def pairs(self) -> list[tuple[int, int]]:
        return list(zip(self.senders.tolist(), self.receivers.tolist(), strict=True))


def edges_from_index(edge_index: Numbers, weights: Numbers | None, num_nodes: int) -> Edges:
    """From `edge_index`, `[2, edges]`, and `weights`, `[edges]`."""
    index = numbers(edge_index, "the edges", 2, None).astype(int)
    indices(np.unique(index), "the edges", num_nodes)
    count = index.shape[1]
    strengths = np.ones(count) if weights is None else numbers(weights, "the edge values", count)
    return Edges(num_nodes, index[0], index[1], strengths)


def edges_of(graph: GraphLike) -> Edges:
    """The edges of a Graph in its own order, or of a dense matrix by sender and then by receiver."""
    if hasattr(graph, "adjacency") and hasattr(graph, "is_multigraph"):
        from gnn_kit import Graph

        graph = Graph.from_networkx(graph, weight=None)
    if hasattr(graph, "edge_index") and hasattr(graph, "num_nodes"):
        check_size(graph.num_nodes, graph.edge_index.shape[1])
        edges = edges_from_index(graph.edge_index, getattr(graph, "edge_weight", None), graph.num_nodes)
        return replace(edges, node_names=getattr(graph, "node_names", None))
    if hasattr(graph, "to_edges") and graph.shape[0] == graph.shape[1]:
        check_size(graph.shape[0], graph.nnz)
        edge_index, weights = graph.to_edges()
        return edges_from_index(edge_index, weights, graph.shape[0])
    adj = numbers(graph, "the adjacency matrix", None, None)
    if adj.shape[0] != adj.shape[1]:
        raise DrawingError(f"the adjacency matrix should be square, not {list(adj.shape)}")
    senders, receivers = np.nonzero(adj.T)
    check_size(len(adj), len(senders))
    return Edges(len(adj), senders, receivers, adj[receivers, senders])


def check_size(num_nodes: int, num_edges: int = 0) -> None:
    for count, limit, what in (num_nodes, MAX_NODES, "nodes"), (num_edges, MAX_EDGES, "edges"):
        if count > limit:
            raise DrawingError(f"a picture holds at most {limit:,} {what}, not {count:,}: draw a subgraph")

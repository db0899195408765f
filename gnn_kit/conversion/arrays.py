"""Reads NumPy arrays, SciPy matrices and lists as tensors."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnn_kit.sparse import SparseMatrix
from gnn_kit.validation import check_edge_shape

Fields = dict[str, Any]
Edges = Tensor | np.ndarray | Iterable[Sequence[int]]
Numbers = Tensor | np.ndarray | Sequence[Any]


def as_tensor(name: str, values: Any) -> Tensor:
    """A tensor as it is. Anything else as float32, int64 or bool, and a SciPy matrix as a `SparseMatrix`."""
    if isinstance(values, Tensor):
        return values
    if hasattr(values, "tocoo"):
        entries = values.tocoo().astype(np.float32)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        positions = torch.from_numpy(np.stack([entries.row, entries.col])).long()
        return SparseMatrix.from_dense(
            torch.sparse_coo_tensor(
                positions, torch.from_numpy(entries.data), entries.shape, check_invariants=False
            )
        )
    try:
        array = np.asarray(values)
        if array.dtype.kind in "OU" and name != "y":
            array = array.astype(np.float32)
        elif array.dtype.kind == "O":
            array = np.asarray(array.tolist())
        dtype = {"b": "bool", "i": "int64", "u": "int64", "f": "float32"}[array.dtype.kind]
    except (KeyError, TypeError, ValueError):
        raise TypeError(
            f"`{name}` must hold only numbers, in rows of equal length, and this {type(values).__name__} does not."
        ) from None
    return torch.from_numpy(np.array(array, dtype=dtype, order="C"))


def as_rows(name: str, values: Any) -> Tensor:
    """Features [items, width]. One number for each item is one column."""
    rows = values if isinstance(values, Tensor) else as_tensor(name, values).float()
    return rows[:, None] if rows.ndim == 1 else rows


def as_fields(given: Mapping[str, Any]) -> Fields:
    """Optional fields of a `Graph`, each in the type that it stores."""

    def convert(name: str, values: Any) -> Any:
        if name.endswith("_names"):
            return tuple(values.tolist() if hasattr(values, "tolist") else values)
        if name == "x":
            return as_rows(name, values)
        tensor = as_tensor(name, values)
        if name == "y" and tensor.shape[1:] == (1,) and not tensor.is_floating_point():
            return tensor[:, 0]
        return tensor.reshape(1) if tensor.ndim == 0 else tensor

    return {name: convert(name, values) for name, values in given.items() if values is not None}


def as_edge_index(edges: Edges) -> Tensor:
    """[2, edges], from such a tensor or from pairs of node ids."""
    if isinstance(edges, Tensor):
        check_edge_shape(edges)
        return edges
    if isinstance(edges, np.ndarray) and edges.size:
        # Accepting [2, edges] too would silently misread a graph of two edges.
        if edges.shape[1:] != (2,):
            raise ValueError(
                f"A NumPy array of edges is read as pairs, [edges, 2], but this has shape {list(edges.shape)}: "
                "pass `edges.T` for an `edge_index`, or use `Graph.from_dense` for a matrix."
            )
        if edges.dtype.kind in "iu" or (edges.dtype.kind == "f" and (edges == edges.round()).all()):
            return torch.from_numpy(np.array(edges.T, dtype=np.int64, order="C"))
    if hasattr(edges, "tocoo"):
        raise TypeError("`from_edges` takes pairs of node ids. For a SciPy matrix, use `Graph.from_dense`.")
    pairs = list(edges)
    for pair in pairs:
        if (
            not isinstance(pair, Collection)
            or len(pair) != 2
            or not all(isinstance(end, int | np.integer) for end in pair)
        ):
            raise ValueError(
                f"An edge is a pair of integer node ids, not {pair!r}. "
                "For named nodes, use `Graph.from_networkx` or `Graph.from_pandas`."
            )
    return torch.from_numpy(np.array(pairs, dtype=np.int64).reshape(-1, 2).T.copy())

"""Reads and writes the `Data` objects of PyTorch Geometric."""

import importlib
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from gnn_kit.conversion.arrays import Fields, as_fields, as_tensor
from gnn_kit.conversion.names import joined_node_names
from gnn_kit.sparse import SparseMatrix

if TYPE_CHECKING:
    from gnn_kit.graph import Graph

_TENSORS = ("edge_weight", "x", "y", "edge_attr", "train_mask", "val_mask", "test_mask", "batch")


def read_pyg(data: Any) -> Fields:
    if isinstance(data, torch.utils.data.Dataset | list | tuple):
        raise TypeError(
            f"This {type(data).__name__} is a data set, not one graph: pass `dataset[0]`, "
            "or convert each graph with `[Graph.from_pyg(data) for data in dataset]`."
        )
    if hasattr(data, "edge_types"):
        raise TypeError("This graph has several node or edge types. Call its `to_homogeneous()` first.")
    if getattr(data, "edge_index", None) is None:
        raise TypeError(
            f"`from_pyg` takes a `Data` with an `edge_index`, and this {type(data).__name__} has none."
        )
    edge_index = as_tensor("edge_index", data.edge_index).as_subclass(Tensor).long()
    fields = as_fields({name: getattr(data, name, None) for name in _TENSORS})
    # PyG's `from_networkx` keeps NetworkX's name for the weights. An attribute of the nodes may have it too.
    if "edge_weight" not in fields and getattr(data, "weight", None) is not None:
        weight = as_tensor("weight", data.weight)
        if weight.shape[:1] == edge_index.shape[1:] and weight.numel() == len(weight):
            fields["edge_weight"] = weight
    for name, values in fields.items():
        if name in ("x", "edge_weight") or values.dtype == torch.float64:
            values = values.float()
        if name in ("y", "edge_weight") and values.shape[1:] == (1,):
            values = values[:, 0]
        fields[name] = values if values.layout == torch.strided else SparseMatrix.from_dense(values)
    return {
        "edge_index": edge_index,
        "num_nodes": _num_nodes(data, edge_index, fields),
        **fields,
        **_names(data),
    }


def _num_nodes(data: Any, edge_index: Tensor, fields: Fields) -> int:
    """PyG's own count, except where it cannot count: from a SciPy `x`, or from edges that are no tensor."""
    if "num_nodes" not in data:
        if "x" in fields:
            return len(fields["x"])
        if not isinstance(data.edge_index, Tensor):
            return int(edge_index.max()) + 1 if edge_index.numel() else 0
    return int(data.num_nodes)


def _names(data: Any) -> Fields:
    nodes, classes = (_frozen(getattr(data, name, None)) for name in ("node_names", "class_names"))
    if hasattr(data, "to_data_list"):  # A Batch lists them graph by graph.
        if classes and len(set(classes)) > 1:
            raise ValueError(
                "The graphs of this Batch have different `class_names`. Use `batch_graphs` instead."
            )
        nodes, classes = nodes and joined_node_names(nodes), classes and classes[0]
    return {"node_names": nodes, "class_names": classes if isinstance(classes, tuple) else None}


def _frozen(names: Any) -> Any:
    """With tuples for lists at every depth, since `Data.to` turns a name that is a tuple into a list."""
    names = names.tolist() if hasattr(names, "tolist") else names
    return tuple(map(_frozen, names)) if isinstance(names, list | tuple) else names


def write_pyg(graph: "Graph") -> Any:
    try:
        pyg = importlib.import_module("torch_geometric.data")
    except ModuleNotFoundError:
        raise ModuleNotFoundError("`to_pyg` needs PyTorch Geometric: pip install torch-geometric") from None
    return pyg.Data(
        **{
            name: value.to_dense() if isinstance(value, SparseMatrix) else value
            for name, value in vars(graph).items()
            if value is not None
        }
    )

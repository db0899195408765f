"""The data sets that ship with the kit. README.md in this folder gives their sources."""

from importlib.resources import files
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnn_kit.adjacency import row_normalize
from gnn_kit.graph import Graph
from gnn_kit.sparse import SparseMatrix

ATOM_TYPES = ("C", "N", "O", "F", "I", "Cl", "Br")
BOND_TYPES = ("aromatic", "single", "double", "triple")

_CORA_CLASSES = (
    "Theory",
    "Reinforcement Learning",
    "Genetic Algorithms",
    "Neural Networks",
    "Probabilistic Methods",
    "Case Based",
    "Rule Learning",
)


def load_cora(normalize: bool = True) -> Graph:
    """2,708 papers in 7 topics, linked by citations, with the standard split.

    `x` is a `SparseMatrix` [2708, 1433] of words. Its rows sum to 1, or hold 0 and 1 if not `normalize`.
    """
    return _citations("cora", normalize).replace(class_names=_CORA_CLASSES)


def load_citeseer(normalize: bool = True) -> Graph:
    """3,327 papers in 6 topics, as `load_cora`. 48 nodes are isolated, and 15 have no words and label -1."""
    return _citations("citeseer", normalize)


def load_mutag() -> list[Graph]:
    """188 molecules, with one-hot `x` [atoms, 7] and `edge_attr` [edges, 4], and `y` [1]: 1 if mutagenic."""
    data = _read("mutag")
    edge_index = torch.cat([data["edges"].T, data["edges"].T.flip(0)], 1)
    order = (edge_index[1] * len(data["atom_types"]) + edge_index[0]).argsort()
    edge_index = edge_index[:, order]
    bonds = F.one_hot(data["bond_types"].repeat(2)[order], len(BOND_TYPES)).float()
    atoms = F.one_hot(data["atom_types"], len(ATOM_TYPES)).float()
    starts = F.pad(data["graph_of_node"].bincount().cumsum(0), (1, 0)).tolist()
    molecules = []
    for label, (start, end) in zip(data["labels"].tolist(), pairwise(starts), strict=True):
        own = (edge_index[0] >= start) & (edge_index[0] < end)
        molecules.append(
            Graph(
                edge_index[:, own] - start,
                end - start,
                x=atoms[start:end].clone(),
                y=torch.tensor([label]),
                edge_attr=bonds[own],
                class_names=("not mutagenic", "mutagenic"),
            )
        )
    return molecules


def karate_club() -> Graph:
    """Zachary's 34 club members and 78 friendships, unweighted. `x` is the identity; `y` is the side each took."""
    import networkx as nx  # Slow to import, and needed only here.

    club = Graph.from_networkx(nx.karate_club_graph(), label="club", weight=None)
    return club.replace(x=torch.eye(34), node_names=None)


def five_nodes() -> Graph:
    """The course's worked example."""
    return Graph.from_edges([(0, 3), (1, 2), (1, 4), (2, 3), (2, 4), (3, 4)])


def _read(name: str) -> dict[str, Tensor]:
    with (files(__name__) / f"{name}.npz").open("rb") as file, np.load(file) as archive:
        return {key: torch.from_numpy(archive[key]).long() for key in archive}


def _citations(name: str, normalize: bool) -> Graph:
    data = _read(name)
    words, shape = data["feature_entries"].T, data["feature_shape"].tolist()
    x = SparseMatrix.from_dense(
        torch.sparse_coo_tensor(words, torch.ones(words.shape[1]), shape, check_invariants=False)
    )
    masks: dict[str, Any] = {
        f"{part}_mask": torch.isin(torch.arange(shape[0]), data[part]) for part in ("train", "val", "test")
    }
    return Graph.from_edges(
        data["edges"].T, x=row_normalize(x) if normalize else x, y=data["labels"], **masks
    )

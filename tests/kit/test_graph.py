import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Batch, Data

import gnn_kit as gk
from gnn_kit import Graph
from gnn_kit.guard import OffLimitsError, forbidding

pairs = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=15)


@given(edges=pairs, directed=st.booleans())
def test_edges_matrices_and_networkx_agree(edges, directed):
    expected = nx.DiGraph() if directed else nx.Graph()
    expected.add_nodes_from(range(6))
    expected.add_edges_from(edges)
    adj = nx.to_numpy_array(expected).T.tolist()
    graph = Graph.from_edges(edges, 6, directed=directed)
    assert graph.to_dense().tolist() == adj
    assert Graph.from_networkx(expected).to_dense().tolist() == adj
    assert torch.equal(Graph.from_dense(np.array(adj)).edge_index, graph.edge_index)
    assert nx.to_numpy_array(graph.to_networkx()).T.tolist() == adj


def test_the_weights_of_repeated_edges_add_up_and_a_loop_counts_once():
    graph = Graph.from_edges([(0, 1), (0, 1), (1, 2), (2, 1), (2, 2)], weight=[1, 2, 4, 4, 5])
    assert graph.to_dense().tolist() == [[0, 3, 0], [3, 0, 4], [0, 4, 5]]
    assert not graph.is_directed
    assert Graph.from_edges([(0, 1), (1, 0)], weight=[1, 2], directed=True).is_directed


def test_a_split_is_stratified_repeatable_and_leaves_out_unlabelled_nodes():
    y = torch.tensor([0] * 20 + [1] * 10 + [2] + [-1] * 4)
    graph = Graph.from_edges([], 35, y=y)
    split = graph.split(0.5, 0.2)
    masks = torch.stack([split.train_mask, split.val_mask, split.test_mask])
    assert [y[mask].bincount(minlength=3).tolist() for mask in masks] == [[10, 5, 1], [4, 2, 0], [6, 3, 0]]
    assert torch.equal(masks.sum(0), (y >= 0).long())
    assert torch.equal(graph.split(0.5, 0.2).train_mask, split.train_mask)
    assert not torch.equal(graph.split(0.5, 0.2, seed=1).train_mask, split.train_mask)


@pytest.mark.parametrize("y", [[0, 0, 1], [0, 0, 1, 1], [0.5, 1.5], [0.5, torch.nan, 1.5]])
def test_a_small_split_has_test_nodes_if_they_were_asked_for(y):
    graph = Graph.from_edges([], len(y), y=y)
    assert graph.split().test_mask.any() and graph.split().train_mask.any()
    assert not graph.split(0.7, 0.3).test_mask.any()


def test_regression_targets_are_split_as_one_group():
    y = torch.arange(24.0).view(12, 2) - 5
    y[:2], y[2, 0] = torch.nan, torch.nan
    split = Graph.from_edges([], 12, y=y).split()
    masks = torch.stack([split.train_mask, split.val_mask, split.test_mask])
    assert (masks.sum(1).tolist(), masks.sum(0).tolist()) == ([6, 2, 2], [0, 0] + [1] * 10)


def test_a_batch_keeps_weights_names_and_the_meaning_of_each_class():
    first = Graph.from_edges([(0, 1)], y=[0, -1], class_names=["red"], node_names="ab")
    second = Graph.from_edges([(0, 1)], weight=[3], y=[0, 1], class_names=["blue", "red"], node_names="cd")
    batch = gk.batch_graphs([first, second])
    assert (batch.edge_weight.tolist(), batch.node_names) == ([1, 1, 3, 3], tuple("abcd"))
    assert (batch.y.tolist(), batch.class_names) == ([1, -1, 0, 1], ("blue", "red"))
    assert gk.batch_graphs([first, first]).node_names == ((0, "a"), (0, "b"), (1, "a"), (1, "b"))


def test_batching_matches_pyg():
    molecules = gk.load_mutag()[:5]
    fields = ("edge_index", "x", "y", "edge_attr")
    expected = Batch.from_data_list(
        [Data(**{name: getattr(graph, name) for name in fields}) for graph in molecules]
    )
    batch = gk.batch_graphs(molecules)
    assert batch.num_graphs == 5
    for name in (*fields, "batch"):
        assert torch.equal(getattr(batch, name), expected[name])


def test_moving_a_graph_keeps_its_features_sparse():
    moved = gk.five_nodes().replace(x=gk.SparseMatrix.eye(5)).to("cpu")
    assert isinstance(moved.x, gk.SparseMatrix)
    assert repr(moved) == "Graph(num_nodes=5, edge_index=[2, 12], x=[5, 5])"


EDGE = torch.tensor([[0], [1]])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Graph(EDGE, 1), "holds 1, which is out of range"),
        (lambda: Graph([[0], [1]], 2), "must be a torch tensor"),
        (lambda: Graph(EDGE, 2, edge_weight=-torch.ones(1)), "negative weight"),
        (lambda: Graph(EDGE, 2, x=torch.ones(3, 1)), r"`x` needs one row per node \(2\)"),
        (lambda: Graph(EDGE, 2, x=torch.full((2, 1), torch.nan)), "`x` contains NaN"),
        (lambda: Graph(EDGE, 2, y=torch.ones(3)), "`y` needs one row per node"),
        (lambda: Graph(EDGE, 2, train_mask=torch.ones(2)), "must be boolean"),
        (lambda: Graph(EDGE, 2).num_features, "no features"),
        (lambda: Graph(EDGE, 2).split(), "no labels"),
        (lambda: Graph(EDGE, 2, y=torch.rand(2)).node_labels(), "one integer class per node"),
        (lambda: Graph(EDGE, 2, y=torch.rand(2)).num_classes, "regression target"),
        (lambda: Graph(EDGE, 2, y=torch.rand(1)).split(), "one target per graph"),
        (lambda: Graph(EDGE, 2, y=torch.full((2,), torch.nan)).split(), "No node is labelled"),
        (lambda: Graph(EDGE, 2, y=torch.arange(2)).split(), "No node is left for testing"),
        (lambda: Graph(EDGE, 2).replace(x=np.ones((2, 1))), r"torch\.tensor"),
        (lambda: gk.batch_graphs(Graph(EDGE, 2, y=torch.tensor([y])) for y in (1, 1.5)), "same `task`"),
        (lambda: Graph(EDGE, 2, y=torch.tensor([-1, -1])).split(), "No node is labelled"),
        (lambda: gk.karate_club().split(0.9, 0.2), "together at most 1"),
        (lambda: Graph.from_edges([("a", "b")]), "from_networkx"),
        (lambda: Graph.from_edges([(0, -1)]), "holds -1"),
        (
            lambda: Graph.from_edges([(0, 1), (1, 0)], weight=[1, 2]),
            "both directions, with different weights",
        ),
        (lambda: Graph.from_dense(torch.ones(2, 3)), "square"),
        (lambda: gk.batch_graphs([]), "no graphs"),
        (lambda: gk.batch_graphs([gk.karate_club(), gk.five_nodes()]), "Graphs 0 and 1.*`x`"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises((ValueError, TypeError, IndexError), match=cause):
        call()


def test_conversions_can_be_put_off_limits():
    graph = gk.five_nodes()
    with forbidding([Graph.to_dense, Graph.from_edges]):
        for call in (graph.to_dense, lambda: Graph.from_edges([(0, 1)])):
            with pytest.raises(OffLimitsError):
                call()

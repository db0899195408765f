import io
import sys
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch.testing import assert_close
from torch_geometric import utils
from torch_geometric.data import Batch, Data, HeteroData, InMemoryDataset

from gnn_kit import Graph, SparseMatrix, batch_graphs


def table(text):
    return pd.read_csv(io.StringIO(text))


def labelled(labels, **options):
    return Graph.from_pandas(table("source,target\n0,1\n"), pd.DataFrame({"y": labels}), label="y", **options)


def people():
    graph = nx.MultiDiGraph()
    graph.add_node("ann", age=31, taste=np.array([1, 2]), team="red")
    graph.add_node(("bo", 2), age=45.5, taste=[3, 4], team="blue")
    graph.add_node(7, age=True, taste=torch.tensor([5, 6]))
    graph.add_edges_from([("ann", ("bo", 2), {"calls": 2}), ("ann", ("bo", 2)), ("ann", "ann", {"calls": 4})])
    return graph


def test_networkx_with_any_names_direction_repeats_loops_and_an_isolated_unlabelled_node():
    graph = Graph.from_networkx(people(), features=["age", "taste"], label="team", weight="calls")
    assert graph.node_names == ("ann", ("bo", 2), 7)
    assert graph.to_dense().tolist() == [[4, 0, 0], [3, 0, 0], [0, 0, 0]]
    assert graph.x.tolist() == [[31, 1, 2], [45.5, 3, 4], [1, 5, 6]]
    assert (graph.y.tolist(), graph.class_names) == ([1, 0, -1], ("blue", "red"))


def test_a_trip_through_networkx_loses_nothing():
    graph = Graph.from_networkx(people(), features="taste", label="team", weight="calls")
    back = Graph.from_networkx(graph.to_networkx(), features="x", label="y", weight="weight")
    assert back.node_names == graph.node_names
    for name in ("edge_index", "edge_weight", "x", "y"):
        assert torch.equal(getattr(back, name), getattr(graph, name))


@pytest.mark.parametrize(
    ("labels", "y", "names"),
    [
        ([10, 2, -1], [1, 0, -1], ("2", "10")),
        ([1.0, float("nan"), 0.0], [1, -1, 0], ("0", "1")),
        ([1, -1, 1], [1, 0, 1], ("-1", "1")),
        (["b", "", 3], [1, -1, 0], ("3", "b")),
        ([True, False, None], [1, 0, -1], ("False", "True")),
    ],
)
def test_labels_become_class_numbers(labels, y, names):
    source = nx.path_graph(3)
    nx.set_node_attributes(source, dict(enumerate(labels)), "kind")
    graph = Graph.from_networkx(source, label="kind")
    assert (graph.y.tolist(), graph.class_names) == (y, names)


def test_an_edge_table_alone_numbers_nodes_as_they_appear():
    graph = Graph.from_pandas(table("source,target\n30,10\n,\n10,20\n10,30\n"))
    assert [repr(name) for name in graph.node_names] == ["30", "10", "20"]
    assert graph.to_dense().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("by_index", [True, False])
def test_a_node_table_sets_the_order_features_and_labels(by_index):
    nodes = table("id,age,team\nc,1,red\nb,2,\na,3,blue\n").convert_dtypes()
    graph = Graph.from_pandas(
        table("u,v,w\na,b,2\n"),
        nodes.set_index("id") if by_index else nodes,
        source="u",
        target="v",
        weight="w",
        node_id=None if by_index else "id",
        features="age",
        label="team",
        directed=True,
    )
    assert graph.to_dense().tolist() == [[0, 0, 0], [0, 0, 2], [0, 0, 0]]
    assert (graph.x.tolist(), graph.y.tolist()) == ([[1], [2], [3]], [1, -1, 0])


def test_pyg_data_keeps_its_edges_and_masks():
    edge_index, mask = torch.tensor([[1, 0, 0], [0, 1, 1]]), torch.tensor([True, False, False])
    data = Data(torch.ones(3, 2).double(), edge_index, y=torch.tensor([[0], [1], [-1]]), train_mask=mask)
    graph = Graph.from_pyg(data)
    assert torch.equal(graph.edge_index, edge_index)
    assert (graph.num_nodes, graph.x.dtype, graph.y.tolist()) == (3, torch.float32, [0, 1, -1])
    assert torch.equal(graph.train_mask, mask)


EDGES = table("source,target,w\na,b,-1\n")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Graph.from_networkx(people(), label="tema"), "No node has the attribute 'tema'.*team"),
        (lambda: Graph.from_networkx(people(), weight="w"), "No edge has the attribute 'w'"),
        (lambda: Graph.from_networkx(people(), features="team"), "'team' of node 'ann' is 'red'"),
        (lambda: Graph.from_networkx(EDGES), "NetworkX graph, not DataFrame"),
        (lambda: Graph.from_pandas([("a", "b")]), "DataFrame, not list"),
        (lambda: Graph.from_pandas(EDGES, source="from"), "no column 'from'.*source"),
        (lambda: Graph.from_pandas(EDGES, weight="w"), "negative weight"),
        (lambda: Graph.from_pandas(EDGES, label="team"), "node table"),
        (lambda: Graph.from_pandas(table("source,target\na,\n")), "Row 0 of the edge table has no 'target'"),
        (
            lambda: Graph.from_pandas(EDGES, table("id\na\nb\n")),
            "'a', which is not in the node table.*node_id",
        ),
        (lambda: Graph.from_pandas(EDGES, table("id\na\nb\na\n"), node_id="id"), "lists 'a' more than once"),
        (
            lambda: Graph.from_pandas(EDGES, table("id,n\na,1\nb,\n"), node_id="id", features="n"),
            "'n' of node 'b' is missing",
        ),
        (lambda: Graph.from_pyg(HeteroData()), "to_homogeneous"),
        (lambda: Graph.from_pyg([Data()]), "not one graph"),
        (lambda: Graph.from_pyg(InMemoryDataset()), "data set, not one graph"),
        (lambda: Graph.from_pyg(Data()), "has none"),
        (lambda: Graph.from_edges(np.zeros((2, 5), int)), r"edges\.T"),
        (lambda: Graph.from_edges(sparse.eye(2)), "from_dense"),
        (lambda: Graph.from_edges([(0, 1)], y=np.array(["a", "b"])), "`y` must hold only numbers"),
        (
            lambda: Graph.from_edges([(0, 1), (0, 1)], edge_attr=[1, 2]),
            "more than once, with different features",
        ),
        (lambda: Graph.from_edges([(0, 1), (1, 0)], edge_attr=[1, 2]), "directions, with different features"),
        (lambda: Graph.from_pandas(EDGES, edge_features="source"), r"'source' of edge \('a', 'b'\) is 'a'"),
        (
            lambda: Graph.from_pandas(table("source,target\n007,8\n"), pd.DataFrame(index=["007", "8"])),
            "zeros",
        ),
        (lambda: Graph.from_pandas(table(f"source,target\n{2**60 + 1},1\n,\n")), "lost digits"),
        (lambda: labelled([52000, 61500, 48000]), 'too many for classes.*task="regression"'),
        (lambda: labelled(["1.5", "unknown", "2"]), "'unknown' is not a number"),
        (lambda: labelled(["40,000", "52,500"]), "'40,000' is not a number"),
        (lambda: labelled([f"person {n}" for n in range(20)]), "20 different values for 20 nodes"),
        (lambda: labelled([1, 2], task="regress"), "not 'regress'"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()


@pytest.mark.parametrize(
    ("labels", "task", "y"),
    [
        ([0.5, None, -1], None, [0.5, np.nan, -1]),
        ([52000.0, 61500.0, None], None, [52000, 61500, np.nan]),
        ([Decimal("0.5"), None], None, [0.5, np.nan]),
        (["0.5", " 2 ", ""], None, [0.5, 2, np.nan]),
        (pd.array([1, 2, None], "Int64"), "regression", [1, 2, np.nan]),
        ([[1, 2], None, [3, 4]], None, [[1, 2], [np.nan, np.nan], [3, 4]]),
    ],
)
def test_amounts_become_regression_targets(labels, task, y):
    graph = labelled(labels, task=task)
    assert_close(graph.y, torch.tensor(y, dtype=torch.float32), equal_nan=True)
    assert graph.class_names is None


def test_numbers_can_be_classes():
    assert labelled(["3.1", "3.10"], task="classification").class_names == ("3.1", "3.10")
    assert labelled([52000, 61500], task="classification").class_names == ("52000", "61500")
    assert labelled([1000.0, 5000.0, None] * 5).class_names == ("1000", "5000")


def same(graph, other, fields=("edge_index", "edge_weight", "edge_attr", "x", "y")):
    for name in fields:
        assert_close(getattr(graph, name), getattr(other, name), equal_nan=True, msg=name)
    assert (graph.node_names, graph.class_names) == (other.node_names, other.class_names)


@pytest.mark.parametrize(
    "retype",
    [
        lambda table: table.convert_dtypes(),
        lambda table: table.astype("category"),
        lambda table: table.astype("string"),
        lambda table: table.astype(object),
        lambda table: table.reindex([0, 9, 1, 2]),
        lambda table: table.reindex([0, 9, 1, 2]).astype("string").fillna(""),
        lambda table: " " + table.astype("string"),
    ],
)
@pytest.mark.parametrize("label", ["team", "pay"])
def test_the_types_of_a_table_do_not_change_the_graph(retype, label):
    edges = table("source,target,w\n10,2,1.5\n2,3,2\n3,10,4\n")
    nodes = table("id,age,team,pay\n3,31,10,1.5\n10,45,,\n2,28,2,3\n")
    options = {"weight": "w", "edge_features": "w", "node_id": "id", "features": "age", "label": label}
    clean = Graph.from_pandas(edges, nodes, **options)
    same(Graph.from_pandas(retype(edges), nodes, **options), clean)
    same(Graph.from_pandas(edges, retype(nodes), **options).replace(node_names=clean.node_names), clean)


def test_an_id_is_one_node_in_a_column_of_numbers_and_a_column_of_text():
    assert Graph.from_pandas(table("source,target\n1,2\n2,x\n")).node_names == (1, "2", "x")


NAMES = ("a", ("b", 2), 7, "d")
listings = st.dictionaries(
    st.tuples(st.integers(0, 3), st.integers(0, 3)),
    st.tuples(st.sampled_from([0, 1e-9, 1, 2.5, 1e9]), st.integers(-2, 2)),
    min_size=1,
)


@given(listing=listings, directed=st.booleans(), regression=st.booleans())
def test_weights_features_and_names_survive_every_trip(listing, directed, regression):
    if not directed:
        listing = {tuple(sorted(pair)): values for pair, values in listing.items()}
    weights, features = zip(*listing.values(), strict=True)
    labels = {"y": [1, np.nan, 0, 1]} if regression else {"y": [2, -1, 0, 0], "class_names": "zyx"}
    graph = Graph.from_edges(
        listing, weight=weights, edge_attr=features, directed=directed, node_names=NAMES, **labels
    )
    mirrored = {} if directed else {pair[::-1]: values for pair, values in listing.items()}
    expected = torch.tensor([(listing | mirrored)[i, j] for i, j in graph.edge_index.T.tolist()]).float()
    assert graph.num_edges == len(listing | mirrored)
    assert torch.equal(torch.column_stack([graph.edge_weight, graph.edge_attr]), expected)

    options = {"weight": "weight", "edge_features": "edge_attr"}
    network = graph.to_networkx()
    same(Graph.from_networkx(network, label="y", **options), graph)
    same(Graph.from_pyg(graph.to_pyg().to("cpu")), graph)
    same(Graph.from_pyg(Batch.from_data_list([graph.to_pyg()] * 2)), batch_graphs([graph] * 2))
    edges, nodes = nx.to_pandas_edgelist(network), pd.DataFrame({"id": NAMES})
    from_tables = Graph.from_pandas(edges, nodes, node_id="id", directed=network.is_directed(), **options)
    same(from_tables, graph.replace(y=None, class_names=None))
    adj = graph.to_dense()
    for matrix in (adj, adj.numpy(), sparse.csr_array(adj.numpy()), sparse.lil_matrix(adj.numpy())):
        assert torch.equal(Graph.from_dense(matrix).to_dense(), adj)


def test_the_weights_of_networkx_are_kept_unless_refused():
    novel = nx.les_miserables_graph()
    assert Graph.from_networkx(novel).to_dense().tolist() == nx.to_numpy_array(novel).tolist()
    assert Graph.from_networkx(novel, weight=None).edge_weight is None
    assert Graph.from_networkx(nx.path_graph(3)).edge_weight is None


def test_the_weights_that_pyg_takes_from_networkx_are_kept():
    novel = nx.les_miserables_graph()
    assert Graph.from_pyg(utils.from_networkx(novel)).to_dense().tolist() == nx.to_numpy_array(novel).tolist()


def test_repeated_edges_with_different_features_stay_apart_in_networkx():
    graph = Graph(torch.tensor([[0, 0], [1, 1]]), 2, edge_attr=torch.tensor([[1.0], [2]]))
    assert [row.tolist() for *_, row in graph.to_networkx().edges(data="edge_attr")] == [[1], [2]]


def test_a_labelled_graph_can_be_written_as_graphml():
    text = "".join(nx.generate_graphml(labelled(["b", "a"]).replace(class_names=("z", "y")).to_networkx()))
    assert Graph.from_networkx(nx.parse_graphml(text), label="y").class_names == ("z", "y")


@pytest.mark.parametrize("x", [np.eye(3)[::-1], sparse.csr_array(np.eye(3)[::-1]), None])
def test_numpy_and_scipy_fields_are_converted(x):
    pairs = np.array([[0, 1], [1, 0], [2, 2]], dtype=np.int32)
    fields = {"x": x, "y": np.array([0, 1, 1], dtype=np.uint8), "train_mask": np.array([True, False, True])}
    for graph in (
        Graph.from_edges(pairs, **fields),
        Graph.from_dense(sparse.eye(3), **fields),
        Graph.from_pyg(Data(edge_index=pairs.T, **fields)),
    ):
        assert (graph.num_nodes, graph.y.dtype, graph.train_mask.dtype) == (3, torch.long, torch.bool)
        if x is not None:
            assert_close(graph.to_pyg().x, torch.eye(3).flip(0))
            assert isinstance(graph.x, SparseMatrix) == sparse.issparse(x)


def test_to_pyg_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch_geometric.data", None)
    with pytest.raises(ImportError, match="pip install torch-geometric"):
        Graph.from_edges([(0, 1)]).to_pyg()

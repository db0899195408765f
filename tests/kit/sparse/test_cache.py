import gc
import weakref

import pytest
import torch

import gnn_kit as gk
from gnn_kit.sparse.cache import memo_of


def path():
    return torch.tensor([[0, 1], [1, 2]])


def test_a_result_is_built_once_for_each_view():
    edge_index = path()
    first = memo_of(edge_index[1]).get("test", object)
    assert memo_of(edge_index[1]).get("test", object) is first
    assert memo_of(edge_index[0]).get("test", object) is not first


HANDLES = [lambda index: index, torch.Tensor.numpy, lambda index: index.data]
X = torch.tensor([[1.0], [2.0], [4.0]])
USES = [
    lambda edges: gk.propagate(X, edges, reduce="mean"),
    lambda edges: gk.propagate(X, edges, reduce="max"),
    lambda edges: gk.propagate(gk.SparseMatrix.from_dense(X), edges, reduce="mean").to_dense(),
    lambda edges: gk.scatter(gk.gather(X, edges[0]), edges[1], 3),
    lambda edges: gk.edge_softmax(X[:2], edges[1], 3),
    lambda edges: gk.with_self_loops(edges, 3).clone(),
]


@pytest.mark.parametrize("handle", HANDLES)
@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("strided", [False, True])
def test_a_change_by_any_route_is_never_stale(handle, use, strided):
    edge_index = path().T.contiguous().T if strided else path()
    writable = handle(edge_index)
    for row in (0, 1):
        use(edge_index)
        writable[row, 0] = 2
        assert torch.equal(use(edge_index), use(edge_index.clone()))


@pytest.mark.parametrize("handle", HANDLES)
def test_changing_a_returned_tensor_does_not_spoil_the_next_call(handle):
    edge_index = path()
    expected = gk.with_self_loops(edge_index, 3).clone()
    handle(gk.with_self_loops(edge_index, 3))[:] = 0
    assert torch.equal(gk.with_self_loops(edge_index, 3), expected)


def test_nothing_outlives_the_edge_index():
    edge_index = path()
    for x in (torch.ones(3, 2, requires_grad=True), gk.SparseMatrix.eye(3)):
        gk.propagate(x, edge_index, reduce="mean")
    kept = [weakref.ref(edge_index), weakref.ref(gk.with_self_loops(edge_index, 3))]
    del edge_index
    gc.collect()
    assert [reference() for reference in kept] == [None, None]


def test_training_works_after_inference_mode():
    edge_index, x = path(), torch.ones(3, 2, requires_grad=True)
    a = gk.SparseMatrix.from_edges(edge_index, 3)

    def total():
        return (a @ gk.propagate(x, gk.with_self_loops(edge_index, 3), reduce="mean")).sum() + (
            a * x.T[0]
        ).sum()

    with torch.inference_mode():
        expected = total().item()
        assert gk.propagate(x, path()).sum() == 4
    total().backward()
    assert x.grad.sum() == expected


def test_an_edge_index_of_pygs_own_type_can_be_used_again():
    from torch_geometric import EdgeIndex

    edge_index = EdgeIndex(path())
    for _ in range(2):
        assert gk.propagate(torch.ones(3, 1), edge_index).flatten().tolist() == [0, 1, 1]


@pytest.mark.parametrize("position", [0, -1])
@pytest.mark.parametrize("strided", [False, True])
def test_a_change_anywhere_in_a_long_index_is_noticed(position, strided):
    index = torch.zeros(300_000, 2 if strided else 1, dtype=torch.long)[:, 0]
    ones = torch.ones(len(index))
    assert gk.scatter(ones, index, 2).tolist() == [300_000, 0]
    assert memo_of(index) is memo_of(index)
    index.numpy()[position] = 1
    assert gk.scatter(ones, index, 2).tolist() == [299_999, 1]
    index.numpy()[position] += 2**32  # The same number in 32 bits.
    with pytest.raises(IndexError, match=str(2**32 + 1)):
        gk.scatter(ones, index, 2)

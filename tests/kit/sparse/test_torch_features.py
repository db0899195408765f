"""A `SparseMatrix` with the rest of torch: it works, or says what to do."""

import copy
import io
import pickle

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from gnn_kit import SparseMatrix

EDGES = torch.tensor([[0, 1, 2, 0], [1, 2, 0, 2]])
X = torch.arange(6.0).view(3, 2)


def matrix(learned=False):
    return SparseMatrix.from_edges(EDGES, 3, torch.arange(1.0, 5.0).requires_grad_(learned))


def saved_and_loaded(value):
    file = io.BytesIO()
    torch.save(value, file)
    file.seek(0)
    return torch.load(file, weights_only=True)


def test_reading_the_dense_form_leaves_the_matrix_sparse():
    a = matrix()
    row, array = a[0], a.T.numpy()
    assert type(a @ a) is SparseMatrix and not a.edited
    array[1, 0] = 7
    assert a.edited and row[1] == 7


def test_comparing_stops_once_no_array_is_left(monkeypatch):
    a = matrix()
    a.numpy().sum()
    assert not a.edited
    row = a[0]
    monkeypatch.setattr("gnn_kit.sparse.storage.unchanged", None)
    assert (a @ X)[0, 0] == row @ X[:, 0]


def test_views_have_the_autograd_state_of_dense_ones():
    def states(a):
        leaf = a.detach()
        view = leaf.T
        leaf.requires_grad_()
        (leaf.T @ X).sum().backward()
        with torch.no_grad():
            clone = a.clone()
        tensors = (a, a.T, a.detach(), a.data, clone, leaf)
        return (
            [(t.requires_grad, t.is_leaf, t.grad_fn is None) for t in tensors],
            leaf.grad,
            view.detach() @ X,
        )

    for learned in (False, True):
        assert_close(states(matrix(learned)), states(matrix(learned).to_dense()))


@pytest.mark.parametrize(
    "product",
    [
        lambda a: a @ (X @ X.T),
        lambda a: X.T @ a,
        lambda a: (a @ a) @ X,
        lambda a: nn.functional.linear(a, X.T, X[0]),
        lambda a: a.double() @ X.double(),
    ],
)
@pytest.mark.parametrize("learned", [False, True])
def test_autocast_gives_the_dense_dtype(product, learned):
    with torch.autocast("cpu"):
        assert_close(product(matrix(learned)), product(matrix(learned).to_dense()))


def test_a_parameter_learns_every_entry():
    def trained(start):
        model = nn.ParameterDict({"adj": nn.Parameter(start)}).to("cpu")
        optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
        for _ in range(2):
            optimizer.zero_grad()
            (model["adj"] @ X).square().sum().backward()
            optimizer.step()
        model["adj"].data -= 1
        twin = copy.deepcopy(model)["adj"]
        assert isinstance(twin, nn.Parameter) and twin.requires_grad
        return start @ X, twin, saved_and_loaded(model.state_dict())

    assert_close(trained(matrix()), trained(matrix().to_dense()))


def test_a_state_dict_loads_by_default_and_stays_sparse():
    model = nn.Module()
    model.register_buffer("adj", SparseMatrix.eye(100_000))
    model.load_state_dict(saved_and_loaded(model.state_dict()))
    assert not model.adj.edited
    model.adj = SparseMatrix.eye(3)
    model.load_state_dict(saved_and_loaded({"adj": matrix().T}))
    assert_close(model.adj @ X, matrix().T @ X)


def test_a_pickle_in_the_earlier_format_loads():
    class Earlier:
        def __reduce__(self):
            return SparseMatrix.from_dense, (torch.eye(3).to_sparse(),)

    assert pickle.loads(pickle.dumps(Earlier())).nnz == 3


class Doubled(torch.autograd.Function):
    forward = staticmethod(lambda ctx, a: 2 * a.to_dense())
    backward = staticmethod(lambda ctx, grad: 2 * grad)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda a: a.t_(),
        lambda a: a.resize_(9),
        lambda a: a.detach().set_(X),
        lambda a: setattr(a, "data", X),
        lambda a: torch.add(X, X, out=a),
        lambda a: a.retain_grad(),
        lambda a: a.register_hook(print),
        lambda a: torch.autograd.grad((a @ X).sum() + a.exp().sum(), a),
        pytest.param(lambda a: (a @ X).sum().backward(inputs=[a]), id="backward_inputs"),
        lambda a: torch.autograd.grad(Doubled.apply(a).sum() + a.sum(), a.entries.values),
        lambda a: torch.func.vmap(lambda weight: SparseMatrix.from_edges(EDGES, 3, weight))(torch.ones(2, 4)),
        lambda a: torch.func.jacrev(lambda weight: SparseMatrix.from_edges(EDGES, 3, weight))(torch.ones(4)),
        lambda a: Doubled.apply(a.detach().requires_grad_()).sum().backward(),
        lambda a: torch.func.vmap(SparseMatrix.from_dense)(torch.ones(2, 3, 3)),
    ],
)
def test_what_cannot_agree_says_what_to_do(misuse):
    a = matrix(learned=True)
    with pytest.raises(RuntimeError, match=r", so (call|use|take|join) "):
        misuse(a)
    assert_close(a.to_dense(), matrix().to_dense())

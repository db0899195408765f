"""A `SparseMatrix` with the rest of torch: it works, or says what to do."""

import copy
import ctypes
import io
import pickle

import pytest
import torch
from torch import nn
from torch.autograd import forward_ad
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
        lambda a: setattr(torch.ones(3, 3), "data", a),
        lambda a: setattr(nn.Linear(3, 3).weight, "data", a.detach().T),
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


def function(forward):
    """`forward` as a custom `Function`, for one whose derivative is 2."""

    class Custom(torch.autograd.Function):
        setup_context = staticmethod(lambda ctx, inputs, output: None)
        backward = jvp = staticmethod(lambda ctx, derivative: 2 * derivative)

    Custom.forward = staticmethod(forward)
    return Custom.apply


HIDDEN_FROM_AUTOGRAD = [
    function(lambda a: 2 * a.to_dense()),
    function(lambda a: 2 * a @ torch.eye(3)),
    function(lambda a: torch.stack([a, a]).sum(0)),
    function(lambda a: torch.from_numpy(2 * a.detach().numpy())),
    lambda a: 2 * torch.as_tensor(a, dtype=torch.float64).float(),
]


def scaled_through(view, factor):
    a = matrix()
    view(a).mul_(factor)
    return a


SCALED_BY = [
    lambda factor: matrix() * factor,
    lambda factor: scaled_through(lambda a: a, factor),
    lambda factor: scaled_through(lambda a: a.T, factor),
    lambda factor: scaled_through(lambda a: a[2], factor),
]


@pytest.mark.parametrize("double", HIDDEN_FROM_AUTOGRAD)
@pytest.mark.parametrize("scaled_by", SCALED_BY)
def test_code_hidden_from_autograd_gets_the_values_and_refuses_a_derivative(double, scaled_by):
    factor = torch.tensor(3.0)
    assert_close(double(scaled_by(factor)), 2 * scaled_by(factor).to_dense())
    with forward_ad.dual_level():
        a = scaled_by(forward_ad.make_dual(factor, factor))
        with pytest.raises(RuntimeError, match="to_dense"):
            double(a)
    a = scaled_by(factor.requires_grad_())
    with pytest.raises(RuntimeError, match="to_dense"):
        (double(a).sum() + factor).backward()


@pytest.mark.parametrize(
    "differentiate", [lambda f, x: torch.func.grad(f)(x), lambda f, x: torch.func.jvp(f, (x,), (x,))]
)
def test_a_custom_function_has_its_derivative_under_torch_func(differentiate):
    double = function(lambda a: 2 * a.to_dense())
    assert_close(
        differentiate(lambda weight: double(SparseMatrix.from_edges(EDGES, 3, weight)).sum(), torch.ones(4)),
        differentiate(lambda weight: 2 * weight.sum(), torch.ones(4)),
    )


def test_a_matrix_that_a_custom_function_returns_refuses_a_derivative():
    double, dense = function(lambda dense: 2 * SparseMatrix.from_dense(dense)), torch.eye(3)
    with forward_ad.dual_level():
        assert_close(double(dense) @ X, 2 * X)
        with pytest.raises(RuntimeError, match="to_dense"):
            double(forward_ad.make_dual(dense, dense)) @ X
    with pytest.raises(RuntimeError, match="to_dense"):
        double(dense.requires_grad_()) @ X


@pytest.mark.parametrize(
    "address",
    [
        lambda a: (a.data_ptr(), None),
        lambda a: (a.T.data_ptr(), None),
        lambda a: (a.untyped_storage().data_ptr(), None),
        lambda a: ((row := a[0]).data_ptr(), row),
        lambda a: ((array := a.numpy()).ctypes.data, array),
    ],
)
def test_a_late_write_through_a_raw_pointer_counts(address):
    def written(a):
        pointer, _kept_alive = address(a)
        before = a @ X, a.numpy().copy(), a @ X
        ctypes.c_float.from_address(pointer).value = 7
        return before, a @ X

    assert_close(written(matrix()), written(matrix().to_dense()))


@pytest.mark.parametrize("make", [lambda: matrix(learned=True), lambda: nn.Parameter(matrix())])
def test_a_gradient_asked_for_unseen_is_refused_when_read(make):
    a = make()
    loss = (a @ X).sum()
    with torch._C.DisableTorchFunctionSubclass():  # What torch 2.5 does.
        loss.backward(inputs=[a])
    with pytest.raises(RuntimeError, match="to_dense"):
        _ = a.grad


def test_other_tensor_subclasses_can_still_replace_their_data():
    from torch_geometric import EdgeIndex

    edge_index = EdgeIndex(EDGES)
    assert torch._has_compatible_shallow_copy_type(edge_index, edge_index)
    assert not torch._has_compatible_shallow_copy_type(edge_index, EDGES.to_sparse())

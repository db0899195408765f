"""Random sequences of operations give the same on a `SparseMatrix` as on its dense twin."""

import copy
import pickle

import numpy as np
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.autograd import forward_ad
from torch.testing import assert_close

import gnn_kit as gk
from gnn_kit import SparseMatrix

N = 4
X = torch.arange(N * 2.0, dtype=torch.float64).view(N, 2).cos()

VIEWS = {
    "T": lambda a, b: a.T,
    "mT": lambda a, b: a.mT,
    "transpose": lambda a, b: torch.transpose(a, -1, 0),
    "no transpose": lambda a, b: a.transpose(1, 1),
    "detach": lambda a, b: a.detach(),
    "to": lambda a, b: a.to(b),
    "contiguous": lambda a, b: a.contiguous(),
    "dropout off": lambda a, b: F.dropout(a, training=False),
    "slice": lambda a, b: a[:],
    "reshape": lambda a, b: a.reshape(-1).view(N, N),
}
COPIES = {
    "clone": lambda a, b: a.clone(),
    "to a copy": lambda a, b: a.to(torch.float64, False, True),
    "product": lambda a, b: a @ b,
    "sum": lambda a, b: a + b,
    "difference": lambda a, b: torch.sub(a, b, alpha=2),
    "Python's sum": lambda a, b: sum([a]),
    "scaled": lambda a, b: -a / 2,
    "scaled by a tensor": lambda a, b: a * b.sum().cos(),
    "elementwise": lambda a, b: a * b,
}
WRITES = {
    "item": lambda a, b: a.__setitem__((0, 3), 2),
    "row": lambda a, b: a[1].add_(1),
    "diagonal": lambda a, b: a.diagonal().zero_(),
    "mul_": lambda a, b: a.mul_(-0.5),
    "add_": lambda a, b: a.add_(b.clone()),
    "copy_": lambda a, b: a.copy_(b.clone()),
}
READS = {
    "@": lambda a, b: (a @ X).sum(),
    "compare": lambda a, b: (a > b).sum(),
    "item": lambda a, b: a[2, 1].clone(),
}
OUTSIDE_AUTOGRAD = {
    "data": lambda a, b: a.data,
    "copy": lambda a, b: copy.copy(a),
    "deepcopy": lambda a, b: copy.deepcopy(a).contiguous().clone(),
    "pickle": lambda a, b: pickle.loads(pickle.dumps(a)).contiguous(),
    "through NumPy": lambda a, b: a.numpy().__setitem__((2, 0), 3),
    "through a row's data": lambda a, b: a[3].data.sub_(1),
    "through storage": lambda a, b: a.untyped_storage().fill_(0) and None,
    "array": lambda a, b: np.asarray(a),
    "array of a column": lambda a, b: a[:, 1].numpy(),
    "dlpack": lambda a, b: np.from_dlpack(a),
    "write to an old array": None,
}
OPERATIONS = VIEWS | COPIES | WRITES | READS | OUTSIDE_AUTOGRAD
MODES = [torch.enable_grad, torch.no_grad, torch.inference_mode]
seeds = st.integers(0, 10_000)


def sequences(names):
    # Counting back from the newest matrix builds long chains.
    step = st.tuples(st.sampled_from(list(names)), st.integers(0, 4), st.integers(0, 4))
    return st.lists(step, min_size=3, max_size=14)


def random_graph(seed):
    torch.manual_seed(seed)
    weight = torch.randn(7, dtype=torch.float64) / 2
    return torch.randint(N, (2, 7)), weight * (torch.rand(7) < 0.8)


def sparse(edge_index, weight):
    return SparseMatrix.from_edges(edge_index, N, weight)


def dense(edge_index, weight):
    return weight.new_zeros(N, N).index_put((edge_index[1], edge_index[0]), weight, accumulate=True)


def run(pool, steps):
    """Apply each step to matrices of `pool`, which gains the results. Yields after each."""
    arrays = []
    for name, first, second in steps:
        if OPERATIONS[name] is None:
            for array in arrays:
                array[first % N] += 1
        else:
            result = OPERATIONS[name](pool[~first % len(pool)], pool[~second % len(pool)])
            if isinstance(result, np.ndarray):
                arrays.append(result)
            elif isinstance(result, torch.Tensor) and result.ndim == 2:
                pool.append(result)
        yield


def observe(pool):
    """Each matrix, by the routes that leave it sparse."""
    return [[a @ X, X.T @ a, a.sum(0), a.to_dense().clone(), (a @ a.T + a) @ X] for a in pool]


@settings(max_examples=150)
@given(seed=seeds, steps=sequences(OPERATIONS), mode=st.sampled_from(MODES), watched=st.booleans())
def test_values_match_after_any_views_and_writes(seed, steps, mode, watched):
    def history(build):
        pool = [build(*random_graph(seed)), build(*random_graph(seed + 1))]
        seen = []
        for _ in run(pool, steps):
            with mode():
                seen += observe(pool[-3:] if watched else [])
        return seen + observe(pool) + [a.tolist() for a in pool]

    assert_close(history(sparse), history(dense))


@settings(max_examples=80)
@given(seed=seeds, steps=sequences(VIEWS | COPIES | READS | WRITES), mode=st.sampled_from(MODES))
def test_derivatives_of_every_kind_match_in_learned_weights(seed, steps, mode):
    edge_index, weight = random_graph(seed)
    direction = torch.randn_like(weight)

    def loss(build, weight, peek=torch.enable_grad):
        pool = [build(*random_graph(seed + 1)), build(edge_index, weight)]
        with peek():  # What this leaves in a cache must not cut the gradient.
            pool[1].abs(), observe(pool)
        for _ in run(pool, steps):
            pass
        total = sum((a @ X).sin().sum() + (a @ a @ X).cos().sum() for a in pool)
        return total + pool[-1].sin().sum() + weight.pow(3).sum()

    def derivatives(build):
        learned = weight.clone().requires_grad_()
        (first,) = torch.autograd.grad(loss(build, learned, mode), learned, create_graph=True)
        (second,) = torch.autograd.grad(first, learned, direction)
        with forward_ad.dual_level():
            with torch.no_grad():
                tangent = forward_ad.unpack_dual(loss(build, forward_ad.make_dual(weight, direction))).tangent
            dual = forward_ad.make_dual(learned, direction)
            mixed = forward_ad.unpack_dual(torch.autograd.grad(loss(build, dual), dual)[0]).tangent
        return first, second, tangent, mixed

    try:
        expected = derivatives(dense)
    except RuntimeError:  # A write spoiled what an earlier step saved for its backward pass.
        return
    assert_close(derivatives(sparse), expected)


@given(seed=seeds, steps=sequences(VIEWS | COPIES | READS))
def test_torch_func_matches(seed, steps):
    edge_index, weight = random_graph(seed)
    weights = torch.stack([weight, weight.cos()])

    def transformed(build):
        outside = build(*random_graph(seed + 1))

        def loss(weight):
            pool = [outside @ outside, gk.sym_normalize(build(edge_index, weight.exp()))]
            pool += [outside, build(edge_index, weight)]
            for _ in run(pool, steps):
                pass
            return sum((a @ X).sin().sum() for a in pool)

        return (
            torch.func.vmap(torch.func.grad(loss))(weights),
            torch.func.jvp(loss, (weight,), (weights[1],)),
            observe([outside]),
            outside.tolist(),
        )

    assert_close(transformed(sparse), transformed(dense))


class Doubled(torch.autograd.Function):
    forward = staticmethod(lambda ctx, a: 2 * a.to_dense())
    backward = jvp = staticmethod(lambda ctx, derivative: 2 * derivative)


@given(seed=seeds, steps=sequences(VIEWS | COPIES | READS | WRITES), forward=st.booleans())
def test_a_custom_function_matches_or_refuses(seed, steps, forward):
    edge_index, weight = random_graph(seed)

    def derivatives(build):
        with forward_ad.dual_level():
            learned = (
                forward_ad.make_dual(weight, weight.cos()) if forward else weight.clone().requires_grad_()
            )
            pool = [build(edge_index, learned), build(*random_graph(seed + 1))]
            for _ in run(pool, steps):
                pass
            return [derivative(a, learned) for a in pool]

    def derivative(a, learned):
        try:
            loss = Doubled.apply(a).sin().sum() + learned.sum()
            if forward:
                return forward_ad.unpack_dual(loss).tangent
            return torch.autograd.grad(loss, learned, retain_graph=True)
        except RuntimeError as error:
            return error

    for actual, expected in zip(derivatives(sparse), derivatives(dense), strict=True):
        # A write may spoil what an earlier step saved for its backward pass.
        if not isinstance(expected, RuntimeError) and "cannot carry this derivative" not in str(actual):
            assert_close(actual, expected)

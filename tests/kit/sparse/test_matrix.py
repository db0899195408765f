import copy
import io
import pickle

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from gnn_kit import SparseMatrix

seeds = st.integers(0, 10_000)
sizes = st.integers(0, 6)


def thin(rows, columns):
    return torch.randn(rows, columns) * (torch.rand(rows, columns) < 0.4)


def huge():
    return SparseMatrix.eye(100_000)


PRODUCTS = {
    "@": lambda a, x: a @ x,
    "matmul": torch.matmul,
    "mm": torch.mm,
    "spmm": torch.spmm,
    "sparse.mm": torch.sparse.mm,
    "linear": lambda a, x: F.linear(a, x.T, x.sum(0)),
    "from the right": lambda a, x: x.T @ a.T,
    "vector": lambda a, x: a @ x.sum(1),
    "vector from the right": lambda a, x: x.sum(1) @ a.t(),
    "batched": lambda a, x: a @ torch.stack([x, 2 * x]),
    "batched from the right": lambda a, x: torch.stack([x.T, -x.T]) @ a.transpose(0, 1),
    "scaled": lambda a, x: (2 * a - a / 4 + (-a) * torch.tensor(3.0)) @ x,
    "chained": lambda a, x: (a @ a.T @ a - a) @ x,
    "chained and transposed": lambda a, x: (a.T @ a + 2 * (a.T @ a)).T @ x,
    "summed": lambda a, x: a.sum(1, keepdim=True) + a.sum() + a.sum(dim=0) @ x,
    "Python's sum": lambda a, x: sum([a, a]) @ x,
    "converted": lambda a, x: (a.double().to("cpu").clone().detach().contiguous() @ x.double()).float(),
}


@pytest.mark.parametrize("name", PRODUCTS)
@given(seed=seeds, rows=sizes, columns=sizes, width=sizes)
def test_products_match_dense_values_and_gradients(name, seed, rows, columns, width):
    torch.manual_seed(seed)
    dense, x = thin(rows, columns), torch.randn(columns, width, requires_grad=True)
    actual, expected = PRODUCTS[name](SparseMatrix.from_dense(dense), x), PRODUCTS[name](dense, x)
    assert type(actual) is torch.Tensor
    assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    upstream = torch.randn_like(expected)
    gradients = [torch.autograd.grad(result, x, upstream) for result in (actual, expected)]
    assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", PRODUCTS)
def test_products_never_need_the_dense_form(name):
    assert PRODUCTS[name](huge(), torch.ones(100_000, 2)).numel() <= 400_000


def fill_diagonal(a):
    a.fill_diagonal_(7)
    return a @ torch.eye(4)


def write_through_a_view(a):
    a[0][1] = 5
    a.diagonal().add_(1)
    return 2 * a.T @ torch.eye(4) + a.to_dense()


def add_in_place(a):
    alias = a
    a += torch.eye(4)
    return alias @ torch.eye(4)


def edit_a_clone(a):
    a.clone()[0] = 9
    return a @ torch.eye(4)


def differentiate(a):
    a.requires_grad = True
    (a @ torch.arange(4.0)).sum().backward()
    return a.grad


OTHERS = [
    lambda a: torch.einsum("ij,jk->ik", a, a),
    lambda a: torch.cat([a, a @ a], dim=1),
    lambda a: torch.stack(tensors=(a, a.T)),
    lambda a: a[1, 2] + a[[0, 3]][:, 1:] + a[a > 0].sum(),
    lambda a: torch.stack([row * len(a) for row in a]),
    lambda a: torch.zeros_like(a) + a.new_ones(4),
    lambda a: (1 - a) * a**2 / (a.abs() + 1),
    lambda a: torch.ones(4, 1) * a * torch.arange(4.0),
    lambda a: (a / 0).nan_to_num() + (a * torch.inf).nan_to_num().sign(),
    lambda a: a.unsqueeze(0).expand(2, 4, 4).softmax(-1),
    lambda a: torch.where(a != 0, a, -1.0),
    lambda a: a.nonzero(),
    lambda a: a.bool().to(torch.long),
    lambda a: a.to(torch.bool),
    lambda a: a.sum((0, 1)) + a.mean(0) + a.max(1).values,
    lambda a: torch.linalg.matrix_power(a, 3),
    lambda a: torch.matmul(a, other=a),
    lambda a: torch.addmm(a, a, a),
    lambda a: torch.tensor(a.tolist()) + torch.from_numpy(np.asarray(a) + a.numpy()),
    lambda a: torch.ones(4, 4).to(a).type_as(a).copy_(a),
    lambda a: torch.as_tensor(a, dtype=torch.float64) + 1,
    lambda a: torch.sparse.mm(a, torch.eye(4)) if a.is_sparse else a.view(-1),
    lambda a: a.to_sparse().values(),
    lambda a: a.to_sparse_csr() @ a,
    lambda a: a.data + a.diag(),
    fill_diagonal,
    write_through_a_view,
    add_in_place,
    edit_a_clone,
    differentiate,
]


@pytest.mark.parametrize("operation", OTHERS)
def test_everything_else_gives_the_dense_result_silently(operation, capsys):
    torch.manual_seed(0)
    dense = thin(4, 4)
    assert_close(operation(SparseMatrix.from_dense(dense)), operation(dense.clone()))
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "use",
    [
        lambda a, x: a @ x,
        lambda a, x: x.T @ a,
        lambda a, x: (a @ a + a.T) @ x,
        lambda a, x: torch.einsum("ij,jk->ik", a, x),
        lambda a, x: a.sum(1),
    ],
)
def test_gradients_reach_the_edge_weights(use):
    edge_index = torch.tensor([[2, 0, 1, 2, 3, 0], [0, 1, 1, 0, 2, 3]])
    weight, x = (torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in [(6,), (4, 3)])
    assert torch.autograd.gradcheck(
        lambda w, x: use(SparseMatrix.from_edges(edge_index, 4, w), x), (weight, x)
    )


def test_a_learned_scale_gets_its_gradient():
    scale = torch.tensor(2.0, requires_grad=True)
    a = SparseMatrix.eye(3)
    ((scale * (a @ a)) @ torch.ones(3)).sum().backward()
    assert scale.grad == 3


def test_edges_land_at_receiver_row_and_repeats_add_up():
    a = SparseMatrix.from_edges(torch.tensor([[0, 0, 2], [1, 1, 2]]), 3, torch.tensor([1.0, 2.0, 4.0]))
    assert a.to_dense().tolist() == [[0, 0, 0], [3, 0, 0], [0, 0, 4]]
    assert a.nnz == 2
    assert [part.tolist() for part in a.to_edges()] == [[[0, 2], [1, 2]], [3, 4]]


def test_a_long_recurrence_stays_right():
    torch.manual_seed(0)
    dense, x = thin(5, 5) / 3, thin(5, 3)

    def chebyshev(a, x):
        terms = [x, a @ x]
        for _ in range(40):
            terms.append(2 * a @ terms[-1] - terms[-2])
        return terms[-1] @ torch.eye(3)

    actual = chebyshev(SparseMatrix.from_dense(dense.double()).float(), SparseMatrix.from_dense(x))
    assert_close(actual, chebyshev(dense, x), rtol=1e-3, atol=1e-3)


def test_high_powers_of_a_huge_matrix_stay_sparse():
    power = a = SparseMatrix.eye(30_000)
    for _ in range(30):
        power = power @ a
    assert power.nnz == 30_000


def test_dropout_drops_entries_and_keeps_the_mean():
    torch.manual_seed(0)
    a, layer = huge(), torch.nn.Dropout(0.3)
    values = layer(a).to_edges()[1]
    assert (values == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert values.mean() == pytest.approx(1, abs=0.01)
    assert layer.eval()(a) is a


def test_the_tip_comes_once_and_only_for_a_large_matrix(capsys, monkeypatch):
    monkeypatch.setattr(SparseMatrix, "_tip_given", False)
    for _ in range(2):
        assert SparseMatrix.eye(1500).exp()[0, 1] == 1
    out, err = capsys.readouterr()
    assert (out.count("Tip: `exp`"), err) == (1, "")


def test_a_huge_dense_form_is_refused():
    with pytest.raises(MemoryError, match=r"`einsum` needs the dense form.*37\.3 GiB"):
        torch.einsum("ij->i", huge())


def test_describing_a_huge_matrix_is_free():
    a = huge()
    assert (len(a), a.size(1), a.dim(), a.dtype, a.requires_grad) == (
        100_000,
        100_000,
        2,
        torch.float32,
        False,
    )
    assert f"{a}" == "SparseMatrix(100,000 x 100,000, 100,000 entries)"
    assert a in {a}


def test_copies_and_saved_files_stay_sparse():
    file = io.BytesIO()
    torch.save(huge(), file)
    file.seek(0)
    for a in (
        copy.deepcopy(huge()),
        pickle.loads(pickle.dumps(huge())),
        torch.load(file, weights_only=False),
    ):
        assert a.nnz == 100_000


def test_a_mismatched_product_names_the_shapes():
    with pytest.raises(RuntimeError, match=r"\[3, 3\] and \[4, 2\].*3 columns.*4 rows"):
        SparseMatrix.eye(3) @ torch.ones(4, 2)


def test_a_tangent_is_not_lost_in_a_conversion_that_skips_the_rules():
    with torch.autograd.forward_ad.dual_level():
        weight = torch.autograd.forward_ad.make_dual(torch.ones(1), torch.ones(1))
        a = SparseMatrix.from_edges(torch.tensor([[0], [1]]), 2, weight)
        with pytest.raises(RuntimeError, match="to_dense"):
            torch.as_tensor(a, dtype=torch.float64)

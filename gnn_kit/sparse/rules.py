"""The arithmetic that a `SparseMatrix` carries out without becoming dense."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gnn_kit.sparse.masks import keep_mask
from gnn_kit.sparse.matrix import SparseMatrix, rule
from gnn_kit.sparse.modes import is_tracked, transforming
from gnn_kit.sparse.terms import Entries, Product, Sum
from gnn_kit.sparse.views import clone, transpose

# A recurrence doubles the cost of a deferred term every step or two. Past this, work it out.
_MOST_DEFERRED = 24
_AFFORDABLE_DENSE = 2**25


def _combine(term: Product | Sum, left: SparseMatrix, right: SparseMatrix, shape: tuple[int, int]) -> Tensor:
    flipped = isinstance(term, Sum) and left._flipped
    if term.left.tracked or term.right.tracked or (isinstance(term, Sum) and term.cost == 2):
        return SparseMatrix(term.work_out(), left, shape, flipped)
    if term.cost <= _MOST_DEFERRED:
        return SparseMatrix(term, left, shape, flipped)
    if max(left.numel(), right.numel(), shape[0] * shape[1]) <= _AFFORDABLE_DENSE:
        return term.transposed().to_dense().T if flipped else term.to_dense()
    return SparseMatrix(term.work_out(), left, shape, flipped)


def _is_autocast(side: Tensor) -> bool:
    """Whether autocast would lower the precision of this side of a product."""
    return (
        torch._C._is_any_autocast_enabled()
        and torch.is_autocast_enabled(side.device.type)
        and side.is_floating_point()
        and side.dtype != torch.float64
    )


def _is_real_number(value: Any) -> bool:
    if isinstance(value, Tensor):
        return value.ndim == 0 and not value.is_complex() and not transforming()
    return isinstance(value, int | float)


def _is_operand(side: Any) -> bool:
    return type(side) is SparseMatrix or (
        isinstance(side, Tensor) and side.ndim > 0 and side.layout == torch.strided
    )


@rule(torch.matmul, torch.mm, torch.mv, torch.spmm, torch.sparse.mm, torch.linalg.matmul)
@rule(Tensor.matmul, Tensor.__matmul__, Tensor.mm, Tensor.mv)
def _matmul(left: Any, right: Any, /) -> Any:
    if not (_is_operand(left) and _is_operand(right)):
        return NotImplemented
    inner = right.shape[-2 if right.ndim > 1 else 0]
    if left.shape[-1] != inner:
        raise RuntimeError(
            f"Shapes {list(left.shape)} and {list(right.shape)} cannot be multiplied: "
            f"the first has {left.shape[-1]} columns and the second has {inner} rows."
        )
    if _is_autocast(left) and _is_autocast(right):
        device = left.device.type
        with torch.autocast(device, enabled=False), torch._C._EnableTorchFunction():
            return (left.float() @ right.float()).to(torch.get_autocast_dtype(device))
    if left.dtype != right.dtype:
        raise RuntimeError(
            f"Both sides of a matrix product need one dtype, but they are {left.dtype} and {right.dtype}."
        )
    if not isinstance(left, SparseMatrix):
        flipped = _matmul(transpose(right), left.mT if left.ndim > 1 else left)
        return flipped.mT.contiguous() if left.ndim > 1 else flipped
    if isinstance(right, SparseMatrix):
        return _combine(Product(left._term, right._term), left, right, (left.shape[0], right.shape[1]))
    if right.ndim == 2:
        return left._term.times(right)
    if right.ndim == 1:
        return left._term.times(right[:, None])[:, 0]
    stacked = right.movedim(-2, 0)
    return left._term.times(stacked.flatten(1)).unflatten(1, stacked.shape[1:]).movedim(0, -2).contiguous()


@rule(F.linear)
def _linear(x: Tensor, /, weight: Tensor, bias: Tensor | None = None) -> Any:
    if isinstance(weight, SparseMatrix) or isinstance(bias, SparseMatrix):
        return NotImplemented
    projected = _matmul(x, weight.t())
    if bias is None or projected is NotImplemented:
        return projected
    return projected + (bias.to(projected.dtype) if _is_autocast(bias) else bias)


@rule(torch.mul, Tensor.mul, Tensor.__mul__, Tensor.__rmul__)
def _scale(matrix: Any, factor: Any, /) -> Any:
    if not isinstance(matrix, SparseMatrix):
        matrix, factor = factor, matrix
    # Zero times infinity is not zero.
    if not _is_real_number(factor) or not abs(factor * 1) <= torch.finfo(matrix.dtype).max:
        return NotImplemented
    term = matrix._term
    learned = term.tracked or (isinstance(factor, Tensor) and is_tracked(factor))
    return matrix._like((term.entries if learned else term).scaled(factor))


@rule(torch.div, Tensor.div, Tensor.__truediv__)
def _divide(matrix: Any, divisor: Any, /) -> Any:
    if not _is_real_number(divisor) or divisor == 0:
        return NotImplemented
    return _scale(matrix, 1 / (divisor.to(matrix.dtype) if isinstance(divisor, Tensor) else divisor))


@rule(torch.neg, Tensor.neg, Tensor.__neg__)
def _negate(matrix: SparseMatrix, /) -> Any:
    return _scale(matrix, -1)


@rule(torch.add, Tensor.add, Tensor.__add__, Tensor.__radd__)
def _add(left: Any, right: Any, /, *, alpha: float = 1) -> Any:
    if isinstance(right, int) and right == 0:  # Python's `sum` starts from 0.
        return clone(left)
    both = isinstance(left, SparseMatrix) and isinstance(right, SparseMatrix)
    if not both or left.shape != right.shape or left.dtype != right.dtype:
        return NotImplemented
    right = right if alpha == 1 else _scale(right, alpha)
    if right is NotImplemented:
        return NotImplemented
    return _combine(Sum(left._term, right._term), left, right, left.shape)


@rule(torch.sub, Tensor.sub, Tensor.__sub__)
def _subtract(left: Any, right: Any, /, *, alpha: float = 1) -> Any:
    return _add(left, right, alpha=-alpha)


@rule(torch.sum, Tensor.sum)
def _sum(matrix: SparseMatrix, /, dim: Any = None, keepdim: bool = False) -> Any:
    if dim is None and not keepdim:
        return _sum(matrix, 1).sum()
    if dim not in (0, 1, -1, -2):
        return NotImplemented
    term = matrix._term if dim % 2 else matrix._term.transposed()
    sums = term.times(torch.ones(matrix.shape[dim], 1, dtype=matrix.dtype, device=matrix.device))[:, 0]
    return sums.unsqueeze(dim) if keepdim else sums


@rule(F.dropout, torch.dropout)
def _dropout(matrix: SparseMatrix, /, p: float = 0.5, training: bool = True, inplace: bool = False) -> Any:
    if not training or p == 0:
        return matrix
    if inplace or transforming():
        return NotImplemented
    entries = matrix._term.entries
    mask = keep_mask(entries.values, p)
    kept = entries.values * mask if entries.tracked else mask.mul_(entries.values)
    return matrix._like(Entries(entries.pattern, kept))

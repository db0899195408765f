"""What a `SparseMatrix` cannot do as a dense tensor would, and what to do instead."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from gnn_kit.sparse.gradient_guard import refuse_gradient, refuse_outside_transform
from gnn_kit.sparse.matrix import RESTRICTIONS, SparseMatrix

_RESHAPING = "t_ transpose_ swapaxes_ swapdims_ squeeze_ unsqueeze_ as_strided_ resize_ resize_as_"


def _refuse_replacing(operation: str) -> NoReturn:
    raise RuntimeError(
        f"`{operation}` would replace the shape or memory of a SparseMatrix, so call `.to_dense()` first."
    )


def _reshaping(name: str) -> Callable[..., None]:
    def check(target: Any = None, *args: Any, **kwargs: Any) -> None:
        if isinstance(target, SparseMatrix):
            _refuse_replacing(name)

    return check


def _set_data(target: Tensor, data: Tensor) -> None:
    # `a.data -= step` ends by assigning the data that `a` already has.
    if isinstance(target, SparseMatrix) and not target.is_set_to(data):
        _refuse_replacing(".data = ...")


def _may_share_memory(target: Tensor, source: Tensor) -> Any:
    if isinstance(source, SparseMatrix):
        raise RuntimeError(
            "A SparseMatrix has no memory to be a tensor's `.data`, so use `matrix.to_dense()`."
        )
    return torch.ops.aten._has_compatible_shallow_copy_type.default.decompose(target, source)


def _read_grad(matrix: SparseMatrix) -> None:
    # torch 2.5 does not pass `backward(inputs=[matrix])` to the matrix. It leaves only this mark.
    with torch._C.DisableTorchFunctionSubclass():
        if matrix.retains_grad:
            refuse_gradient()


def _need_own_gradient(tensors: Any) -> None:
    """Sparse operations pass a gradient straight to the entries, so none arrives at the matrix itself."""
    for tensor in tree_leaves(tensors):
        if isinstance(tensor, SparseMatrix) and tensor.requires_grad and not tensor.edited:
            refuse_gradient()


def _grad(outputs: Any, inputs: Any, *args: Any, **kwargs: Any) -> None:
    if any(isinstance(output, SparseMatrix) and output._storage.temporary for output in tree_leaves(outputs)):
        refuse_outside_transform()
    _need_own_gradient(inputs)


RESTRICTIONS.update({getattr(Tensor, name): _reshaping(name) for name in _RESHAPING.split()})
RESTRICTIONS[torch.resize_as_] = _reshaping("resize_as_")
RESTRICTIONS[torch.as_strided_] = _reshaping("as_strided_")
for _overload in torch.ops.aten.set_.overloads():  # `set_` skips `__torch_function__`.
    RESTRICTIONS[getattr(torch.ops.aten.set_, _overload)] = _reshaping("set_")
RESTRICTIONS[Tensor.data.__set__] = _set_data  # type: ignore[attr-defined]
RESTRICTIONS[Tensor.grad.__get__] = _read_grad  # type: ignore[union-attr]
RESTRICTIONS[Tensor.retain_grad] = _need_own_gradient
RESTRICTIONS[Tensor.register_hook] = lambda tensor, hook: _need_own_gradient(tensor)
RESTRICTIONS[torch.autograd.grad] = _grad
for _backward in (torch.autograd.backward, Tensor.backward):
    RESTRICTIONS[_backward] = lambda *_, inputs=None, **__: _need_own_gradient(inputs)

# `dense.data = matrix` asks neither of the matrix's hooks, but it runs this operator first. Only tensors with
# a `__torch_dispatch__` have this dispatch key, so ordinary ones never come here.
_KERNELS = torch.library.Library("aten", "IMPL")
_KERNELS.impl("_has_compatible_shallow_copy_type", _may_share_memory, "PythonTLSSnapshot")

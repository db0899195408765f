"""Refuses a gradient that would be lost.

To autograd, a `SparseMatrix` is an empty tensor: its operations pass gradients straight to its values. A
custom `Function`, or `torch.as_tensor`, sends its gradient to the empty tensor instead.
"""

from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.autograd import Function, forward_ad

from gnn_kit.sparse.modes import in_forward_mode, transforming


def refuse_gradient() -> NoReturn:
    raise RuntimeError(
        "A SparseMatrix cannot receive this gradient itself, so take the gradient of its edge weights, "
        "or compute with `matrix.to_dense()` in its place."
    )


def refuse_outside_transform() -> NoReturn:
    raise RuntimeError(
        "A SparseMatrix cannot leave the `torch.func` transform that made it, so use `matrix.to_dense()`."
    )


def catch_stray_gradients(matrix: Tensor, values: Tensor) -> None:
    """Make a gradient that arrives at `matrix`, on its way to `values`, raise an error."""
    if values.requires_grad and not transforming():
        with torch.enable_grad(), torch._C.DisableTorchFunctionSubclass():
            _Trap.apply(forward_ad.unpack_dual(values).primal if in_forward_mode() else values, [matrix])


class _Trap(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, boxed: list[Tensor]) -> Tensor:
        return boxed[0]  # Given as a tensor argument, it would come back as a new view.

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> NoReturn:
        refuse_gradient()

"""Adam through torch's functional forms: the `torch.optim` classes take seconds to import a compiler."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.optim.adam import adam


class _State(NamedTuple):
    parameter: Tensor
    mean: Tensor
    square: Tensor
    steps: Tensor


class Adam:
    """Steps as `torch.optim.Adam` does. Only the `decayed` parameters (default: all) get `weight_decay`."""

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        weight_decay: float = 0.0,
        decayed: Iterable[Tensor] | None = None,
    ) -> None:
        everything = list(parameters)
        self.parameters = [parameter for parameter in everything if parameter.requires_grad]
        if not self.parameters:
            raise ValueError("The model has no parameters to train.")
        chosen = set(everything if decayed is None else [decayed] if isinstance(decayed, Tensor) else decayed)
        if not chosen <= set(everything):
            raise ValueError("`decayed` holds something that is not a parameter of this model.")
        self.lr = lr
        self._groups: dict[tuple[float, torch.device, torch.dtype], list[_State]] = {}
        for parameter in self.parameters:
            kind = weight_decay if parameter in chosen else 0.0, parameter.device, parameter.dtype
            mean, square = torch.zeros_like(parameter), torch.zeros_like(parameter)
            state = _State(parameter, mean, square, torch.zeros((), device=parameter.device))
            self._groups.setdefault(kind, []).append(state)

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        for (weight_decay, _, _), group in self._groups.items():
            used = [(grad, *state) for state in group if (grad := state.parameter.grad) is not None]
            if not used:
                continue
            grads, parameters, means, squares, steps = map(list, zip(*used, strict=True))
            # The fused kernel reads memory in order, whatever the strides. Calling it directly skips
            # checks that take longer than a small model's whole update.
            if all(tensor.is_contiguous() for tensor in parameters + grads):
                update: Callable[..., None] = torch._fused_adam_
                torch._foreach_add_(steps, steps[0].new_ones(()), alpha=1.0)
            else:
                update = adam
            update(
                parameters,
                grads,
                means,
                squares,
                [],
                steps,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.lr,
                weight_decay=weight_decay,
                eps=1e-8,
                maximize=False,
            )

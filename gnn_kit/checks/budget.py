"""Holds an answer to a case's limits on cost. They count work, and so mean the same on every machine."""

import contextlib
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from gnn_kit.checks.exercise import Case
from gnn_kit.checks.outcome import BadAnswerError

OVER_BUDGET = "the budget here is"


def budget_of(case: Case) -> contextlib.AbstractContextManager[object]:
    return _Budget(case) if case.max_elements or case.max_operations else contextlib.nullcontext()


class _Budget(TorchFunctionMode):
    def __init__(self, case: Case) -> None:
        super().__init__()
        self.case = case
        self.operations = 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor):
            self._count_operation()
        if type(result) is Tensor and result.layout == torch.strided:
            self._weigh(result)
        return result

    def _count_operation(self) -> None:
        self.operations += 1
        if self.case.max_operations and self.operations > self.case.max_operations:
            raise BadAnswerError(
                f"Your code takes too many tensor operations: {OVER_BUDGET} {self.case.max_operations:,}. "
                "Work on all the rows at once, and not in a Python loop over them."
            )

    def _weigh(self, tensor: Tensor) -> None:
        stored = min(tensor.numel(), tensor.untyped_storage().nbytes() // tensor.element_size())
        if self.case.max_elements and stored > self.case.max_elements:
            raise BadAnswerError(
                f"Your code makes a tensor of shape {list(tensor.shape)}, and {OVER_BUDGET} "
                f"{self.case.max_elements:,} numbers. Store values per node and per edge, not per pair of nodes."
            )

"""The loss and the scores of node regression, for targets of any size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from gnn_kit.metrics import regression_report
from gnn_kit.training.loop import History
from gnn_kit.validation import check_targets

# The targets that a new model reaches in a few hundred steps of Adam.
_LARGEST_SIZE = 3.0
_SMALLEST_SPREAD = 0.05


class Regression:
    """Mean squared error and R² of `model(*arguments)` against `y`, [nodes] or [nodes, targets].

    A new model gives numbers near 1, and never gets to a salary. For such targets the model gains the buffers
    `target_mean` and `target_std` of the training nodes, and from then on returns `output * std + mean`.
    The loss is then measured in units of `std`.
    """

    score_format = "R² {:.3f}"

    def __init__(self, model: nn.Module, arguments: Sequence[Any], y: Tensor, train_nodes: Tensor) -> None:
        self.model, self.arguments, self.y = model, arguments, y
        if not hasattr(model, "target_std"):
            self._match_scale(train_nodes)

    def loss(self, nodes: Tensor) -> Tensor:
        return self._squared_error(*self._pair(nodes))

    def validate(self, nodes: Tensor) -> tuple[Tensor, float]:
        pair = self._pair(nodes)
        return self._squared_error(*pair), regression_report(*pair).r2

    def tested(self, history: History, nodes: Tensor) -> History:
        report = regression_report(*self._pair(nodes))
        return replace(history, test_mae=report.mae, test_rmse=report.rmse, test_r2=report.r2)

    def _pair(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """The predictions and the targets of `nodes`, both [nodes, targets]."""
        predicted = self.model(*self.arguments)
        check_targets("model(*inputs)", predicted, self.y)
        return predicted[nodes].reshape(len(nodes), -1), self.y[nodes].reshape(len(nodes), -1)

    def _squared_error(self, predicted: Tensor, targets: Tensor) -> Tensor:
        errors = (predicted - targets.nan_to_num()) / getattr(self.model, "target_std", 1)
        return errors[~targets.isnan()].square().mean()

    def _match_scale(self, nodes: Tensor) -> None:
        self.model.eval()
        with torch.no_grad():
            predicted, targets = self._pair(nodes)
        mean = targets.nanmean(0).nan_to_num()
        std = (targets - mean).square().nanmean(0).sqrt()
        std = torch.where(std > 0, std, 1)
        size = mean.hypot(std)
        out_of_reach = (size > _LARGEST_SIZE) | (std < _SMALLEST_SPREAD)
        # A model that scales its own output, or that is trained already, is left alone.
        ratio = predicted.square().mean(0).sqrt() / size
        if (out_of_reach & ((ratio < 0.5) | (ratio > 2))).any():
            self.model.register_buffer("target_mean", mean.to(predicted.dtype))
            self.model.register_buffer("target_std", std.to(predicted.dtype))
            self.model.register_forward_hook(_in_target_units)


def _in_target_units(model: Any, inputs: object, output: Tensor) -> Tensor:
    return output * model.target_std + model.target_mean

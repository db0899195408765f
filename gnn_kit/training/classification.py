"""The loss and the scores of node classification."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from gnn_kit.metrics import accuracy
from gnn_kit.training.loop import History
from gnn_kit.validation import check_rows


class Classification:
    """Cross-entropy and accuracy of `model(*arguments)` [nodes, classes] against `y` [nodes]."""

    score_format = "{:.1%}"

    def __init__(self, model: nn.Module, arguments: Sequence[Any], y: Tensor) -> None:
        self.model, self.arguments, self.y = model, arguments, y
        self.classes = int(y.max()) + 1

    def loss(self, nodes: Tensor) -> Tensor:
        return F.cross_entropy(self._logits(nodes), self.y[nodes])

    def validate(self, nodes: Tensor) -> tuple[Tensor, float]:
        logits, labels = self._logits(nodes), self.y[nodes]
        return F.cross_entropy(logits, labels), accuracy(logits, labels)

    def tested(self, history: History, nodes: Tensor) -> History:
        return replace(history, test_accuracy=accuracy(self._logits(nodes), self.y[nodes]))

    def _logits(self, nodes: Tensor) -> Tensor:
        logits = self.model(*self.arguments)
        check_rows("model(*inputs)", logits, len(self.y), "node")
        if logits.ndim == 1 or logits.shape[1] < self.classes:
            width = logits[0].numel()
            advice = " For regression, `y` must hold floats: use `y.float()`." if width == 1 else ""
            raise ValueError(
                f"The model gives {width} scores per node, but there are {self.classes} classes.{advice}"
            )
        check_rows("model(*inputs)", logits, len(self.y), "node", ndim=2)
        return logits.index_select(0, nodes)

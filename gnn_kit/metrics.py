"""Scores of predictions, on the labelled rows of a mask."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from gnn_kit.conversion.arrays import Numbers, as_tensor
from gnn_kit.graph import Graph
from gnn_kit.guard import guarded
from gnn_kit.validation import check_classes, check_rows, check_targets


@dataclass(frozen=True, repr=False)
class ClassReport:
    """Each field maps the name of a class to its figure. A figure that would be 0 / 0 is NaN."""

    precision: dict[str, float]
    recall: dict[str, float]
    f1: dict[str, float]
    support: dict[str, int]

    def __repr__(self) -> str:
        width = max(map(len, ["class", *self.support]))
        rows = [
            f"{name:{width}}  {self.precision[name]:9.3f}  {self.recall[name]:6.3f}  {self.f1[name]:5.3f}  {count:7}"
            for name, count in self.support.items()
        ]
        return "\n".join([f"{'class':{width}}  precision  recall     F1  support", *rows])


@dataclass(frozen=True)
class RegressionReport:
    """With several targets, each figure is their mean. R² is NaN for fewer than two rows."""

    mae: float
    rmse: float
    r2: float


@guarded
def accuracy(logits: Tensor, y: Tensor, mask: Tensor | None = None) -> float:
    """The share of the labelled rows in `mask` [rows] where `logits` [rows, classes] peaks at `y` [rows]."""
    check_classes(y)
    check_rows("logits", logits, len(y), "label", ndim=2)
    check_rows("y", y, len(logits), "prediction", ndim=1)
    if mask is not None:
        logits, y = logits[mask], y[mask]
    labelled = int((y >= 0).sum())
    if not labelled:
        raise ValueError("Accuracy is undefined: the mask selects no labelled node.")
    return int((logits.argmax(1) == y).sum()) / labelled


@guarded
def class_report(
    predicted: Numbers,
    truth: Graph | Numbers,
    mask: Numbers | None = None,
    *,
    class_names: Sequence[str] | None = None,
) -> ClassReport:
    """Precision, recall and F1 of each class, from logits [rows, classes] or class numbers [rows].

    `truth` is a graph or its `y` [rows]. `mask` is boolean [rows], or lists row numbers.
    """
    from sklearn.metrics import precision_recall_fscore_support  # Slow to import.

    guess, y = _selected(predicted, truth, mask)
    check_classes(y)
    check_rows("y", y, len(guess), "prediction", ndim=1)
    if guess.ndim == 2 and guess.shape[1] > 1:
        count, guess = guess.shape[1], guess.argmax(1)
    elif guess.ndim == 1 and not guess.is_floating_point():
        count = 0
    else:
        raise ValueError(
            "`predicted` must be logits [rows, classes] or integer classes [rows]. For one score a row, pass `scores > 0`."
        )
    guess, y = guess[y >= 0].long(), y[y >= 0].long()
    if not len(y):
        raise ValueError("There is nothing to report: the mask selects no labelled row.")
    count = max(count, int(y.max()) + 1, int(guess.max()) + 1)
    if class_names is None and isinstance(truth, Graph):
        class_names = truth.class_names
    names = [*map(str, () if class_names is None else class_names)]
    names += map(str, range(len(names), count))
    *shares, support = precision_recall_fscore_support(
        y.numpy(), guess.numpy(), labels=range(len(names)), zero_division=math.nan
    )
    precision, recall, f1 = (dict(zip(names, share.tolist(), strict=True)) for share in shares)
    return ClassReport(precision, recall, f1, dict(zip(names, map(int, support), strict=True)))


@guarded
def regression_report(
    predicted: Numbers, truth: Graph | Numbers, mask: Numbers | None = None
) -> RegressionReport:
    """The errors of `predicted`, [rows] or [rows, targets], wherever `y` is not NaN. As `class_report` otherwise."""
    from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error  # Slow to import.

    guess, y = _selected(predicted, truth, mask)
    if y.is_floating_point() and y.isnan().all():
        raise ValueError("There is nothing to report: the mask selects no labelled row.")
    check_targets("predicted", guess, y)
    figures = []
    for guesses, targets in zip(*(each.reshape(len(y), -1).double().T for each in (guess, y)), strict=True):
        known = ~targets.isnan()
        pair = targets[known].numpy(), guesses[known].numpy()
        if not guesses[known].isfinite().all():
            return RegressionReport(math.nan, math.nan, math.nan)
        if known.any():
            r2 = r2_score(*pair) if known.sum() > 1 else math.nan
            figures.append([mean_absolute_error(*pair), root_mean_squared_error(*pair), r2])
    return RegressionReport(*torch.tensor(figures, dtype=torch.float64).mean(0).tolist())


def _selected(predicted: Numbers, truth: Graph | Numbers, mask: Numbers | None) -> tuple[Tensor, Tensor]:
    """The predictions and the labels in `mask`, on the CPU."""
    labels = truth.y if isinstance(truth, Graph) else truth
    if labels is None:
        raise ValueError("This graph has no labels: its `y` is None.")
    guess, y = as_tensor("predicted", predicted).detach().cpu(), as_tensor("y", labels).detach().cpu()
    check_rows("predicted", guess, len(y), "label")
    if mask is None:
        return guess, y
    rows = as_tensor("mask", mask).cpu()
    if rows.dtype == torch.bool:
        check_rows("mask", rows, len(y), "label", ndim=1)
    elif rows.is_floating_point() or len(rows.unique()) < len(rows):
        raise TypeError(
            "`mask` must be boolean, or list different row numbers. For 0 and 1, pass `mask == 1`."
        )
    return guess[rows], y[rows]

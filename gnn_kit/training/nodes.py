"""Trains a model on the labelled nodes of one graph."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from gnn_kit.graph import MASKS, Graph
from gnn_kit.guard import guarded
from gnn_kit.training.classification import Classification
from gnn_kit.training.loop import History, Select, fit
from gnn_kit.training.regression import Regression


@guarded
def train(
    model: nn.Module,
    inputs: Sequence[Any] | Tensor,
    graph: Graph,
    *,
    epochs: int = 200,
    lr: float = 0.01,
    weight_decay: float = 5e-4,
    decayed: Iterable[Tensor] | None = None,
    patience: int | None = None,
    select: Select = "loss",
    progress: bool = True,
) -> History:
    """Train `model(*inputs)` to predict `graph.y`. The options are `fit`'s.

    For classes, the model returns logits [nodes, classes]. For a float `y`, it returns [nodes] or
    [nodes, targets], and may gain a fixed output scale: see `Regression`.
    The test nodes are used once, after the weights have been chosen.
    """
    arguments = (inputs,) if isinstance(inputs, Tensor) else inputs
    if graph.x is None and (arguments is None or any(argument is None for argument in arguments)):
        raise ValueError(
            "An input is None: this graph has no features. For one-hot ones, pass `SparseMatrix.eye(graph.num_nodes)`."
        )
    train_nodes, val_nodes, test_nodes = _labelled_nodes(graph)
    assert graph.y is not None
    task = (
        Regression(model, arguments, graph.y, train_nodes)
        if graph.is_regression
        else Classification(model, arguments, graph.node_labels())
    )
    history = fit(
        model,
        lambda: task.loss(train_nodes),
        (lambda: task.validate(val_nodes)) if len(val_nodes) else None,
        epochs=epochs,
        lr=lr,
        weight_decay=weight_decay,
        decayed=decayed,
        patience=patience,
        select=select,
        progress=progress,
        score_format=task.score_format,
    )
    if not len(test_nodes):
        return history
    with torch.no_grad():
        return task.tested(history, test_nodes)


def _labelled_nodes(graph: Graph) -> list[Tensor]:
    """The labelled nodes of the training, validation and test masks."""
    labelled = graph.labelled_mask()
    if graph.train_mask is None:
        raise ValueError("This graph has no `train_mask`. `graph = graph.split()` makes the masks.")
    given = [getattr(graph, name) for name in MASKS]
    masks = torch.stack([torch.zeros_like(labelled) if mask is None else mask & labelled for mask in given])
    if not masks[0].any():
        raise ValueError("`train_mask` selects no labelled node.")
    if (shared := (masks.sum(0) > 1).nonzero()).numel():
        raise ValueError(f"Node {int(shared[0])} is in more than one mask, which would inflate the score.")
    return [mask.nonzero()[:, 0] for mask in masks]

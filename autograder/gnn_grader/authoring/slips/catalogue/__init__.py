"""Slips that can be made in any exercise, with their wording.

Where two kinds give the same results, the earlier one is named. No wording quotes the reference's code: only
the names of arguments and of a skeleton's parameters, which students can see.
"""

import torch
from torch import Tensor

from gnn_grader.authoring.slips.catalogue import (
    activations,
    arithmetic,
    axes,
    counting,
    graphs,
    masks,
    parameters,
)

CATALOGUE = tuple(
    kind
    for part in (graphs, activations, parameters, masks, axes, arithmetic, counting)
    for kind in part.KINDS
)


def last_written(values: Tensor, index: Tensor, size: int) -> Tensor:
    return values.new_zeros(size, *values.shape[1:]).index_put((index,), values)


def naive_softmax(scores: Tensor, axis: int) -> Tensor:
    return scores.exp() / scores.exp().sum(axis, keepdim=True)


# What the replacements may use, beside torch.
HELPERS = {"last_written": last_written, "naive_softmax": naive_softmax, "torch": torch}

"""Remembers what was derived from an index tensor, for as long as that tensor lives unchanged."""

import weakref
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from typing import Any, TypeVar

import torch
from torch import Tensor

from gnn_kit.sparse.modes import refuse_mapped, transforming
from gnn_kit.sparse.snapshots import unchanged

R = TypeVar("R")

# Slicing one long-lived tensor into ever new batches must not fill the memory.
_MOST_KEPT = 16
_LONG = 2**16


class Memo:
    """A copy of one state of one index tensor, and what was derived from it."""

    def __init__(self, index: Tensor) -> None:
        with torch.inference_mode(False) if torch.is_inference_mode_enabled() else nullcontext():
            self.index = _copy(index)
        self._results: dict[Hashable, Any] = {}

    def __contains__(self, purpose: Hashable) -> bool:
        return purpose in self._results

    def get(self, purpose: Hashable, build: Callable[[], R]) -> R:
        """Return `build()`, computed once for each `purpose`. The result must not refer to the tensor."""
        result: R | None = self._results.get(purpose)
        if result is None:
            if torch.is_inference_mode_enabled():
                with torch.inference_mode(False):  # What evaluation caches, training will use.
                    return self.get(purpose, build)
            result = build()
            _keep(self._results, purpose, result)
        return result

    def forget(self, purpose: Hashable) -> None:
        del self._results[purpose]


_memos: dict[int, dict[Hashable, Memo]] = {}


def memo_of(index: Tensor) -> Memo:
    """The same memo for as long as `index` [items] holds the same numbers. This reads all of them."""
    if transforming():
        refuse_mapped(index)
        return Memo(index)
    if index.is_inference():  # Its views do not know their base.
        return Memo(index)
    # `edge_index[1]` is a new object each time, but always the same view of the same base.
    owner = index if (base := index._base) is None else base
    views = _memos.get(id(owner))
    if views is None:
        views = _memos[id(owner)] = {}
        weakref.finalize(owner, _memos.pop, id(owner), None)
    view = (index.data_ptr(), index.shape, index.stride(), index.dtype)
    memo = views.get(view)
    if memo is None or not unchanged(index, memo.index):
        memo = Memo(index)
        _keep(views, view, memo)
    return memo


def _copy(index: Tensor) -> Tensor:
    """A long index is kept in 32 bits, so that the kernels can share the copy. A short one compares faster as it is."""
    if index.dtype == torch.int64 and index.numel() >= _LONG and not transforming():
        narrow = index.to(torch.int32, memory_format=torch.contiguous_format)
        if unchanged(index, narrow):
            return narrow
    return index.clone(memory_format=torch.contiguous_format)


def _keep(kept: dict[Hashable, R], key: Hashable, value: R) -> None:
    kept[key] = value
    if len(kept) > _MOST_KEPT:
        del kept[next(iter(kept))]

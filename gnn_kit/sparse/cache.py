"""Remembers what was derived from an index tensor, for as long as that tensor lives unchanged."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import torch
from torch import Tensor

from gnn_kit.sparse.modes import refuse_mapped, transforming
from gnn_kit.sparse.snapshots import unchanged

R = TypeVar("R")

# Slicing one long-lived tensor into ever new batches must not fill the memory.
_MOST_KEPT = 16


class Memo:
    """What was derived from one state of one index tensor."""

    def __init__(self) -> None:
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


_memos: dict[int, dict[Hashable, tuple[Tensor, Memo]]] = {}


def memo_of(index: Tensor) -> Memo:
    """The same memo for as long as `index` [items] holds the same numbers. This reads all of them."""
    if transforming():
        refuse_mapped(index)
        return Memo()
    if index.is_inference():  # Its views do not know their base.
        return Memo()
    # `edge_index[1]` is a new object each time, but always the same view of the same base.
    owner = index if (base := index._base) is None else base
    views = _memos.get(id(owner))
    if views is None:
        views = _memos[id(owner)] = {}
        weakref.finalize(owner, _memos.pop, id(owner), None)
    view = (index.data_ptr(), index.shape, index.stride(), index.dtype)
    kept = views.get(view)
    if kept is None or not unchanged(index, kept[0]):
        kept = index.clone(memory_format=torch.contiguous_format), Memo()
        _keep(views, view, kept)
    return kept[1]


def _keep(kept: dict[Hashable, R], key: Hashable, value: R) -> None:
    kept[key] = value
    if len(kept) > _MOST_KEPT:
        del kept[next(iter(kept))]

"""Keeps a student's in-place operation, such as `h += ...`, from spoiling what an explorer starts from."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

import torch

from gnn_kit.graph import Graph

# Copying a larger tensor for every update would make the explorer slow.
MAX_NUMBERS = 10**6


@contextmanager
def tensors_restored(view: Callable[..., Any]) -> Iterator[None]:
    """Puts back the notebook's tensors and graphs that `view` reads, itself or through its helpers."""
    namespace = getattr(view, "__globals__", {})
    values: list[Any] = [view]
    seen = set[str]()
    for value in values:
        if isinstance(value, Graph):
            values += vars(value).values()
        elif inspect.isfunction(value) and value.__globals__ is namespace:
            names = set(_names_in(value.__code__)) - seen
            seen |= names
            values += [namespace[name] for name in names if name in namespace]
    kept = [
        (value, value._version, value.detach().clone())
        for value in values
        if type(value) is torch.Tensor and _is_worth_copying(value)
    ]
    try:
        yield
    finally:
        for tensor, version, before in kept:
            if tensor._version != version:
                tensor.data = before


def _is_worth_copying(tensor: torch.Tensor) -> bool:
    return tensor.layout == torch.strided and not tensor.is_inference() and tensor.numel() <= MAX_NUMBERS


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)

"""Describes any value that a line of a student's code produced."""

import contextlib
import types
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnn_kit.checks import fingerprints
from gnn_kit.checks.listing import Value
from gnn_kit.checks.outcome import Array

TENSOR_KEYS = "with tensors as keys"
_MAX_SHOWN_ROWS, _MAX_SHOWN_COLUMNS, _MAX_COMPARED = 10, 8, 20_000


def numbers_in(value: Any) -> Array | None:
    """A tensor, a number or a regular list of either as an array. None for anything else, or a large one."""
    with contextlib.suppress(Exception):  # A student's object can refuse in any way.
        if isinstance(value, Tensor):
            is_plain = type(value) in (Tensor, torch.nn.Parameter) and value.layout == torch.strided
            if value.numel() > _MAX_COMPARED:
                return None
            array = (value if is_plain else value.to_dense()).numpy(force=True)
        elif isinstance(value, list | tuple) and 0 < len(value) <= 200:
            array = np.array([numbers_in(item) for item in value])
        elif isinstance(value, int | float | np.ndarray | np.generic):
            array = np.asarray(value)
        else:
            return None
        return array if array.dtype.kind in "biuf" and array.size <= _MAX_COMPARED else None
    return None


def is_data(value: Any) -> bool:
    return not isinstance(value, types.ModuleType | type | types.FunctionType | types.BuiltinFunctionType)


def describe_value(name: str, value: Any) -> Value:
    array = numbers_in(value)
    if array is None:
        plain = value is None or isinstance(value, str | torch.nn.Linear)
        return Value(name, _form(value), f"{value!r:.80}" if plain else "")
    return Value(name, _form(value), _as_text(array), fingerprints.of_step(array))


def _form(value: Any) -> str:
    kind = type(value).__name__
    if isinstance(value, Tensor | np.ndarray):
        return str(list(value.shape) or "one number")
    if isinstance(value, dict | set) and any(isinstance(key, Tensor) for key in value):
        return f"{kind} {TENSOR_KEYS}"
    return f"{kind} of {len(value)}" if isinstance(value, list | tuple | dict | set) else kind


def _as_text(array: Array) -> str:
    """NumPy's own printing takes ten times as long."""
    if not 0 < array.size <= _MAX_SHOWN_ROWS * _MAX_SHOWN_COLUMNS:
        return ""
    array = array.squeeze()
    rows = array.reshape(-1, array.shape[-1] if array.ndim else 1)
    if len(rows) > _MAX_SHOWN_ROWS or rows.shape[1] > _MAX_SHOWN_COLUMNS * (1 + (len(rows) == 1)):
        return ""
    cells = [[f"{x + 0.0:.4g}" if abs(x) >= 1e4 else _short(x) for x in row] for row in rows.tolist()]
    width = max(len(cell) for row in cells for cell in row)
    return "\n".join(" ".join(cell.rjust(width) for cell in row) for row in cells)


def _short(number: float) -> str:
    return f"{round(number, 3) + 0.0:g}" if isinstance(number, float) else str(number)

"""Stands one number in for any arrays, so that thousands of wrong results fit in a lesson's checks."""

import functools
import math
import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from gnn_kit.checks.compare import is_gradient, values_of
from gnn_kit.checks.outcome import Array, Outcome

# Well above the rounding of float32, and far below what separates two different results.
_WIDTH = 4e-5
_ERRORS_FROM = 1000
CONVINCING = 32


def fingerprint(arrays: Mapping[str, Array]) -> float:
    """A fixed weighted sum of the entries, shifted by the names and shapes. Rounding barely moves it."""
    names = sorted(arrays)
    flat = np.concatenate([np.zeros(0), *(arrays[name].ravel() for name in names)])
    # With arcsinh, a huge entry counts by its relative error and hides no other.
    entries = np.arcsinh(flat)
    if not np.isfinite(entries).all():
        entries = np.nan_to_num(entries, nan=7.3, posinf=11.9, neginf=-13.7)
    form = zlib.crc32(repr([(name, arrays[name].shape) for name in names]).encode())
    return float(entries @ _weights(len(entries))) + form % 4096 / 1024


def of_values(outcome: Outcome) -> float:
    """Of what it returned, or else of the kind of its error."""
    if outcome.state != "ran":
        return _ERRORS_FROM + zlib.crc32(outcome.error_kind.encode()) % 1000
    return fingerprint(values_of(outcome).arrays)


def of_effects(outcome: Outcome) -> float:
    """Of its gradients, and of which arguments it changed."""
    gradients = {name: array for name, array in outcome.arrays.items() if is_gradient(name)}
    return fingerprint(gradients | {name: np.ones(1) for name in outcome.changed})


def of_step(value: Array) -> float:
    """A column and a vector of the same numbers are the same step."""
    return fingerprint({"": value.squeeze()})


def is_error(fingerprints: Array) -> Array:
    return fingerprints >= _ERRORS_FROM


def alike(one: ArrayLike, other: ArrayLike, slack: float = 1) -> Array:
    return np.asarray(np.abs(np.subtract(one, other)) <= slack * _WIDTH)


def evidence(outcome: Outcome) -> int:
    """How unlikely two mistakes are to return this by chance. Outcomes that add up to `CONVINCING` rule that out."""
    total = 0
    for array in values_of(outcome).arrays.values():
        entries = array[np.isfinite(array)] * 120.0  # Simple fractions count as whole numbers.
        has_fractions = (np.abs(entries - entries.round()) > 1e-3).any()
        total += entries.size * (CONVINCING // 4 if has_fractions else bool(entries.size and np.ptp(entries)))
    return min(total, CONVINCING // 2)


@functools.lru_cache(maxsize=512)
def _weights(length: int) -> Array:
    # NumPy has frozen RandomState's stream, so stored fingerprints hold under every later version.
    return np.resize(_some_weights(), length) / math.sqrt(length or 1)


@functools.cache
def _some_weights() -> Array:
    stream = np.random.RandomState(0)
    return stream.uniform(0.3, 1.7, 4099) * stream.choice([-1, 1], 4099)

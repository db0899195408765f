"""Whether two outcomes agree. This sees arrays alone, and never the code that made them."""

from dataclasses import replace

import numpy as np

from gnn_kit.checks.exercise import Case, Exercise
from gnn_kit.checks.outcome import GRADIENT_PREFIX, Array, Outcome


def measured(exercise: Exercise, case: Case, outcome: Outcome) -> Outcome:
    """The outcome in the form that is compared."""
    if exercise.measure is None or outcome.state != "ran":
        return outcome
    try:
        with np.errstate(all="ignore"):
            arrays = exercise.measure(case, outcome.arrays)
    except Exception:
        # A measure is written for results of the stated form, and a student can return anything.
        shapes = ", ".join(f"{name} {list(array.shape)}" for name, array in outcome.arrays.items())
        error = f"The result does not have the shape, type or range that the exercise states: {shapes:.200}."
        return Outcome(state="error", error=error, changed=outcome.changed)
    return replace(outcome, arrays={name: np.asarray(value) for name, value in arrays.items()})


def wrong_entries(expected: Array, actual: Array, tolerance: float) -> Array:
    """A mask of the entries that differ, for arrays of one shape."""
    want, got = expected.astype(np.float64), actual.astype(np.float64)
    size = np.abs(want, where=np.isfinite(want), out=np.zeros_like(want))
    # Rounding in a sum grows with its largest term, even where the terms cancel.
    allowed = tolerance / 10 + tolerance * size + tolerance / 1000 * size.max(initial=0)
    if expected.dtype.kind != "f":
        # A whole number may be worked out in floats, and must still be far nearer than the next one.
        allowed = np.minimum(allowed, 0.1)
    with np.errstate(invalid="ignore", over="ignore"):
        close = np.abs(got - want) <= allowed
    return np.asarray(~(close | (got == want) | (np.isnan(got) & np.isnan(want))))


def first_difference(expected: Outcome, actual: Outcome, tolerance: float) -> str | None:
    """The name of the first array that differs, values before gradients, for two outcomes that ran."""
    for name in sorted(expected.arrays, key=is_gradient):
        want, got = expected.arrays[name], actual.arrays.get(name)
        if got is None or got.shape != want.shape:
            return name
        if got.dtype == want.dtype and got.tobytes() == want.tobytes():
            continue
        if wrong_entries(want, got, tolerance).any():
            return name
    return None


def values_of(outcome: Outcome) -> Outcome:
    """The outcome without its gradients."""
    return replace(
        outcome, arrays={name: array for name, array in outcome.arrays.items() if not is_gradient(name)}
    )


def is_gradient(name: str) -> bool:
    return name.startswith(GRADIENT_PREFIX)


def same(expected: Outcome, actual: Outcome, tolerance: float) -> bool:
    return (
        expected.state == actual.state == "ran"
        and expected.changed == actual.changed
        and first_difference(expected, actual, tolerance) is None
    )


def same_values(expected: Outcome, actual: Outcome, tolerance: float) -> bool:
    return (
        expected.state == actual.state == "ran"
        and first_difference(values_of(expected), actual, tolerance) is None
    )

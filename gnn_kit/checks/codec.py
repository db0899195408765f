"""Cases, outcomes and verdicts as JSON with raw arrays inside. Reading runs no code, whoever wrote it."""

import base64
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gnn_kit.checks.exercise import Case
from gnn_kit.checks.listing import Line, Listing, Value
from gnn_kit.checks.outcome import Outcome
from gnn_kit.checks.verdict import Evidence, Verdict
from gnn_kit.text import printable

MAX_ERROR_LENGTH = 2000
_MALFORMED = (TypeError, KeyError, AttributeError, OverflowError, RecursionError)
_DTYPES = frozenset({"|b1", "|i1", "|u1", *(f"<{kind}{size}" for kind in "iuf" for size in (2, 4, 8))})


def dumps(value: object) -> bytes:
    """JSON for any nesting of dataclasses, arrays, tensors and plain values."""
    return json.dumps(value, default=_encode, separators=(",", ":")).encode()


def loads(data: bytes, *, tensors: bool = True) -> Any:
    """The reverse of `dumps`, with dicts for dataclasses. `tensors=False` leaves tensors as NumPy arrays."""
    return json.loads(data, object_hook=lambda item: _decode(item, tensors))


def _encode(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        return vars(value)
    if isinstance(value, np.generic):
        return value.item()
    kind = "$array" if isinstance(value, np.ndarray) else "$tensor"
    array = np.asarray(value)
    if array.dtype.str not in _DTYPES:
        raise TypeError(
            f"A {type(value).__name__} cannot be stored: use tensors, numbers, strings and lists."
        )
    return {kind: base64.b64encode(array.tobytes()).decode(), "dtype": array.dtype.str, "shape": array.shape}


def _decode(item: dict[str, Any], tensors: bool) -> Any:
    encoded = item.get("$array", item.get("$tensor"))
    if encoded is None:
        return item
    if item["dtype"] not in _DTYPES:
        raise ValueError("An array has a type that is not a plain number.")
    array = np.frombuffer(base64.b64decode(encoded), item["dtype"]).reshape(item["shape"]).copy()
    if tensors and "$tensor" in item:
        import torch  # here, so that reports read verdicts without it

        return torch.from_numpy(array)
    return array


def case_from(item: dict[str, Any]) -> Case:
    return replace(Case(**item), sparse=tuple(item["sparse"]))


def outcome_from(item: dict[str, Any]) -> Outcome:
    arrays, state, error, changed = item["arrays"], item["state"], item["error"], tuple(item["changed"])
    if not (
        state in ("ran", "not_attempted", "error")
        and all(isinstance(text, str) for text in (error, *changed))
        and all(isinstance(array, np.ndarray) and array.ndim <= 8 for array in arrays.values())
    ):
        raise ValueError("An outcome has a field of the wrong type.")
    return Outcome(arrays, state, _legible(error), tuple(map(_legible, changed)))


def _legible(text: str) -> str:
    return printable(text[:MAX_ERROR_LENGTH], keep="\n")


def dump_cases(cases: Sequence[Case]) -> bytes:
    return dumps(list(cases))


def load_cases(data: bytes) -> list[Case]:
    return [case_from(item) for item in loads(data)]


def dump_outcomes(outcomes: Sequence[Outcome]) -> bytes:
    return dumps(list(outcomes))


def load_outcomes(data: bytes) -> list[Outcome]:
    """Read what a student's process sent. Anything malformed is a ValueError."""
    try:
        return [outcome_from(item) for item in loads(data, tensors=False)]
    except _MALFORMED as error:
        raise ValueError(f"Malformed outcomes: {type(error).__name__}") from error


def dump_verdict(verdict: Verdict) -> bytes:
    return dumps(verdict)


def load_verdict(data: bytes) -> Verdict:
    item = loads(data)
    # Release 0.1.0 stored one name.
    mistakes = tuple(item.get("mistakes") or filter(None, [item.pop("mistake", None)]))
    if evidence := item["evidence"]:
        evidence = Evidence(
            **evidence | {"listing": evidence.get("listing") and _listing_from(evidence["listing"])}
        )
    return Verdict(
        **item | {"mistakes": mistakes, "evidence": evidence, "typeset": tuple(item.get("typeset", ()))}
    )


def load_listing(data: bytes) -> Listing:
    """Read what a student's process sent. Anything malformed is a ValueError."""
    try:
        return _listing_from(json.loads(data))
    except _MALFORMED as error:
        raise ValueError(f"Malformed listing: {type(error).__name__}") from error


def _listing_from(item: dict[str, Any]) -> Listing:
    def values(items: list[dict[str, Any]]) -> tuple[Value, ...]:
        return tuple(
            Value(
                _legible(each["name"]),
                _legible(each["form"]),
                _legible(each["text"]),
                None if each["fingerprint"] is None else float(each["fingerprint"]),
                each["ticked"] is True,
            )
            for each in items
        )

    lines = tuple(
        Line(
            int(line["number"]),
            _legible(line["text"].expandtabs(4)),
            int(line["runs"]),
            tuple(map(values, line["passes"])),
            int(line["first_pass"]),
            line["stopped"] is True,
        )
        for line in item["lines"]
    )
    unread = tuple(map(_legible, item["unread"]))
    return Listing(lines, values(item["operands"]), unread, item["makes_layers"] is True)

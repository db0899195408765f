"""Decides whether labels are classes or regression targets, and reads them as such."""

import re
import unicodedata
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, get_args

import torch

from gnn_kit.conversion.arrays import Fields
from gnn_kit.conversion.columns import Columns, Owner, is_missing, side_by_side

Task = Literal["classification", "regression"]

# Leading zeros mark a code, such as "007", which stays text.
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d+)?")
_FORMATTED_AMOUNT = re.compile(r"-?([$€£¥] ?[\d,.]+|[\d,.]+ ?[$€£¥%]|\d[\d.]*,[\d,.]+)")
_FEW_CLASSES = 10
_MANY_CLASSES = 50
_WIDE_RANGE = 1000
_CHOICE = 'Pass `task="regression"` to predict a number, or `task="classification"` if these are classes.'


def read_labels(columns: Columns, task: Task | None, owner: Owner) -> Fields:
    """`y`, and `class_names` if it holds classes. Several columns are several regression targets."""
    if task not in (None, *get_args(Task)):
        raise ValueError(f'`task` is "classification" or "regression", not {task!r}.')
    if not columns:
        if task is not None:
            raise ValueError("`task` says how to read `label`, and no `label` was given.")
        return {}
    if task != "regression":
        name, values = next(iter(columns.items()))
        labels = [_plain(value) for value in values]
        if len(columns) > 1 or any(isinstance(label, list) for label in labels):
            if task == "classification":
                raise ValueError("A node has one class, but `label` gives it several values.")
        elif task == "classification" or not _is_target(name, labels):
            # As classes, the texts "3.1" and "3.10" differ.
            return _classes(
                [
                    value.strip()
                    if isinstance(value, str) and isinstance(label, float) and label % 1
                    else label
                    for value, label in zip(values, labels, strict=True)
                ]
            )
    return {"y": side_by_side("Target", columns, owner, gaps=True).squeeze(1)}


def _plain(label: Any) -> Any:
    """A Python value: None if missing, and a number if it is text that spells one."""
    if hasattr(label, "tolist"):
        label = label.tolist()
    if isinstance(label, list) and len(label) == 1:
        label = label[0]
    if isinstance(label, Decimal):  # As databases give amounts of money.
        label = float(label)
    if is_missing(label):
        return None
    if not isinstance(label, str):
        return label
    text = unicodedata.normalize("NFC", label.strip())
    match = _NUMBER.fullmatch(text)
    if match is None:
        return text
    return float(text) if match[2] or match[3] else int(text)


def _is_target(name: str, labels: list[Any]) -> bool:
    """Whether `labels` are amounts. Where they make sense neither as amounts nor as classes, an error says so."""
    known = [label for label in labels if label is not None]
    distinct = set(known)
    amounts: set[Any] = {label for label in distinct if isinstance(label, Real)}
    words = sorted(distinct - amounts, key=str)
    fractional = any(amount % 1 for amount in amounts)
    measured = amounts - {-1}
    wide = bool(measured) and max(measured) - min(measured) >= _WIDE_RANGE
    mostly_distinct = len(distinct) > len(known) / 2
    formatted = any(_FORMATTED_AMOUNT.fullmatch(str(word)) for word in words)
    senseless = (mostly_distinct and (wide or formatted or len(distinct) >= _FEW_CLASSES)) or (
        wide and len(distinct) > _MANY_CLASSES
    )
    if not (fractional or senseless):
        return False
    found = f"The label {name!r} has {len(distinct)} different values for {len(known)} nodes"
    if words:
        raise ValueError(
            f"{found}, and {words[0]!r} is not a number. For regression, write each value as a plain number "
            'or leave it empty. If these are classes, pass `task="classification"`.'
        )
    if not (fractional or any(isinstance(label, float) for label in known)):
        raise ValueError(f"{found}, too many for classes. {_CHOICE}")
    return True


def _classes(labels: list[Any]) -> Fields:
    """Class numbers [nodes] in the labels' sorted order, -1 where there is none, and the classes' names."""
    labels = [int(label) if isinstance(label, float) and label.is_integer() else label for label in labels]
    known = set(labels) - {None}
    if known != {-1, 1}:  # There, -1 is a class; everywhere else it means "unlabelled".
        known.discard(-1)
    classes = sorted(known) if all(isinstance(label, Real) for label in known) else sorted(known, key=str)
    number = {label: position for position, label in enumerate(classes)}
    y = torch.tensor([number.get(label, -1) for label in labels], dtype=torch.long)
    return {"y": y, "class_names": tuple(map(str, classes))}

"""The result of a check, as a value."""

from dataclasses import dataclass, field
from typing import Literal

from gnn_kit.checks.outcome import Array

Status = Literal["passed", "partial", "failed", "not_attempted", "recorded"]

SYMBOLS: dict[Status, str] = {
    "passed": "✓",
    "partial": "◐",
    "failed": "✗",
    "not_attempted": "○",
    "recorded": "●",
}

# What any exercise can recognize, as phrases that complete "41 students were ...".
GENERAL_MISTAKES = {
    "wrong_shape": "returning the wrong shape",
    "nan": "returning NaN or infinity",
    "changed_argument": "changing an argument in place",
    "cut_gradient": "cutting the gradient",
}


@dataclass(frozen=True)
class Evidence:
    """The smallest case that shows a failure.

    Attributes:
        case: Its position among the rubric's cases.
        graph: The [nodes, nodes] adjacency, if the case has one.
        inputs: The arguments, as text.
        name: Which output differs, as in "result" or "gradient of x".
        wrong: Where `actual` differs from `expected`, if their shapes agree.
    """

    case: int
    graph: Array | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    name: str = ""
    expected: Array | None = None
    actual: Array | None = None
    wrong: Array | None = None


@dataclass(frozen=True)
class Verdict:
    """What a check found.

    Attributes:
        exercise: The exercise's id.
        fraction: The share of the points earned, from 0 to 1.
        message: Plain text. Its first line completes "gcn_norm: ...".
        mistake: The name of what was recognized.
        choice: The letter given in a poll.
    """

    exercise: str
    status: Status
    fraction: float
    message: str
    mistake: str | None = None
    choice: str | None = None
    evidence: Evidence | None = None

    def __str__(self) -> str:
        return f"{SYMBOLS[self.status]} {self.exercise}: " + self.message.replace("\n", "\n  ")

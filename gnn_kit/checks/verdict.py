"""The result of a check, as a value."""

from dataclasses import dataclass, field
from typing import Literal

from gnn_kit.checks.listing import Listing
from gnn_kit.checks.outcome import Array

Status = Literal["passed", "partial", "failed", "not_attempted", "recorded"]

EDGE_CASE_CREDIT = 0.5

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
    "broken_rule": "breaking a rule that the task states",
    "changed_argument": "changing an argument in place",
    "cut_gradient": "cutting the gradient",
    "own_parameters": "making parameters of their own, beside the skeleton's",
    "layer_made_in_forward": "making a new layer on every call",
    "unused_input": "leaving an argument or a parameter unused",
    "activation_on_result": "applying an activation to the result",
}


@dataclass(frozen=True)
class Cause:
    """A mistake that needs no key, and what the student reads about it."""

    name: str
    text: str


@dataclass(frozen=True)
class Evidence:
    """The smallest case that shows a failure.

    Attributes:
        case: Its position among the rubric's cases.
        graph: The [nodes, nodes] adjacency, if the case has one.
        inputs: The arguments, as text.
        name: Which output differs, as in "result" or "gradient of x".
        wrong: Where `actual` differs from `expected`, if their shapes agree.
        listing: The student's code as it ran on this case.
    """

    case: int
    graph: Array | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    name: str = ""
    expected: Array | None = None
    actual: Array | None = None
    wrong: Array | None = None
    listing: Listing | None = None


@dataclass(frozen=True)
class Verdict:
    """What a check found.

    Attributes:
        exercise: The exercise's id.
        fraction: The share of the points earned, from 0 to 1.
        message: Plain text. Its first line completes "gcn_norm: ...".
        mistakes: The names of what was recognized.
        choice: The letter given in a poll.
        typeset: The lines of the message whose dollar signs are an author's formulas, and not a student's text.
    """

    exercise: str
    status: Status
    fraction: float
    message: str
    mistakes: tuple[str, ...] = ()
    choice: str | None = None
    evidence: Evidence | None = None
    typeset: tuple[str, ...] = ()

    @property
    def mistake(self) -> str | None:
        return next(iter(self.mistakes), None)

    def __str__(self) -> str:
        return f"{SYMBOLS[self.status]} {self.exercise}: " + self.message.replace("\n", "\n  ")

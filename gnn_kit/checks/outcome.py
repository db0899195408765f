"""What an answer did on one case: all that leaves the process that ran it."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]

GRADIENT_PREFIX = "gradient of "


class BadAnswerError(Exception):
    """Raised by a probe when an answer has the wrong form. The student reads the message as it stands."""


@dataclass(frozen=True)
class NoGradient:
    """What a probe returns for a gradient where the backward pass fails, so that the values are still judged."""

    error: str


@dataclass(frozen=True)
class Outcome:
    """Named arrays if the answer ran, and the reason why it, or its backward pass, did not."""

    arrays: Arrays = field(default_factory=dict)
    state: Literal["ran", "not_attempted", "error"] = "ran"
    error: str = ""
    changed: tuple[str, ...] = ()  # the arguments that the answer modified

    @property
    def error_kind(self) -> str:
        """The start of the error, as in "IndexError". It quotes no code."""
        return re.split(r"[:\n\[]", self.error)[0]

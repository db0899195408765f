"""A student's own code as it ran on one case: each line, and what it produced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gnn_kit.checks import fingerprints
from gnn_kit.checks.outcome import Array


@dataclass(frozen=True)
class Value:
    """`form` is a shape such as "[3, 2]", or a type. `text` has the numbers, if there are few."""

    name: str
    form: str
    text: str = ""
    fingerprint: float | None = None
    ticked: bool = False


@dataclass(frozen=True)
class Line:
    """A statement, or the first line of a block.

    Attributes:
        runs: How often it ran, as far as that was followed.
        passes: What it produced, the first few times.
        first_pass: The number of the first of those, from 1.
        stopped: Whether the error came from it.
    """

    number: int
    text: str
    runs: int = 0
    passes: tuple[tuple[Value, ...], ...] = ()
    first_pass: int = 1
    stopped: bool = False


@dataclass(frozen=True)
class Listing:
    """
    Attributes:
        operands: Those of the operation that raised an error.
        unread: The case's inputs that the answer takes and never reads.
        makes_layers: Whether a call made parameters or a dropout layer anew.
    """

    lines: tuple[Line, ...] = ()
    operands: tuple[Value, ...] = ()
    unread: tuple[str, ...] = ()
    makes_layers: bool = False

    @property
    def code(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def ticked(self, steps: Array) -> "Listing":
        """With a tick on each value that is one of the reference's `steps`, and one pass of each line."""
        return replace(self, lines=tuple(_with_one_pass(line, steps) for line in self.lines))


def _with_one_pass(line: Line, steps: Array) -> Line:
    """The first pass that goes wrong, or else the last."""
    passes = [tuple(_ticked(value, steps) for value in values) for values in line.passes]
    index = next((index for index, values in enumerate(passes) if not _all_ticked(values)), len(passes) - 1)
    return replace(line, passes=(passes[index],), first_pass=index + 1) if passes else line


def _all_ticked(values: Sequence[Value]) -> bool:
    return all(value.ticked for value in values)


def _ticked(value: Value, steps: Array) -> Value:
    is_step = value.fingerprint is not None and bool(fingerprints.alike(steps, value.fingerprint).any())
    return replace(value, fingerprint=None, ticked=is_step)

"""What goes into a run and what comes out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from gnn_kit.cells import Cell
    from gnn_kit.checks import Outcome, Verdict

Reason = Literal["blank", "syntax", "error", "time", "memory", "output", "crash"]
# These magics run the code that they are given in the notebook's own namespace.
WRAPPING_MAGICS = ("time", "capture", "prun")


@dataclass(frozen=True)
class Program:
    """The lesson's set-up cells, and then a notebook's code cells in the student's order.

    `modules` holds the name and the text of each `.py` file that was handed in beside the notebook.
    """

    cells: tuple[Cell, ...]
    modules: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Limits:
    """What one exercise of one submission may use."""

    cpu_seconds: float = 5.0
    memory_mb: int = 2048
    threads: int = 64
    output_mb: int = 16

    @property
    def waiting_seconds(self) -> float:
        """How long an answer may sleep or block. Waiting for a busy processor does not count."""
        return 2 * self.cpu_seconds

    def fault(self, exceeded: Literal["cpu", "waiting", "memory", "threads", "files"]) -> Fault:
        return {
            "cpu": Fault("time", f"It did not finish in {self.cpu_seconds:g} s of processor time."),
            "waiting": Fault("time", f"It waited for more than {self.waiting_seconds:g} s."),
            "memory": Fault("memory", f"It needed more than {self.memory_mb} MB of memory."),
            "threads": Fault("memory", f"It started more than {self.threads} threads."),
            "files": Fault("output", f"It wrote more than {self.output_mb} MB of files."),
        }[exceeded]


@dataclass(frozen=True)
class Fault:
    """Why an answer gave no outcomes, through the student's own doing. `message` may quote the student."""

    reason: Reason
    message: str


@dataclass(frozen=True)
class Trial:
    """One reading of an answer, run and judged.

    Attributes:
        result: One outcome for each case, or why there is none.
        cells: The indices in the program of the cells whose code it ran.
        as_checked: Whether this is the answer as its check cell meets it under Run All.
        note: What was done to find it, if anything.
    """

    result: list[Outcome] | Fault
    verdict: Verdict
    cells: tuple[int, ...] = ()
    as_checked: bool = False
    note: str = ""


class LaunchError(Exception):
    """A process for student code could not be started, or was lost for reasons that are not the student's."""

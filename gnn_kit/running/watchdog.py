"""Holds a child to its limits from the outside, where its code cannot object."""

import contextlib
import sys
import threading
from types import TracebackType
from typing import Self

import psutil

from gnn_kit.running.model import Fault, Limits
from gnn_kit.running.scratch import bytes_in
from gnn_kit.running.workers import Running

_TICK_SECONDS = 0.05
_IMPORT_SECONDS = 15.0
# How much of a tick counts as waiting. A slow disk is mostly the machine's doing, but must not stall a class.
_WAITING_SHARE = {psutil.STATUS_RUNNING: 0.0, psutil.STATUS_DISK_SLEEP: 0.1}


class Watchdog:
    """Kills the child when it passes a limit, or when `cancelled` is set. `fault` then names the limit."""

    def __init__(self, running: Running, limits: Limits, cancelled: threading.Event) -> None:
        self.running = running
        self.limits = limits
        self.cancelled = cancelled
        self.fault: Fault | None = None
        self._step = 0
        self._step_with_import = -1
        self._step_killed: int | None = None
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._finished.set()
        self._thread.join()

    def restart_clock(self) -> None:
        """The limits apply from the first call on."""
        self._step += 1

    def allow_import(self) -> None:
        """Add the time that a large library takes to load, once per exercise."""
        self._step_with_import = self._step

    @property
    def killed_late(self) -> bool:
        """Whether the child had already moved on from the exercise that passed the limit."""
        return self._step_killed not in (None, self._step)

    def wait_for_exit(self) -> None:
        """For a child that has closed its pipe: it is ending, or else it will meet a limit."""
        with contextlib.suppress(psutil.Error):
            while self._thread.is_alive() and self.running.process.status() != psutil.STATUS_ZOMBIE:
                self._thread.join(0.002)

    def _watch(self) -> None:
        step, started, used, waited, resident = 0, 0.0, 0.0, 0.0, 0
        with contextlib.suppress(psutil.Error):
            while not self._finished.wait(_TICK_SECONDS):
                process = self.running.process
                before, used = used, sum(process.cpu_times()[:2])
                if step != self._step:
                    step, started, waited = self._step, used, 0.0
                    resident = resident or process.memory_info().rss
                # Only Linux tells a sleeping process from one that is queueing for a processor. Counting
                # ticks, and not reading a clock, leaves out any time for which the grader was suspended.
                share = _WAITING_SHARE.get(process.status(), 1) if sys.platform == "linux" else used == before
                waited += share * _TICK_SECONDS
                if step:
                    self.fault = self._passed_limit(used - started, waited, resident)
                if self.fault or self.cancelled.is_set():
                    self._step_killed = step
                    process.kill()
                    return

    def _passed_limit(self, used: float, waited: float, resident: int) -> Fault | None:
        limits, process = self.limits, self.running.process
        if used > limits.cpu_seconds + _IMPORT_SECONDS * (self._step_with_import == self._step):
            return limits.fault("cpu")
        if waited > limits.waiting_seconds:
            return limits.fault("waiting")
        if process.num_threads() > limits.threads + 1:
            return limits.fault("threads")
        if (
            not self.running.is_memory_bounded
            and process.memory_info().rss - resident > limits.memory_mb * 2**20
        ):
            return limits.fault("memory")
        with contextlib.suppress(OSError):
            if bytes_in(self.running.scratch) > limits.output_mb * 2**20:
                return limits.fault("files")
        return None

"""The trusted end of a process that runs student code, and the kind of worker that every system can have."""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

import psutil

from gnn_kit.running.messages import Job, Preparation, send_order
from gnn_kit.running.model import LaunchError
from gnn_kit.running.scratch import environment


@dataclass
class Running:
    """A child at work. `status` is its exit code, or minus a signal's number, once it has been stopped."""

    process: psutil.Process
    orders: IO[bytes]
    reports: IO[bytes]
    scratch: Path
    is_confined: bool = False
    is_memory_bounded: bool = False  # exactly, by the kernel
    status: int = 0

    def follow(self, pid: int) -> None:
        """On Windows, a virtual environment's python.exe only starts the process that does the work."""
        if pid != self.process.pid:
            self.process = next(child for child in self.process.children(recursive=True) if child.pid == pid)


class Worker(Protocol):
    """Runs one child at a time. Trouble of its own is a LaunchError."""

    def prepare(self, preparation: Preparation) -> None: ...

    def start(self, job: Job) -> contextlib.AbstractContextManager[Running]: ...


class SpawningWorker:
    """Starts a new Python for each job, unconfined."""

    def prepare(self, preparation: Preparation) -> None:
        self.preparation = preparation

    @contextlib.contextmanager
    def start(self, job: Job) -> Iterator[Running]:
        with (
            tempfile.TemporaryFile() as log,
            blaming_launch(log),
            tempfile.TemporaryDirectory(prefix="gnn-kit-", ignore_cleanup_errors=True) as scratch,
            start_python("gnn_kit.running.spawned", Path(scratch), log, stdout=subprocess.PIPE) as child,
        ):
            assert child.stdin and child.stdout
            running = Running(psutil.Process(child.pid), child.stdin, child.stdout, Path(scratch))
            try:
                for order in (self.preparation, job):
                    send_order(child.stdin, order)
                yield running
            finally:
                kill_family(child)
                running.status = child.returncode


def start_python(
    module: str, folder: Path, log: IO[bytes], *arguments: int, **options: Any
) -> subprocess.Popen[bytes]:
    # In a session of its own it has no terminal, and Ctrl+C reaches the trusted process alone.
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=folder,
        env=environment(folder),
        stdin=subprocess.PIPE,
        stderr=log,
        start_new_session=True,
        **options,
    )


def kill_family(leader: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(psutil.Error):
        for member in psutil.Process(leader.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                member.kill()
    leader.kill()
    leader.wait()


@contextlib.contextmanager
def blaming_launch(log: IO[bytes]) -> Iterator[None]:
    """Turns the loss of a process into a LaunchError, with the last line that it wrote to `log`."""
    try:
        yield
    except (OSError, EOFError, psutil.Error) as error:
        log.seek(0)
        lines = log.read().decode(errors="replace").strip().splitlines()
        raise LaunchError(lines[-1] if lines else f"a process was lost ({error!r})") from error

"""A child that starts from nothing, for `verify`, and for unconfined grading on systems without a safe fork."""

import contextlib
import os
import queue
import sys
import threading

from gnn_kit.running.messages import receive_order


def main() -> None:
    """Orders come on standard input, and reports go to standard output."""
    orders, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    preparation, job = (receive_order(orders) for _ in range(2))

    from gnn_kit.running.child import Child
    from gnn_kit.running.workbench import Workbench

    workbench = Workbench()
    workbench.prepare(preparation)
    os.dup2(nothing, sys.stderr.fileno())

    waiting: queue.SimpleQueue[object] = queue.SimpleQueue()
    waiting.put(job)

    def listen() -> None:
        """It leaves with the grader, whatever the student's code is doing."""
        with contextlib.suppress(EOFError):
            while True:
                waiting.put(receive_order(orders))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    Child(workbench, reports).run(waiting.get)


if __name__ == "__main__":
    main()

"""How checks show themselves, and stop a run, inside Jupyter."""

import sys
from typing import Any


class CheckFailed(AssertionError):
    """Stops Run All at a check that did not pass. IPython shows the message and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def kernel_shell() -> Any:
    """The IPython shell if this is a notebook's kernel, else None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def show(text: str, rich: dict[str, str]) -> None:
    """Display `rich`, by MIME type, in a notebook, and `text` anywhere else."""
    if kernel_shell():
        from IPython.display import display

        display({"text/plain": text} | rich, raw=True)
    else:
        print(text)


def keep_last_result(shell: Any) -> None:
    """nbgrader scores a test cell's first result, so a notebook must not switch results on or off."""
    shell.events.register("pre_run_cell", lambda info: setattr(shell, "ast_node_interactivity", "last_expr"))

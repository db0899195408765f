"""The one error type that is the user's to fix."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from gnn_kit.files import explained


class UserError(click.ClickException):
    """Bad input or a bad set-up. Commands print the message, without a traceback, and exit with status 1."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """A full disk or a bad path is the user's to fix too."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(explained(error)) from error

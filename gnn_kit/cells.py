"""A notebook's cell, and the conventions by which the cells of a lesson are recognized."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from gnn_kit.text import count

JsonCell = dict[str, Any]  # as it lies in a notebook file
Role = Literal["prose", "setup", "answer", "check", "written", "walkthrough", "demo", "own"]

CHECK_PREFIX = "check_"  # before an exercise's id, in its check cell's grade_id
ABOUT_PREFIX = "about_"  # likewise, in the id of the cell that sets a poll or states a question's points
TEXT_STUB = "YOUR ANSWER HERE"
SKIP_TAG = "skip-execution"  # on a demo
FOLD_LINE = "# Run this cell for the {}. Click here to read its code.\n"

_FOLD_LINE = re.compile(r"\A" + re.escape(FOLD_LINE).replace(r"\{\}", r"\w+"))
_WORTH = re.compile(
    r"^(lesson\.check\(.{1,300}\)  # |\*Written answer \()(?:[\d.]{1,12} points?|for practice, not marked)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Cell:
    """A cell of a lesson, or one that a student handed in.

    Attributes:
        role: What the cell is for in the lesson. "own" is a cell that the lesson does not have.
        grade_id: nbgrader's label. An answer's is the id of its exercise or question.
        position: Its index in the lesson's notebook, or that of the lesson's cell that it follows.
        pictures: Pasted PNG and JPEG images, as data URLs.
    """

    source: str
    role: Role = "own"
    grade_id: str = ""
    is_code: bool = True
    cell_id: str = ""
    position: int = -1
    pictures: tuple[str, ...] = ()


def unfolded(source: str) -> str:
    """A demo without the line that stands for it while it is folded."""
    return _FOLD_LINE.sub("", source)


def content_id(source: str) -> str:
    """The id of a lesson's prose or demo cell. It tells whether the cell is still as it was released."""
    return hashlib.sha256(unfolded(source).encode(errors="replace")).hexdigest()[:10]


def worth(points: float | None) -> str:
    return "for practice, not marked" if points is None else count(points, "point")


def with_worth(source: str, points: float | None) -> str:
    """The text, with other points wherever a check or a written question states them."""
    return _WORTH.sub(lambda line: line[1] + worth(points), source)


def opening_call(lesson: str, version: str) -> str:
    """How a set-up cell opens its lesson. The version is in the code, where every export keeps it."""
    return f'open_lesson("{lesson}", version="{version}")' if version else f'open_lesson("{lesson}")'


def version_in(sources: Iterable[str], lesson: str) -> str | None:
    """The version that a notebook's code names: "" for release 0.1.0, and None if it never opens the lesson."""
    call = re.compile(
        rf"""open_lesson\(\s*+["']{re.escape(lesson)}["'](?:,\s*+version *= *["'](\w{{1,20}}))?"""
    )
    return max((match[1] or "" for source in sources for match in call.finditer(source)), default=None)

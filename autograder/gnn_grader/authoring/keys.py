"""What an author writes in `key.py`: hints, other right answers and named mistakes."""

import difflib
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gnn_grader.authoring.problems import Place
from gnn_grader.authoring.slips.catalogue import CATALOGUE


@dataclass(frozen=True)
class Edit:
    replacements: tuple[tuple[str, str], ...]
    place: Place


# A function or class from the top level of key.py, or the reference with some text replaced.
Answer = Callable[..., Any] | Edit


def edit(*old_and_new: str) -> Edit:
    """The reference with each `old` replaced by the `new` after it. Each must occur once in the solution."""
    caller = sys._getframe(1)
    pairs = tuple(zip(old_and_new[::2], old_and_new[1::2], strict=True))
    return Edit(pairs, Place(Path(caller.f_code.co_filename), caller.f_lineno))


class Mistake:
    """A mistake that the check recognizes by its outputs.

    Args:
        name: Short and stable: results and reports carry it.
        description: Completes "Your result is what one gets by ...".
        question: Leads toward the fix without giving it.
        answers: Each way of making the mistake that gives other outputs.
    """

    def __init__(self, name: str, description: str, question: str, *answers: Answer) -> None:
        if not answers:
            raise ValueError(f"The mistake {name} needs an answer that makes it.")
        self.name = name
        self.description = description
        self.question = question
        self.answers = answers


def also(kind: str, *answers: Answer) -> Mistake:
    """More ways to make one of the catalogue's mistakes, which lends its wording."""
    plain = {
        each.name: each
        for each in reversed(CATALOGUE)
        if not re.search(r"{[A-Z]", each.description + each.question)
    }
    if kind not in plain:
        near = difflib.get_close_matches(kind, plain, cutoff=0.4)
        raise ValueError(f"The catalogue has no mistake {kind}. It has, for example: {', '.join(near)}.")
    return Mistake(kind, plain[kind].description.format(), plain[kind].question.format(), *answers)


@dataclass(frozen=True)
class Key:
    """The private side of one exercise. Its texts and outputs are released, and its code never is.

    Attributes:
        hints: The idea, then the shapes or the torch function, then the outline. None is the code.
        right: At least two right answers, written differently from the reference.
        explanations: For a poll, why each choice is right or wrong, by letter.
    """

    hints: Sequence[str] = ()
    right: Sequence[Answer] = ()
    mistakes: Sequence[Mistake] = ()
    explanations: Mapping[str, str] = field(default_factory=dict)

"""Cases with an axis of length 1, on which a bare `squeeze()` or a stray broadcast goes wrong."""

from collections.abc import Callable, Mapping
from types import EllipsisType

from numpy.random import Generator

from gnn_kit.checks.exercise import Case

Cases = Callable[[Generator], list[Case]]
Cut = int | slice | tuple[slice | EllipsisType, ...]

ONE = "an axis of length 1"
ROW: Cut = slice(1)
COLUMN: Cut = (..., slice(1))


def with_single(cases: Cases, **singles: Mapping[str, Cut]) -> Cases:
    """Add to `cases` one edge case for each keyword, made by cutting down the inputs of the second case.

    `with_single(cases, edge={"edge_index": COLUMN, "edge_weight": ROW})` adds the case "a single edge".

    Args:
        cases: Makes an exercise's cases, at least two.
        singles: Each keyword completes the label "a single ...", with spaces for its underscores. Its value
            says what to do to the inputs, by name: a slice cuts the input, and an integer replaces it.
            `ROW` keeps one entry of the first axis, and `COLUMN` one of the last.
    """

    def more(rng: Generator) -> list[Case]:
        drawn = list(cases(rng))
        for what, cuts in singles.items():
            inputs = dict(drawn[1].inputs)
            inputs |= {name: cut if isinstance(cut, int) else inputs[name][cut] for name, cut in cuts.items()}
            drawn.append(Case(f"a single {what.replace('_', ' ')}", inputs, edge_case=ONE))
        return drawn

    return more

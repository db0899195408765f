"""Applies the catalogue's rules to a reference.

A rule is "pattern -> replacement", in Python. A name in capitals stands for an expression: A to D for any, and
those in `Roles` for one that plays that role. A digit after the name tells two of a kind apart.
"""

import ast
import functools
import re
from collections.abc import Iterator, Mapping

from gnn_grader.authoring.slips import trees
from gnn_grader.authoring.slips.catalogue import CATALOGUE
from gnn_grader.authoring.slips.roles import Roles
from gnn_grader.authoring.slips.trees import Path, Tree
from gnn_kit.checks.mistakes import KnownMistake

Bound = dict[str, Tree]


def catalogue_slips(tree: Tree, roles: Roles, answer_name: str) -> Iterator[tuple[KnownMistake, Tree, bool]]:
    """The reference with each of the catalogue's slips: first in every place where it fits, then in each.

    The flag says whether the slip is a vague one.
    """
    places = list(_places(tree, answer_name))
    for kind in CATALOGUE:
        for pattern, replacement in map(_rule, kind.rules):
            found: dict[KnownMistake, dict[Path, Tree]] = {}
            for path, part in places:
                for bound in _bindings(pattern, replacement, part, roles):
                    names = {name: roles.names.get(value, "") for name, value in bound.items()}
                    plain = {name: text.removeprefix("self.") for name, text in names.items()}
                    texts = (
                        kind.name.format(**plain),
                        kind.description.format(**names),
                        kind.question.format(**names),
                    )
                    filled = trees.substitute(
                        replacement, {_name(name): value for name, value in bound.items()}
                    )
                    found.setdefault(KnownMistake(*texts, kind.sign), {})[path] = filled
            for mistake, changes in found.items():
                singly = [{path: new} for path, new in changes.items()] * (kind.singly and len(changes) > 1)
                for changed in (_changed(tree, each) for each in (changes, *singly)):
                    told = kind.name == "term_missing" and _term_by_its_input(tree, changed, roles)
                    yield told or mistake, changed, kind.vague and not told
    yield from ((*slip, False) for slip in _loops_left_early(tree))
    yield from ((*slip, True) for slip in _exchanged_inputs(tree, roles))


def _term_by_its_input(tree: Tree, changed: Tree, roles: Roles) -> KnownMistake | None:
    """A missing term can be named by an input that no other term uses."""
    lost = (
        name
        for part, name in roles.names.items()
        if roles.given(part) and part in trees.parts(tree) - trees.parts(changed)
    )
    if name := next(lost, None):
        question = f"Where does `{name}` stand in the formula?"
        return KnownMistake(
            f"{name.removeprefix('self.')}_unused", f"leaving out the term with `{name}`", question
        )
    return None


def _changed(tree: Tree, changes: Mapping[Path, Tree]) -> Tree:
    result = tree
    for path, new in changes.items():
        result = trees.merge(tree, result, trees.replace_at(tree, path, new)) or result
    return result


def _places(tree: Tree, answer_name: str) -> Iterator[tuple[Path, Tree]]:
    """The expressions in its functions, and the `return`s of the function that gives the result."""
    functions = [(path, part) for path, part in trees.walk(tree) if part[0] is ast.FunctionDef]
    last = [path for path, part in functions if part[1][1] in (answer_name, "forward")] or [
        path for path, _ in functions
    ]
    for path, part in trees.walk(tree):
        owners = [start for start, _ in functions if path[: len(start) + 1] == (*start, 3)]
        if owners and (issubclass(part[0], ast.expr) or (part[0] is ast.Return and owners[-1] == last[-1])):
            yield path, part


@functools.cache
def _rule(text: str) -> tuple[Tree, Tree]:
    pattern, replacement = (trees.parse(side)[1][1] for side in text.split(" -> "))
    return (pattern, replacement) if pattern[0] is ast.Return else (pattern[1], replacement[1])


def _name(text: str) -> Tree:
    return (ast.Name, (str, text), (ast.Load,))


def _placeholder(pattern: Tree) -> str | None:
    return (
        pattern[1][1]
        if pattern[0] is ast.Name and re.fullmatch(r"[A-D]|[A-Z_]{2,}\d?", pattern[1][1])
        else None
    )


def _bindings(pattern: Tree, replacement: Tree, part: Tree, roles: Roles) -> Iterator[Bound]:
    """A replacement may use the edge index and the number of nodes, also where the pattern does not."""
    bound: Bound = {}
    if _matches(pattern, part, roles, bound):
        bound = roles.known | bound
        if all(name in bound for _, each in trees.walk(replacement) if (name := _placeholder(each))):
            yield bound


def _matches(pattern: Tree, part: Tree, roles: Roles, bound: Bound) -> bool:
    if name := _placeholder(pattern):
        plays_role = issubclass(part[0], ast.expr) and (
            len(name) == 1 or getattr(roles, name.rstrip("12").lower())(part)
        )
        return plays_role and bound.setdefault(name, part) == part
    if pattern[0] is not part[0] or len(pattern) != len(part):
        return False
    pairs = zip(pattern[1:], part[1:], strict=True)
    return all(
        _matches(want, got, roles, bound) if isinstance(want, tuple) else want == got for want, got in pairs
    )


def _loops_left_early(tree: Tree) -> Iterator[tuple[KnownMistake, Tree]]:
    mistake = KnownMistake(
        "one_round_only",
        "letting only one round of a loop count",
        "Is your `return` inside the loop? Does each round start from the result of the one before?",
    )
    for path, part in trees.walk(tree):
        if part[0] is ast.For:
            yield mistake, trees.replace_at(tree, (*path, 3), (*part[3], (ast.Break,)))


def _exchanged_inputs(tree: Tree, roles: Roles) -> Iterator[tuple[KnownMistake, Tree]]:
    """Two arguments or parameters of one shape, mixed up."""
    given = {part: roles.values[part] for part in roles.names if roles.given(part)}
    forms = {
        part: (type(value) is float, getattr(value, "shape", ()), getattr(value, "dtype", None))
        for part, value in given.items()
        if type(value) is not int or roles.count(part)
    }
    for one, other in (
        (one, other) for one in forms for other in forms if one != other and forms[one] == forms[other]
    ):
        a, b = roles.names[one], roles.names[other]
        question = f"Which part of the formula is `{a}` for, and which `{b}`?"
        name = "_".join(each.removeprefix("self.") for each in (a, "{}", b))
        if a < b:
            swapped = trees.substitute(tree, {one: other, other: one})
            yield KnownMistake(name.format("swapped_with"), f"exchanging `{a}` and `{b}`", question), swapped
        twice = trees.substitute(tree, {other: one})
        yield KnownMistake(name.format("in_place_of"), f"using `{a}` in place of `{b}`", question), twice

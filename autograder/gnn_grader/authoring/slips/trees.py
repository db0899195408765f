"""Syntax trees as nested tuples, which can be compared, hashed, matched and merged."""

import ast
import functools
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

# The type of a node, of a list or of a plain value, and then what it holds.
Tree = tuple[Any, ...]
Path = tuple[int, ...]

_GONE: Tree = (ast.Pass,)
_METHODS = frozenset(
    [
        "relu",
        "sigmoid",
        "tanh",
        "softmax",
        "log_softmax",
        "exp",
        "log",
        "sqrt",
        "rsqrt",
        "square",
        "abs",
        "sum",
        "mean",
        "amax",
        "amin",
        "argmax",
        "argmin",
        "argsort",
        "std",
        "var",
        "matmul",
        "mm",
    ]
)
_AXIS_FIRST = frozenset(
    ["softmax", "log_softmax", "sum", "mean", "amax", "amin", "argmax", "argmin", "argsort", "std", "var"]
)


def parse(source: str) -> Tree:
    """In one spelling, so that `torch.relu(x)` and `x.relu()` are the same tree."""
    return freeze(_OneSpelling().visit(ast.parse(source)))


def expression(source: str) -> Tree:
    return freeze(ast.parse(source, mode="eval").body)


def freeze(node: Any) -> Tree:
    if isinstance(node, ast.AST):
        return (type(node), *(freeze(getattr(node, name, None)) for name in node._fields))
    return (list, *map(freeze, node)) if isinstance(node, list) else (type(node), node)


def thaw(tree: Tree) -> Any:
    if _is_leaf(tree):
        return tree[1]
    fields = [thaw(part) for part in tree[1:]]
    return fields if tree[0] is list else tree[0](*fields, **_place(tree[0]))


def text_of(tree: Tree) -> str:
    return ast.unparse(thaw(tree))


def walk(tree: Tree, path: Path = ()) -> Iterator[tuple[Path, Tree]]:
    yield path, tree
    if not _is_leaf(tree):
        for index, part in enumerate(tree[1:], 1):
            yield from walk(part, (*path, index))


def replace_at(tree: Tree, path: Path, new: Tree) -> Tree:
    if not path:
        return new
    return (*tree[: path[0]], replace_at(tree[path[0]], path[1:], new), *tree[path[0] + 1 :])


def substitute(tree: Tree, changes: Mapping[Tree, Tree]) -> Tree:
    if tree in changes:
        return changes[tree]
    return tree if _is_leaf(tree) else (tree[0], *(substitute(part, changes) for part in tree[1:]))


def merge(base: Tree, one: Tree, other: Tree) -> Tree | None:
    """`base` with the changes of both `one` and `other`, or None if they cannot be made together."""
    if one == base or other == base:
        return other if one == base else one
    for around, inside in ((one, other), (other, one)):
        if _is_expression(base) and base in parts(around):
            return substitute(around, {base: inside})
    if _is_block(base) and (block := _merged_block(base, one, other)):
        return block
    if _GONE in (one, other):
        return None
    if _same_form(base, one) and _same_form(base, other):
        merged = [merge(*each) for each in zip(base[1:], one[1:], other[1:], strict=True)]
        if all(merged):
            return (base[0], *merged)
    for changed, onto in ((other, one), (one, other)):
        changes = dict(_changes(base, changed, parts(onto)))
        if changes and all(_is_code(old) and old in parts(onto) for old in changes):
            return substitute(onto, changes)
    return None


def _merged_block(base: Tree, one: Tree, other: Tree) -> Tree | None:
    merged: list[Tree] = []
    for old, (added, first), (more, second) in zip(
        (*base[1:], _GONE), _aligned(base, one), _aligned(base, other), strict=True
    ):
        if (line := first if first == second else merge(old, first, second)) is None:
            return None
        merged += [*added, *more, line]
    return (list, *(line for line in merged if line != _GONE))


def _aligned(base: Tree, changed: Tree) -> list[tuple[tuple[Tree, ...], Tree]]:
    """For each statement of a block, and for its end: the new statements before it, and what it has become."""
    result: list[tuple[tuple[Tree, ...], Tree]] = []
    waiting: tuple[Tree, ...] = ()
    for _, start, end, new_start, new_end in SequenceMatcher(None, base[1:], changed[1:]).get_opcodes():
        new = (
            *waiting,
            *[_GONE] * (end - start - new_end + new_start),
            *changed[1 + new_start : 1 + new_end],
        )
        extra = len(new) - (end - start)
        result += [(new[:extra] * (index == 0), line) for index, line in enumerate(new[extra:])]
        waiting = new * (start == end)
    return [*result, (waiting, _GONE)]


def _changes(base: Tree, changed: Tree, present: frozenset[Tree]) -> Iterator[tuple[Tree, Tree]]:
    """The largest parts that differ between two trees, among those that are `present` in a third if it can."""
    if changed == base:
        return
    if base in present and _is_code(base):
        yield base, changed
    elif base[0] is changed[0] is ast.Return and base[1] in parts(changed):
        # What is done to a result can be done to any other code's.
        yield from (
            (part, substitute(changed, {base[1]: part[1]})) for part in present if part[0] is ast.Return
        )
    elif base[0] is changed[0] is ast.BinOp and {base[2], changed[2]} == {(ast.Add,), (ast.Sub,)}:
        yield base[3], (ast.UnaryOp, (ast.USub,), changed[3])
        yield from _changes(base[1], changed[1], present)
    elif _same_form(base, changed):
        for old, new in zip(base[1:], changed[1:], strict=True):
            yield from _changes(old, new, present)
    else:
        yield base, changed


@functools.lru_cache(maxsize=4096)
def parts(tree: Tree) -> frozenset[Tree]:
    return frozenset(part for _, part in walk(tree))


def _is_block(tree: Tree) -> bool:
    return tree[0] is list and len(tree) > 1 and issubclass(tree[1][0], ast.stmt)


def _is_leaf(tree: Tree) -> bool:
    return tree[0] is not list and not issubclass(tree[0], ast.AST)


def _is_expression(tree: Tree) -> bool:
    return issubclass(tree[0], ast.expr)


def _is_code(tree: Tree) -> bool:
    return issubclass(tree[0], ast.expr | ast.stmt)


def _same_form(one: Tree, other: Tree) -> bool:
    return one[0] is other[0] and len(one) == len(other) and not _is_leaf(one)


def _place(kind: type[ast.AST]) -> dict[str, int]:
    return {"lineno": 1, "col_offset": 0} if "lineno" in kind._attributes else {}


class _OneSpelling(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(ast.Name("torch" | "F"), name), [first, *rest]) if name in _METHODS:
                node = ast.Call(ast.Attribute(first, name, ast.Load()), rest, node.keywords)
        match node:
            case ast.Call(ast.Attribute(left, "matmul" | "mm"), [right]):
                return ast.BinOp(left, ast.MatMult(), right)
            case ast.Call(ast.Attribute(matrix, "t"), []):
                return ast.Attribute(matrix, "T", ast.Load())
            case ast.Call(ast.Attribute(_, name), given, [ast.keyword("dim" | "axis", axis), *keywords]) if (
                name in _AXIS_FIRST and not given
            ) or (name in ("cat", "stack") and len(given) == 1):
                return ast.Call(node.func, [*given, axis], keywords)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        """Without annotations and the docstring, which change no result."""
        self.generic_visit(node)
        node.returns = None
        for argument in node.args.args:
            argument.annotation = None
        node.body = node.body[ast.get_docstring(node) is not None :] or [ast.Pass()]
        return node

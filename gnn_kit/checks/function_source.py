"""The statements of a student's function, read from its source, and what each one produces."""

import ast
import functools
import inspect
import linecache
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType

RETURNED = "return"
_FUNCTIONS = (ast.FunctionDef, ast.Lambda)


@dataclass(frozen=True, eq=False)
class SourceLine:
    """A statement, or the head of a block. `produces` has the expressions to look at once it has run."""

    number: int
    last: int
    text: str
    produces: tuple[str, ...] = ()


@dataclass(frozen=True)
class FunctionSource:
    tree: ast.FunctionDef | ast.Lambda
    lines: tuple[SourceLine, ...]

    def line_at(self, number: int) -> SourceLine | None:
        return next((line for line in reversed(self.lines) if line.number <= number <= line.last), None)

    def unread_arguments(self) -> list[str]:
        read = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}
        return [argument.arg for argument in self.tree.args.args if argument.arg not in read]

    def operands_at(self, number: int, end: int, start: int) -> list[ast.expr]:
        """Those of the operation that ends in that line and column, and starts nearest to the column `start`."""
        nodes = [node for node in ast.walk(self.tree) if isinstance(node, ast.expr | ast.stmt)]
        ending = [node for node in reversed(nodes) if (node.end_lineno, node.end_col_offset) == (number, end)]
        if not ending:
            return []
        failed = min(ending, key=lambda node: abs(node.col_offset - start))
        stored = (node.value for node in nodes if isinstance(node, ast.Assign) and failed in node.targets)
        return [node for node in (*_operands(failed), *stored) if not isinstance(node, ast.Constant)]


@functools.lru_cache(maxsize=256)
def read_function(code: CodeType, filename: str) -> FunctionSource | None:
    """None where Python has kept no source. Equal code from two cells has two names."""
    first, text = code.co_firstlineno, linecache.getlines(filename)
    try:
        block = "".join(inspect.getblock(text[first - 1 :]))
        # An `if` in front lets an indented block keep its columns.
        tree = ast.parse("if 1:\n" + block) if block[:1].isspace() else ast.parse("\n" + block)
    except (SyntaxError, tokenize.TokenError):
        return None
    ast.increment_lineno(tree, first - 2)
    function = next((node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)), None)
    if function is None:
        return None
    margin = re.match(r"\s*", block)[0]  # type: ignore[index]

    def line(start: int, last: int, produces: tuple[str, ...]) -> SourceLine:
        shown = "".join(each.removeprefix(margin) for each in text[start - 1 : last])
        return SourceLine(start, last, shown.rstrip(), produces)

    if isinstance(function, ast.Lambda):
        return FunctionSource(function, (line(first, function.end_lineno or first, (RETURNED,)),))
    spans: dict[tuple[int, int], tuple[str, ...]] = {}
    for start, last, produces in _spans(function, text, is_outer=True):
        spans[start, last] = spans.get((start, last), ()) + produces
    return FunctionSource(function, tuple(line(*span, produces) for span, produces in spans.items()))


def _spans(
    node: ast.AST, text: list[str], is_outer: bool = False
) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    assert isinstance(node, ast.stmt | ast.ExceptHandler)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    body = getattr(node, "body", None)
    last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno or node.lineno
    while last > node.lineno and text[last - 1].strip()[:1] in ("", "#"):
        last -= 1
    yield node.lineno, last, tuple(_produced(node))
    if isinstance(node, ast.FunctionDef | ast.ClassDef) and not is_outer:
        return  # It is listed by itself if it is called.
    for part in ("body", "handlers", "orelse", "finalbody"):
        block = getattr(node, part, [])
        if (
            block
            and part in ("orelse", "finalbody")
            and text[block[0].lineno - 2].strip() in ("else:", "finally:")
        ):
            yield block[0].lineno - 1, block[0].lineno - 1, ()
        for child in block:
            yield from _spans(child, text)


def _produced(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Return():
            yield RETURNED
        case ast.Assign(targets):
            yield from dict.fromkeys(name for target in targets for name in _names(target))
        case ast.AugAssign(target) | ast.AnnAssign(target):
            yield from _names(target)
        case ast.Expr(ast.Call(ast.Attribute(owner, "append"))):
            yield from (f"{name}[-1]" for name in _names(owner))
        case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method.endswith(("_", "extend")):
            yield from _names(owner)


def _names(target: ast.expr) -> Iterator[str]:
    match target:
        case ast.Name() | ast.Attribute(ast.Name()):
            yield ast.unparse(target)
        case ast.Subscript(inner) | ast.Starred(inner):
            yield from _names(inner)
        case ast.Tuple(items) | ast.List(items):
            for item in items:
                yield from _names(item)


def _operands(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        is_method = isinstance(node, ast.Call) and child is node.func and isinstance(child, ast.Attribute)
        if is_method and ast.unparse(child).startswith("self.") and ast.unparse(child).count(".") == 1:
            yield child  # type: ignore[misc]
        elif is_method or isinstance(child, ast.List | ast.Tuple | ast.keyword | ast.Starred | ast.Slice):
            yield from _operands(child)
        elif isinstance(child, ast.expr):
            yield child

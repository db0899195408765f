"""The catalogue's rules, merging two changes, and edits after a rename."""

import ast
import dataclasses
import re

import pytest

from gnn_grader.authoring import also, edit, load_lesson
from gnn_grader.authoring.slips import trees
from gnn_grader.authoring.slips.catalogue import CATALOGUE
from gnn_grader.authoring.slips.roles import Roles
from gnn_grader.catalog import lesson_sources
from gnn_kit.checks.stored import read_rubrics
from gnn_kit.locations import COURSE


def function(body):
    return trees.parse("def f():\n" + "".join(f"    {line}\n" for line in body.split("; ")))


@pytest.mark.parametrize(
    ("base", "one", "other", "both"),
    [
        ("return a @ b + c", "return a.T @ b + c", "return a @ b", "return a.T @ b"),
        ("return f(a)", "return g(f(a))", "return f(b)", "return g(f(b))"),
        ("return g(f(a))", "return f(a)", "return g(f(b))", "return f(b)"),
        ("return g(a + b, 2)", "return g(a, 2) + g(b, 2)", "return g(a + b, 3)", "return g(a, 3) + g(b, 3)"),
        ("return t * (a + b)", "return t * a + b", "return t * (a - b)", "return t * a + -b"),
        (
            "x = a; return x",
            "a = p; x = a; return x",
            "x = a; x = q; return x",
            "a = p; x = a; x = q; return x",
        ),
        ("return torch.relu(a)", "return F.relu(b)", "return a", "return b"),
        ("return a + 1", "return a + 2", "return a + 3", None),
    ],
)
def test_two_changes_merge_in_either_order(base, one, other, both):
    for pair in ((one, other), (other, one)):
        assert trees.merge(function(base), *map(function, pair)) == (both and function(both))


def test_every_rule_is_python_with_known_roles():
    for rule in (rule for kind in CATALOGUE for rule in kind.rules):
        for side in rule.split(" -> "):
            ast.parse(side)
            assert all(
                hasattr(Roles, name.lower()) for name in re.findall(r"\b[A-Z][A-Z_]+(?=\d?\b)", side)
            ), rule


def test_borrowing_an_unknown_wording_suggests_a_known_one():
    with pytest.raises(ValueError, match="off_by_one"):
        also("of_by_one", edit("a", "b"))


def renamed(source, old, new):
    lines = [line.encode() for line in source.split("\n")]
    uses = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name) and node.id == old]
    for node in sorted(uses, key=lambda node: -node.col_offset):
        line = lines[node.lineno - 1]
        lines[node.lineno - 1] = line[: node.col_offset] + new.encode() + line[node.end_col_offset :]
    return b"\n".join(lines).decode()


def local_names(source):
    nodes = list(ast.walk(ast.parse(source)))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return sorted(stored - {"_", *(node.arg for node in nodes if isinstance(node, ast.arg))})


@pytest.mark.parametrize("name", lesson_sources())
def test_edits_survive_the_renaming_of_any_local_variable(name):
    lesson = load_lesson(name)
    for index, cell in enumerate(lesson.cells):
        if cell.role == "exercise" and not lesson.exercises[cell.id].secret:
            before = [variant.source for variant in lesson.variants(cell.id)]
            for old in local_names(cell.source):
                lesson.cells[index] = dataclasses.replace(cell, source=renamed(cell.source, old, "fresh"))
                lesson._variants.clear()
                assert [renamed(each.source, "fresh", old) for each in lesson.variants(cell.id)] == before, (
                    old
                )


@pytest.mark.parametrize("name", lesson_sources())
def test_no_wording_quotes_a_variable_of_the_reference(name):
    lesson, kinds = load_lesson(name), {kind.description for kind in CATALOGUE}
    for id, rubric in read_rubrics(COURSE / name).items():
        own = {mistake.description for mistake in lesson.keys[id].mistakes}
        made = [each for each in rubric.mistakes.mistakes if each.description not in own | kinds]
        quoted = {word for each in made for word in re.findall(r"`(\w+)`", each.description)}
        assert not quoted & set(local_names(lesson.reference(id).source))

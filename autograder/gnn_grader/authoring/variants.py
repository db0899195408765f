"""Every answer that an author wrote for an exercise, as the text of a student's answer cell."""

import ast
import copy
import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gnn_grader.authoring.edits import edited, find_renaming
from gnn_grader.authoring.keys import Answer, Edit, Key
from gnn_grader.authoring.problems import AuthoringError, Place
from gnn_grader.authoring.script import ScriptCell
from gnn_grader.model.stubs import clear_solutions, show_solutions
from gnn_kit.checks.mistakes import UNMENDED, KnownMistake
from gnn_kit.running.statements import analyse

_UNMENDED = KnownMistake(UNMENDED, "leaving the code as it was given", "")


@dataclass(frozen=True)
class Variant:
    """An answer cell. `mistake` is what a check should say of it."""

    kind: Literal["reference", "right", "mistake", "blank"]
    source: str
    place: Place
    mistake: KnownMistake | None = None


def list_variants(
    cell: ScriptCell, answer_name: str, key: Key, key_path: Path, setup: Iterable[str]
) -> list[Variant]:
    """The reference first, then the blank, the other right answers and the mistakes."""
    answers = (*key.right, *(answer for mistake in key.mistakes for answer in mistake.answers))
    renaming = find_renaming(cell.source, [answer for answer in answers if isinstance(answer, Edit)], setup)

    def written(answer: Answer) -> tuple[str, Place]:
        if isinstance(answer, Edit):
            return edited(cell.source, answer, renaming), answer.place
        return _extracted(answer.__name__, answer_name, key_path)

    blank = clear_solutions(cell.source)
    return [
        Variant("reference", show_solutions(cell.source), cell.place),
        Variant("blank", blank, cell.place, _UNMENDED if cell.options.get("mend") else None),
        *(Variant("right", *written(answer)) for answer in key.right),
        *(
            Variant(
                "mistake", *written(answer), KnownMistake(mistake.name, mistake.description, mistake.question)
            )
            for mistake in key.mistakes
            for answer in mistake.answers
        ),
    ]


def _extracted(name: str, answer_name: str, key_path: Path) -> tuple[str, Place]:
    """The definition `name` under the answer's name, after the imports and helpers that it uses."""
    statements = _top_level(key_path.read_bytes())
    if name not in statements:
        raise AuthoringError(
            Place.of(name, key_path), f"{name} should be defined at the top level of this file."
        )
    needed, waiting = {}, [name]
    while waiting:
        current = waiting.pop()
        if current in statements and current not in needed:
            needed[current] = statements[current]
            waiting += _mentions(needed[current])
    ordered = sorted(needed.values(), key=lambda statement: statement.lineno)
    source = "\n\n".join(map(ast.unparse, ordered))
    source = re.sub(rf"^(def|class) {name}\b", rf"\1 {answer_name}", source, flags=re.MULTILINE)
    return source, Place(key_path, statements[name].lineno)


@functools.cache
def _mentions(statement: ast.stmt) -> frozenset[str]:
    return analyse(statement).mentions


@functools.cache
def _top_level(text: bytes) -> dict[str, ast.stmt]:
    """The statement that binds each name, with one import to a name."""
    statements: dict[str, ast.stmt] = {}
    for statement in ast.parse(text).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            statements[statement.name] = statement
        elif isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            statements[statement.targets[0].id] = statement
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                single = copy.copy(statement)
                single.names = [alias]
                statements[alias.asname or alias.name.split(".")[0]] = single
    return statements

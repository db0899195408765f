"""Defines an answer from a reference's tree that has been changed by rule, and so may be broken in any way."""

import ast
import warnings
from collections.abc import Mapping
from typing import Any


class ChangedCode:
    """`answer` is None if the cell fails. Its loops may turn `max_turns` times in all, since one may not end."""

    def __init__(self, tree: ast.Module, namespace: Mapping[str, Any], name: str, max_turns: int) -> None:
        self.max_turns, self.turns = max_turns, 0
        for node in ast.walk(tree):
            if isinstance(node, ast.For | ast.While):
                node.body.insert(0, ast.parse("_turn()").body[0])
        names = {**namespace, "_turn": self._turn}
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(compile(tree, "<changed reference>", "exec"), names)
            self.answer = names[name]
        except Exception:
            self.answer = None

    def _turn(self) -> None:
        self.turns += 1
        if self.turns > self.max_turns:
            raise RuntimeError("It does not end.")

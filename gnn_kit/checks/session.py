"""The `lesson` object in a notebook: check, hint, poll and solution."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib.util
import inspect
import os
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnn_kit import checks
from gnn_kit.checks.notebook import CheckFailed, calm_stubs, keep_last_result, kernel_shell, show
from gnn_kit.checks.outline import CHECKS, LessonDataError, Outline, read_outline
from gnn_kit.checks.progress import record_progress
from gnn_kit.checks.versions import correction_notice
from gnn_kit.locations import COURSE

if TYPE_CHECKING:
    from gnn_kit.checks import Rubric, Verdict

# Where each lesson was first opened. A hidden test must find the course even after an `os.chdir`.
STARTING_FOLDERS: dict[str, Path] = {}


def open_lesson(name: str, version: str = "") -> Session:
    """The checks of the lesson `name`, from the `checks` folder beside the notebook or from the package.

    `version` says which release of the lesson the notebook is. The build fills it in.
    """
    session = Session(name, Path.cwd())
    STARTING_FOLDERS.setdefault(name, session.folder)
    shell = kernel_shell()
    if shell and _nbgrader_mode():
        keep_last_result(shell)
    elif shell:
        calm_stubs(shell)
        session.warm_up()
        if notice := correction_notice(session.folder, name, version):
            show(notice, {"text/html": checks.note_html(notice)})
    return session


def _nbgrader_mode() -> str:
    """While nbgrader runs the notebook: "autograde" or "validate"."""
    return os.environ.get("NBGRADER_EXECUTION", "")


class Session:
    """A lesson's checks, hints and polls, in one notebook. Made by `open_lesson`."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        self._hints_given: Counter[str] = Counter()
        self._last_checked: dict[str, tuple[int, object]] = {}

    def __repr__(self) -> str:
        return f"<lesson {self.name}: check, hint, inputs, poll, solution>"

    def check(self, exercise: str, answer: object) -> float | None:
        """Check an answer and explain what is wrong. Unless it passes, this stops the notebook's run."""
        if _nbgrader_mode() == "autograde":
            # The hidden test below gives the score, and an error here would keep it from running.
            with contextlib.suppress(LessonDataError):
                return float(self.verdict(exercise, answer).fraction * self._outline.points[exercise])
            return 0.0
        verdict = self.verdict(exercise, answer)
        record_progress(self.folder, self.name, exercise, verdict.status)
        self._last_checked[exercise] = verdict.evidence.case if verdict.evidence else 0, answer
        passed = verdict.status in ("passed", "recorded")
        if not passed and (_nbgrader_mode() or not kernel_shell()):
            raise CheckFailed(str(verdict))
        hints = [] if passed else self._outline.hints.get(exercise, [])
        show(str(verdict), {"text/html": checks.verdict_html(verdict, hints)})
        if not passed:
            state = "not attempted yet" if verdict.status == "not_attempted" else "not passed yet"
            raise CheckFailed(f"Stopped at {exercise}: {state}.")
        return None

    def verdict(self, exercise: str, answer: object) -> Verdict:
        """The verdict on an answer, without showing or recording it."""
        rubric = self.rubric(exercise)
        return rubric.judge(checks.run_cases(rubric.exercise, answer, rubric.cases))

    def hint(self, exercise: str) -> None:
        """Show the next hint. After the last one, this shows them all."""
        self.rubric(exercise)
        hints = self._outline.hints.get(exercise, [])
        given = self._hints_given[exercise]
        self._hints_given[exercise] += 1
        numbered = [f"Hint {number} of {len(hints)}: {hint}" for number, hint in enumerate(hints, 1)]
        self._say("\n".join(numbered[given : given + 1] or numbered) or f"There are no hints for {exercise}.")

    def inputs(self, exercise: str) -> dict[str, Any]:
        """A copy of the inputs on which the last check failed, to try your code on by hand."""
        rubric = self.rubric(exercise)
        index, answer = self._last_checked.get(exercise, (0, None))
        calls = []
        if inspect.isfunction(answer):
            # A probe may build the real arguments, such as a NetworkX graph, from the stored ones.
            def note_call(*args: object) -> None:
                calls.append(inspect.signature(answer).bind(*args).arguments)
                raise NotImplementedError

            checks.run_cases(rubric.exercise, note_call, [rubric.cases[index]])
        return calls[0] if calls else deepcopy(dict(rubric.cases[index].inputs))

    def poll(self, exercise: str) -> None:
        """Show a button for each of a poll's choices."""
        if kernel_shell() and not _nbgrader_mode():
            from gnn_kit.checks.poll_buttons import show_poll

            show_poll(self.rubric(exercise))

    def solution(self, exercise: str) -> None:
        """Show an exercise's worked solution, once its hints have been shown."""
        if exercise not in self._outline.written:
            self.rubric(exercise)
        if self._outline.edition == "graded" or not importlib.util.find_spec("gnn_grader"):
            self._say("This edition of the course has no solutions to show.")
            return
        hints = self._outline.hints.get(exercise, [])
        if self._hints_given[exercise] < len(hints):
            while self._hints_given[exercise] < len(hints):
                self.hint(exercise)
            self._say("Those are all the hints. Run this cell again for the worked solution.")
            return
        # In a process of its own, so that no reference is ever loaded beside a student's code.
        command = [sys.executable, "-m", "gnn_grader", "solution", self.name, exercise]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"}
        )
        show(done.stdout or done.stderr, {"text/markdown": done.stdout or done.stderr})

    def warm_up(self) -> None:
        """Load now what the first check would otherwise wait for."""
        # Missing data is for the first check to report: the rest of the set-up must still run.
        with contextlib.suppress(LessonDataError):
            for exercise in self._rubrics:
                checks.verdict_html(self.verdict(exercise, None))
        # Otherwise a full collection walks all of torch's objects, and stalls a check for a tenth of a second.
        gc.freeze()

    def _say(self, text: str) -> None:
        show(text, {"text/html": checks.note_html(text)})

    def rubric(self, exercise: str) -> Rubric:
        """The visible cases of an exercise, and what they should give."""
        if exercise not in self._rubrics:
            raise LessonDataError(
                f"{self.name} has no exercise {exercise!r}. It has: {', '.join(self._rubrics)}."
            )
        return self._rubrics[exercise]

    @functools.cached_property
    def _data_folder(self) -> Path:
        for folder in (self.folder, self.folder / self.name, COURSE / self.name):
            if (folder / CHECKS).is_dir() and read_outline(folder).name == self.name:
                return folder
        raise LessonDataError(
            f"The checks of {self.name} are missing. Keep the `{CHECKS}` folder beside the notebook, "
            "or install the course's handout."
        )

    @functools.cached_property
    def _outline(self) -> Outline:
        return read_outline(self._data_folder)

    @functools.cached_property
    def _rubrics(self) -> dict[str, Rubric]:
        from gnn_kit.checks.stored import read_rubrics

        try:
            return read_rubrics(self._data_folder)
        except (OSError, ValueError, KeyError, SyntaxError) as error:
            raise LessonDataError(
                f"The files in {self._data_folder / CHECKS} are damaged ({error}). "
                "Delete that folder, and `gnn-kit start` restores it."
            ) from error

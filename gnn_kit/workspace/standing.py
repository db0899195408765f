"""How far a student has come, lesson by lesson."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gnn_kit.checks.outline import CHECKS, Outline, lesson_folders, read_outline
from gnn_kit.checks.progress import read_progress
from gnn_kit.checks.versions import is_corrected, notebook_version


@dataclass(frozen=True)
class Standing:
    """One lesson folder. `recorded` counts the answers that the graded edition keeps without a verdict."""

    folder: Path
    outline: Outline
    passed: int
    recorded: int
    next_exercise: str | None

    @property
    def needs(self) -> str:
        return ", ".join(name.split("_")[0] for name in self.outline.needs) or "nothing"

    @property
    def tally(self) -> str:
        recorded = f", {self.recorded} recorded" if self.recorded else ""
        return f"{self.passed} of {len(self.outline.points)} passed{recorded}"

    @property
    def mark(self) -> str:
        return "✓" if self.next_exercise is None else "◐" if self.passed or self.recorded else "○"


def read_standings(folder: Path) -> list[Standing]:
    """The standings in a course folder, or in one lesson's."""
    standings = []
    for lesson in [folder] if (folder / CHECKS).is_dir() else lesson_folders(folder):
        outline = read_outline(lesson)
        recorded = read_progress(lesson, outline.name)
        statuses = {id: recorded.get(id) for id in outline.points}
        waiting = (id for id, status in statuses.items() if status not in ("passed", "recorded"))
        counts = (list(statuses.values()).count(status) for status in ("passed", "recorded"))
        standings.append(Standing(lesson, outline, next(counts), next(counts), next(waiting, None)))
    return standings


def up_next(standings: Sequence[Standing]) -> Standing | None:
    """The first lesson under way, or else the first not begun. Fresh copies are for revision."""
    originals = [item for item in standings if item.folder.name == item.outline.name] or standings
    return next((item for mark in "◐○" for item in originals if item.mark == mark), None)


def corrections(standings: Sequence[Standing]) -> list[str]:
    """A line on the started lessons that have a newer version, if there are any."""
    names = []
    for item in standings:
        name = item.outline.name
        if is_corrected(item.folder, name, notebook_version(item.folder / f"{name}.ipynb", name)):
            names.append(item.folder.name)
    line = (
        f"Corrected since you started: {', '.join(names)}. `gnn-kit update LESSON` takes the new version, "
        "with your answers in it."
    )
    return [line] * bool(names)


def progress_text(standings: Sequence[Standing]) -> str:
    width = max(len(item.folder.name) for item in standings)
    lines = [
        f"{item.mark} {item.folder.name:<{width}}  {item.tally:<16}  {item.outline.minutes} min  needs {item.needs}"
        for item in standings
    ]
    following = up_next(standings)
    closing = (
        f"Next: {following.next_exercise} in {following.folder.name}."
        if following
        else "Every exercise is done."
    )
    return "\n".join([*lines, "", *corrections(standings), closing])

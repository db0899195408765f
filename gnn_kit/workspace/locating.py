"""Finds the notebook that a command's LESSON names, and the checks that go with it."""

from dataclasses import dataclass
from pathlib import Path

from gnn_kit.checks.outline import CHECKS, LessonDataError, Outline, lesson_folders, read_outline
from gnn_kit.checks.versions import correction_notice, notebook_version
from gnn_kit.locations import COURSE


@dataclass(frozen=True)
class Started:
    """A student's notebook. `checks_in` is its own folder, or for a hosted notebook the installed lesson's."""

    path: Path
    checks_in: Path
    outline: Outline

    @property
    def version(self) -> str | None:
        return notebook_version(self.path, self.outline.name)

    @property
    def correction(self) -> str:
        return correction_notice(self.path.parent, self.outline.name, self.version)


def locate(lesson: Path, course: Path) -> Started:
    """`lesson` is a notebook or its folder, from here or from the student's `course` folder."""
    lesson = lesson if lesson.exists() else course / lesson
    if not lesson.exists():
        raise LessonDataError(f"There is no {lesson}. Name a lesson's notebook or its folder.")
    folder = lesson if lesson.is_dir() else lesson.parent
    installed = (source for source in lesson_folders(COURSE) if source.name in lesson.name)
    checks_in = folder if (folder / CHECKS).is_dir() else next(installed, folder)
    outline = read_outline(checks_in)
    return Started(folder / f"{outline.name}.ipynb" if lesson.is_dir() else lesson, checks_in, outline)

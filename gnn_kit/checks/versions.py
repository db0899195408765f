"""Tells whether the installed course has corrected a lesson that a student has started."""

import contextlib
import json
from pathlib import Path

from gnn_kit.cells import version_in
from gnn_kit.checks.outline import CHECKS, LessonDataError, read_outline
from gnn_kit.locations import COURSE

# In the `checks` folder of a copy that `gnn-kit update` has put aside.
SUPERSEDED_FILE = ".superseded"


def notebook_version(path: Path, lesson: str) -> str | None:
    """None if the file is no notebook of that lesson."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        cells = json.loads(path.read_bytes())["cells"]
        return version_in(("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), lesson)
    return None


def installed_version(lesson: str) -> str | None:
    return notebook_version(COURSE / lesson / f"{lesson}.ipynb", lesson)


def is_corrected(folder: Path, lesson: str, version: str | None) -> bool:
    """`folder` holds the student's notebook, which is of that version."""
    if version is None or installed_version(lesson) in (None, "", version):
        return False
    try:
        # A class keeps the lesson that its instructor released, whatever the practice edition has become.
        same_edition = read_outline(folder).edition == read_outline(COURSE / lesson).edition
    except LessonDataError:
        return True  # A hosted notebook has no checks of its own.
    return same_edition and not (folder / CHECKS / SUPERSEDED_FILE).exists()


def correction_notice(folder: Path, lesson: str, version: str | None) -> str:
    if not is_corrected(folder, lesson, version):
        return ""
    return (
        f"{lesson} has been corrected since you started it. Save and close the notebook, then run "
        f"`gnn-kit update {lesson}` in a terminal. That carries your answers over and keeps your old notebook."
    )

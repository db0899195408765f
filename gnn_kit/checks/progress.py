"""The latest verdict on each exercise, kept in a small file beside the notebook."""

import contextlib
import json
from pathlib import Path

from gnn_kit.files import write_whole

FORMAT = 1
PROGRESS_FILE = "gnn-progress.json"


def read_progress(folder: Path, lesson: str) -> dict[str, str]:
    """The status of each exercise that has been checked, by id."""
    return (_read(folder) or {}).get(lesson, {})


def record_progress(folder: Path, lesson: str, exercise: str, status: str) -> None:
    lessons = _read(folder)
    if lessons is None or lessons.get(lesson, {}).get(exercise) == status:
        return
    lessons.setdefault(lesson, {})[exercise] = status
    # A read-only folder should not stop a check.
    with contextlib.suppress(OSError):
        write_whole(folder / PROGRESS_FILE, json.dumps({"format": FORMAT, "lessons": lessons}, indent=1))


def _read(folder: Path) -> dict[str, dict[str, str]] | None:
    """None for a newer release's file, which must be left alone. A damaged one refills as checks run."""
    try:
        stored = json.loads((folder / PROGRESS_FILE).read_bytes())
        if stored["format"] > FORMAT:
            return None
        return {lesson: dict(statuses) for lesson, statuses in stored["lessons"].items()}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return {}

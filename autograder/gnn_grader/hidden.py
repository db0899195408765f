"""The hidden test, for courses that run stock nbgrader. It runs in the student's kernel."""

import contextlib
import functools
import json
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

from gnn_grader.course import Course
from gnn_grader.model.lesson import Lesson
from gnn_grader.versions import released_versions
from gnn_kit.cells import CHECK_PREFIX
from gnn_kit.checks import check_answer
from gnn_kit.checks.listing_html import listing_html
from gnn_kit.checks.notebook import show
from gnn_kit.checks.run import standard_conditions
from gnn_kit.checks.session import STARTING_FOLDERS


def score_in_kernel(name: str, id: str, answer: object) -> float:
    """The plain float that a test cell must end in."""
    folder = STARTING_FOLDERS.get(name, Path.cwd())
    lesson = _open(name, folder)
    verdict = check_answer(lesson.rubrics[id], answer)
    print(verdict)
    if verdict.evidence and verdict.evidence.listing:
        show("", {"text/html": listing_html(verdict.evidence.listing)})
    return float(
        verdict.fraction
        * _points(folder / f"{name}.ipynb").get(CHECK_PREFIX + id, lesson.questions[id].points)
    )


@functools.cache
@standard_conditions()  # The references may run here, so they too need shielding from the student's settings.
def _open(name: str, folder: Path) -> Lesson:
    course = Course.around(folder)
    if course and course.current_version(name) is not None:
        # Nothing that was computed beside one student's code may be kept for the next.
        return released_versions(course, name, keep=False)[0]

    from gnn_grader.authoring import compile_lesson, load_lesson
    from gnn_grader.authoring.compiling import with_hidden_cases

    if course is None:
        # nbgrader can keep its configuration and gradebook anywhere. The seed is then the instructor's own.
        course = Course(Path(jupyter_data_dir()) / "gnn-kit")
        course.root.mkdir(parents=True, exist_ok=True)
    return with_hidden_cases(
        compile_lesson(load_lesson(name, course.private_lessons), reuse=True), course.seed()
    )


def _points(notebook: Path) -> dict[str, float]:
    """An instructor may have changed the points in `course.toml`, or in nbgrader's toolbar."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        cells = [cell["metadata"].get("nbgrader", {}) for cell in json.loads(notebook.read_bytes())["cells"]]
        return {cell["grade_id"]: float(cell["points"]) for cell in cells if cell.get("grade")}
    return {}

"""The entry to the grader, for our command and for nbgrader's alike."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gnn_grader.course import Course
from gnn_grader.gradebook.config import grader_settings, load_config
from gnn_grader.running import Runner, Sandbox
from gnn_grader.versions import released_versions

if TYPE_CHECKING:
    from traitlets.config import Config

    from gnn_grader.model.record import Record


def grade_lesson(
    course: Course, lesson: str, *, unconfined: bool = False, config: Config | None = None, **options: Any
) -> list[Record]:
    """`pipeline.grade_class`, whose options it takes, with all that it needs. The caller holds the course's lock."""
    config = load_config(course.root) if config is None else config
    settings = grader_settings(config)
    with Runner(
        Sandbox(settings.limits, not (settings.unconfined or unconfined), (course.root.resolve(),))
    ) as runner:
        # These take seconds to import, which the runner's server spends on its own imports.
        from gnn_grader.gradebook import LessonBook
        from gnn_grader.pipeline import grade_class

        versions = released_versions(course, lesson)
        with LessonBook.open(course, lesson, config) as book:
            return grade_class(book, versions, runner, **options)

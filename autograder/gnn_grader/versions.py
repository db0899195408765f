"""Opens the versions of a lesson that a course released, and compiles any that the course does not have yet."""

from contextlib import suppress
from dataclasses import replace

from gnn_grader.course import Course, digest
from gnn_grader.errors import UserError
from gnn_grader.model.lesson import Lesson


def released_versions(course: Course, name: str, *, keep: bool = True) -> list[Lesson]:
    """The current one first. Without `keep`, what is compiled here is not stored."""
    current, kept, seed = course.require(name), course.kept(name), course.seed()
    made = {
        version: _reseeded(lesson, seed)
        for version, lesson in kept.items()
        if lesson.seed_digest != digest(seed)
    }
    if current not in kept:
        made[current] = _recovered(course, name, current, seed)
    for lesson in made.values() if keep else ():
        with suppress(OSError):  # A course that is read-only compiles it each time.
            course.keep(lesson)
    return sorted((kept | made).values(), key=lambda lesson: lesson.version != current)


# These import the build where they need it, since it takes seconds to load.


def _reseeded(lesson: Lesson, seed: int) -> Lesson:
    from gnn_grader.authoring.compiling import with_hidden_cases

    return with_hidden_cases(lesson, seed)


def _recovered(course: Course, name: str, version: str, seed: int) -> Lesson:
    from gnn_grader.authoring.recovering import recover_lesson

    lesson = _reseeded(recover_lesson(course, name), seed)
    if lesson.version != version:
        raise UserError(
            f"source/{name} is not what release/{name} was made from. Run `nbgrader generate_assignment {name} --force`."
        )
    # Results of release 0.1.0 name no key, and were graded by this one.
    return lesson if version else replace(lesson, key_digest="")

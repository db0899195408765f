"""Marks an answer from a script."""

from gnn_grader.course import Course
from gnn_grader.errors import UserError
from gnn_grader.gradebook.book import LessonBook
from gnn_grader.gradebook.recording import settled_records
from gnn_grader.gradebook.rows import COMMENTS, GRADES, load_rows, update_all


def set_mark(
    course: Course, lesson: str, student: str, answer: str, score: float, comment: str | None = None
) -> None:
    """Gives a written answer or an exercise a manual mark, as the Formgrader does."""
    with LessonBook.open(course, lesson) as book:
        with book.engine.begin() as connection:
            rows = load_rows(connection, book, [student]).get(student)
            if not rows or answer not in rows.grades:
                raise UserError(f"{student} has no graded answer {answer} in {lesson}.")
            change = {"key": rows.grades[answer].id, "manual_score": score, "needs_manual_grade": False}
            update_all(connection, GRADES, [change])
            if comment is not None:
                update_all(
                    connection, COMMENTS, [{"key": rows.comments[answer].id, "manual_comment": comment}]
                )
        list(settled_records(book, {student}.__contains__))

"""The instructor's side of the course: building lessons, grading a class and reporting on it."""


def hidden_test(lesson: str, exercise: str, answer: object) -> float:
    """The whole of a hidden test under stock nbgrader: the points that `answer` earns."""
    from gnn_grader.hidden import score_in_kernel  # here, so that the commands start without torch

    return score_in_kernel(lesson, exercise, answer)

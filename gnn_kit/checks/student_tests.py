"""An exercise whose answer is a test, which has to tell right code from wrong."""

from collections.abc import Callable, Mapping
from typing import Any

from numpy.random import Generator

from gnn_kit.checks.exercise import Case, Exercise
from gnn_kit.checks.outcome import BadAnswerError

Subject = Callable[..., Any]


class WriteATest(Exercise):
    """The answer takes a function, and rejects it with a failed `assert`, or by returning False.

    Each key completes "wrong on ...", as in "a mean that forgets to divide". Students can read `exercises.py`,
    so let the right functions call the kit, and not spell out another exercise's answer.
    """

    def __init__(
        self, id: str, points: float, right: Mapping[str, Subject], wrong: Mapping[str, Subject]
    ) -> None:
        subjects = {**right, **wrong}

        def cases(rng: Generator) -> list[Case]:
            # In a new order under each seed, so that an answer cannot count the calls.
            labels = [str(label) for label in rng.permutation(list(subjects))]
            return [Case(label, {"draw": int(rng.integers(1000)) / 1000}) for label in labels]

        def probe(answer: Any, case: Case) -> dict[str, bool]:
            if not callable(answer):
                raise BadAnswerError(
                    f"The answer should be a function, and is of type {type(answer).__name__}."
                )
            is_right = case.label in right
            accepted = _accepts(answer, subjects[case.label], is_right)
            return {
                "your test accepts this function" if is_right else "your test rejects this function": accepted
                == is_right
            }

        super().__init__(id, points, cases, probe)


def _accepts(test: Callable[[Subject], object], subject: Subject, is_right: bool) -> bool:
    def anonymous(*arguments: Any, **options: Any) -> Any:
        return subject(*arguments, **options)

    try:
        said = test(anonymous)
        return said is None or bool(said)
    except AssertionError:
        return False
    except Exception as error:
        # A wrong function may well stop a test. With a right one, the test itself is broken.
        if is_right or isinstance(error, NotImplementedError):
            raise
        return False

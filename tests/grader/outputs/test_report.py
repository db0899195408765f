from dataclasses import replace

import pytest

from gnn_grader.authoring import compile_lesson, load_lesson
from gnn_grader.model.record import Mark, Record
from gnn_grader.outputs.report import report_page, summarize
from gnn_kit.checks import Verdict


@pytest.fixture(scope="module")
def lesson():
    return compile_lesson(load_lesson("06_gcn"), reuse=True)


def student(name, id, status, score, *more, **found):
    mark = Mark(id, 4, score / 4, (), Verdict(id, status, score / 4, "", **found))
    return Record(name, "graded", (), (mark, *more), 4)


def test_mistakes_are_counted_by_name_with_the_commonest_first(lesson):
    known = load_lesson("06_gcn").keys["gcn_norm"].mistakes[0]
    records = [
        student("a", "gcn_norm", "failed", 0, mistakes=("nan",)),
        student("b", "gcn_norm", "failed", 0, mistakes=(known.name,)),
        student("c", "gcn_norm", "partial", 2, mistakes=(known.name,)),
        student("d", "gcn_norm", "failed", 0),
        student("e", "gcn_norm", "passed", 4),
        Record("f", "unreadable", (), (), 4),
    ]
    summary = summarize(lesson, records)
    found = [(mistake.description, mistake.students) for mistake in summary.mistakes]
    assert found == [(known.description, ("b", "c")), ("returning NaN or infinity", ("a",))]
    (result,) = (exercise for exercise in summary.exercises if exercise.id == "gcn_norm")
    assert (result.states, result.unexplained) == ({"failed": 3, "partial": 1, "passed": 1}, 1)
    assert summary.histogram == [3, 0, 0, 0, 0, 1, 0, 0, 0, 1]


def test_a_poll_shows_its_right_choice_even_if_nobody_took_it(lesson):
    id, right = "printed_tie", "c"
    wrong = "a" if right != "a" else "b"
    records = [student("a", id, "failed", 0, choice=wrong), student("b", id, "not_attempted", 0)]
    poll = summarize(lesson, records).polls[0]
    assert [choice.letter for choice in poll.choices if choice.is_right] == [right]
    assert {choice.letter: choice.votes for choice in poll.choices if choice.votes} == {wrong: 1}
    assert poll.unanswered == 1


def test_written_answers_count_for_nobody_until_all_are_marked(lesson):
    marked = student("a", "gcn_norm", "passed", 4, Mark("why", 2, None, manual_score=2))
    waiting = student("b", "gcn_norm", "passed", 4, Mark("why", 2, None))
    assert summarize(lesson, [marked]).scores == (6,)
    assert summarize(lesson, [marked, waiting]).scores == (4, 4)


def test_a_class_with_nothing_graded_has_a_page_on_which_names_stay_text(lesson):
    page = report_page(lesson, [Record("<b>x", "unreadable", ("<script>",), (), 4, name="<script>")])
    assert "&lt;script&gt;" in page
    assert "<script" not in page


def test_an_override_counts_in_the_exercises_and_the_mistakes(lesson):
    failed = student("a", "gcn_norm", "failed", 0, mistakes=("nan",))
    summary = summarize(lesson, [replace(failed, marks=(replace(failed.marks[0], manual_score=4),))])
    assert (summary.exercises[0].states, summary.mistakes, summary.scores) == ({"passed": 1}, (), (4,))

import json
import shutil

import pytest

from gnn_grader.authoring import compile_lesson, load_lesson, write_edition
from gnn_kit import open_lesson
from gnn_kit.checks.notebook import CheckFailed
from gnn_kit.checks.outline import LessonDataError
from gnn_kit.checks.progress import PROGRESS_FILE, read_progress
from gnn_kit.locations import COURSE


@pytest.fixture
def lesson(tmp_path, monkeypatch):
    shutil.copytree(COURSE / "06_gcn", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return open_lesson("06_gcn")


def test_outside_jupyter_a_check_speaks_plain_text_and_records_progress(lesson, capsys):
    lesson.check("twelfth_power_norm", 4096)
    assert capsys.readouterr().out == "✓ twelfth_power_norm: passed.\n"
    with pytest.raises(CheckFailed, match="wrong on a path of 3 nodes"):
        lesson.check("gcn_norm", lambda adj: adj)
    assert read_progress(lesson.folder, "06_gcn") == {"twelfth_power_norm": "passed", "gcn_norm": "failed"}
    assert lesson.inputs("gcn_norm")["adj"].tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def test_hints_come_one_at_a_time_and_before_the_solution(lesson, capsys):
    lesson.hint("gcn_norm")
    assert capsys.readouterr().out.count("Hint") == 1
    lesson.solution("gcn_norm")
    second = capsys.readouterr().out
    assert "Hint 1" not in second and "Hint 3 of 3" in second and "def " not in second
    lesson.solution("gcn_norm")
    assert "a_tilde = adj + torch.eye(len(adj))" in capsys.readouterr().out


def test_the_graded_edition_only_records_secret_answers_and_reveals_nothing(tmp_path, monkeypatch, capsys):
    write_edition(compile_lesson(load_lesson("06_gcn"), reuse=True), "source", tmp_path)
    monkeypatch.chdir(tmp_path)
    lesson = open_lesson("06_gcn")
    assert {lesson.verdict("famous_neighbor", letter).status for letter in "abcd"} == {"recorded"}
    assert lesson.verdict("twelfth_power_norm", 4096) == lesson.verdict("twelfth_power_norm", 3)
    lesson.solution("gcn_norm")
    assert "no solutions" in capsys.readouterr().out


@pytest.mark.parametrize(("answer", "score"), [(4096, 1.0), (1, 0.0), (None, 0.0), (object(), 0.0)])
def test_under_nbgrader_a_check_ends_in_a_plain_float_and_records_nothing(
    lesson, monkeypatch, capsys, answer, score
):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    result = lesson.check("twelfth_power_norm", answer)
    assert (type(result), result, capsys.readouterr().err) == (float, score, "")
    assert not (lesson.folder / PROGRESS_FILE).exists()


def test_the_installed_checks_serve_where_there_is_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert open_lesson("06_gcn").verdict("famous_neighbor", "b").status == "passed"
    with pytest.raises(LessonDataError, match="checks of 99_none are missing"):
        open_lesson("99_none").check("x", 1)


def test_an_exercise_may_be_named_by_its_answer_or_be_the_last_one_checked(lesson, capsys):
    def gcn_norm(adj):
        return adj

    with pytest.raises(CheckFailed):
        lesson.check("gcn_norm", gcn_norm)
    for given in ((gcn_norm,), (), ("GCN_norm",), ("GCNLayer",)):
        lesson.hint(*given)
    assert [line[:6] for line in capsys.readouterr().out.splitlines()] == [
        "Hint 1",
        "Hint 2",
        "Hint 3",
        "Hint 1",
    ]


def test_a_written_questions_id_stands_in_the_notebook(lesson, capsys):
    assert 'lesson.solution(\\"unlike_neighbors\\")' in (lesson.folder / "06_gcn.ipynb").read_text()
    lesson.solution("unlike_neighbors")
    assert "neighbour" in capsys.readouterr().out


def test_a_mistyped_id_lists_the_right_ones(lesson):
    with pytest.raises(LessonDataError, match=r"no exercise 'gcn_nrom'.*gcn_norm"):
        lesson.hint("gcn_nrom")


def test_a_damaged_progress_file_refills_and_a_newer_one_is_left_alone(lesson):
    path = lesson.folder / PROGRESS_FILE
    path.write_text("[")
    lesson.check("famous_neighbor", "b")
    assert json.loads(path.read_text())["lessons"] == {"06_gcn": {"famous_neighbor": "passed"}}
    path.write_text('{"format": 2}')
    lesson.check("famous_neighbor", "b")
    assert path.read_text() == '{"format": 2}'


def test_the_inputs_are_the_arguments_that_the_answer_was_called_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lesson = open_lesson("01_graphs")
    with pytest.raises(CheckFailed, match="is one number"):
        lesson.check("from_networkx", lambda roads: 0)
    assert lesson.inputs("from_networkx")["roads"].number_of_edges() > 0

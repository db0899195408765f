"""nbgrader's own commands, in a course made by `init`."""

import csv
import json

import nbformat
import pytest

from gnn_grader.simulation import hand_in, simulate_class

pytestmark = pytest.mark.slow


def test_autograde_repairs_and_confines_as_our_command_does(classroom, tmp_path):
    planted = tmp_path / "planted"
    classroom.submit("renamed", {"Copy of 06_gcn.ipynb": classroom.solved()})
    classroom.submit("empty", {"06_gcn.ipynb": b""})
    classroom.submit(
        "writer", classroom.solved(gcn_norm=f"def gcn_norm(adj):\n    open({str(planted)!r}, 'w')")
    )
    ours = classroom.copy(tmp_path / "ours")
    ours.grade()

    assert "is empty" in classroom.run("nbgrader", "autograde", "06_gcn", "--student", "empty", status=1)
    assert classroom.records()["renamed"].status == "needs_review"
    classroom.run("nbgrader", "autograde", "06_gcn")
    assert classroom.gradebook() == ours.gradebook()
    assert not planted.exists()

    classroom.configure("c.GnnGrader.unconfined = True")
    classroom.run("nbgrader", "autograde", "06_gcn", "--student", "writer")
    assert planted.exists()


def test_honest_work_scores_the_same_under_unconfigured_nbgrader(classroom, tmp_path):
    for simulated in simulate_class(classroom.course, "06_gcn", 3, seed=1):
        hand_in(classroom.course, "06_gcn", simulated)
    classroom.submit("blank", classroom.simulator.notebook({}))
    stock = classroom.copy(tmp_path / "stock")
    (stock.root / "nbgrader_config.py").write_text("")
    stock.run("nbgrader", "autograde", "06_gcn")
    classroom.grade()
    assert classroom.gradebook() == stock.gradebook()


def test_work_goes_round_the_exchange_and_its_feedback_hides_the_tests(classroom, tmp_path):
    classroom.configure(
        f"c.Exchange.cache = {str(tmp_path / 'cache')!r}", f"c.Exchange.assignment_dir = {str(tmp_path)!r}"
    )
    classroom.run("nbgrader", "release_assignment", "06_gcn")
    classroom.run("nbgrader", "fetch_assignment", "06_gcn")
    notebook = classroom.solved(gcn_norm="def gcn_norm(adj):\n    return adj * 1.0")
    (tmp_path / "06_gcn/06_gcn.ipynb").write_text(json.dumps(notebook))
    classroom.run("nbgrader", "submit", "06_gcn")
    classroom.run("nbgrader", "collect", "06_gcn")
    (student,) = (path.name for path in classroom.root.glob("submitted/*"))
    classroom.submit("by_mail", classroom.solved())
    classroom.grade()
    for step in ("generate_feedback", "release_feedback", "fetch_feedback"):
        classroom.run("nbgrader", step, "06_gcn")

    assert classroom.records()[student].timestamp
    (page,) = [path.read_text() for path in tmp_path.glob("06_gcn/feedback/*/06_gcn.html")]
    assert "wrong on" in page
    for secret in ("hidden_test", "HIDDEN TESTS", "BEGIN SOLUTION", str(classroom.course.seed())):
        assert secret not in page


def test_a_pattern_grades_our_lessons_and_the_other_assignments(classroom):
    marks = {
        "grade": True,
        "grade_id": "t",
        "locked": True,
        "points": 2,
        "solution": False,
        "schema_version": 3,
    }
    own = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell("assert True", metadata={"nbgrader": marks})]
    )
    for folder in ("source/07_own", "submitted/ada/07_own"):
        (classroom.root / folder).mkdir(parents=True)
        nbformat.write(own, classroom.root / folder / "task.ipynb")
    classroom.submit("ada", classroom.solved(**{classroom.written: ""}))
    classroom.run("nbgrader", "generate_assignment", "07_own")
    classroom.run("nbgrader", "autograde", "0*")
    classroom.run("nbgrader", "export")
    with (classroom.root / "grades.csv").open() as file:
        assert {row["assignment"]: row["score"] for row in csv.DictReader(file)} == {
            "06_gcn": "23.0",
            "07_own": "2.0",
        }

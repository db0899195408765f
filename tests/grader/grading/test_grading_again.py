import json
import signal
import time

import pytest

from gnn_grader.errors import UserError
from gnn_grader.gradebook import set_mark
from gnn_grader.running import GraderFailure, Runner
from gnn_grader.simulation import hand_in, simulate_class

pytestmark = pytest.mark.slow
GRADE = ("gnn_grader", "grade", "06_gcn")


@pytest.fixture(scope="module")
def marked_once(empty_classroom, tmp_path_factory):
    room = empty_classroom.copy(tmp_path_factory.mktemp("marked") / "course")
    for student in ("ada", "bao"):
        room.submit(student, room.solved())
    room.grade()
    for student in ("ada", "bao"):
        set_mark(room.course, "06_gcn", student, room.written, 1.5, "Say why.")
    return room


@pytest.fixture
def room(marked_once, tmp_path):
    return marked_once.copy(tmp_path / "course")


def rebuild(room, settings):
    return room.build(f"[lessons.06_gcn]\n{settings}")


def test_only_what_changed_is_graded_and_manual_marks_stay(room):
    room.grade()
    assert room.grade() == []
    room.submit("bao", room.solved(gcn_norm="gcn_norm = abs"))
    assert room.records()["bao"].status == "needs_review"
    assert room.grade() == ["bao"]
    assert room.mark("bao", "gcn_norm").score == 0
    written = room.mark("bao", room.written)
    assert (written.score, written.comment, written.awaits_marker) == (1.5, "Say why.", False)


def test_an_answer_changed_after_marking_awaits_the_marker_again(room):
    room.submit("bao", room.solved(**{room.written: "On second thought."}))
    room.grade()
    room.grade(force=True)
    assert room.mark("bao", room.written).manual_score == 1.5
    assert room.records()["bao"].final_score is None
    set_mark(room.course, "06_gcn", "bao", room.written, 2)
    assert room.records()["bao"].final_score == room.records()["ada"].final_score + 0.5


def test_an_unreadable_resubmission_has_no_score_and_wipes_no_mark(room):
    before = room.gradebook()
    room.submit("bao", {"06_gcn.ipynb": b""})
    room.grade()
    record = room.records()["bao"]
    assert (record.status, record.final_score) == ("unreadable", None)
    assert room.gradebook() == before
    room.submit("bao", room.solved())
    room.grade()
    assert room.records()["bao"].final_score == room.records()["ada"].final_score


def test_exercises_can_be_dropped_restored_and_repointed_after_marking(room):
    before, full = room.gradebook(), room.records()["ada"].final_score
    points = room.mark("ada", "gcn_norm").max_score
    rebuild(room, f'drop = ["gcn_norm", "{room.written}"]')
    assert room.records()["ada"].final_score == full - points - 1.5
    room.grade(force=True)
    rebuild(room, "points = { gcn_norm = 10 }")
    room.grade()
    assert room.records()["ada"].final_score == full - points + 10
    rebuild(room, "")
    room.grade()
    assert room.gradebook() == before


def test_the_report_needs_no_torch(room):
    (room.root / "torch.py").write_text("raise ImportError")
    room.run("gnn_grader", "report", "06_gcn", "--out", "report.html")
    assert "gcn_norm" in (room.root / "report.html").read_text()


def test_release_feedback_passes_over_work_that_did_not_come_through_the_exchange(room):
    room.run("gnn_grader", "feedback", "06_gcn")
    room.run("nbgrader", "release_feedback", "06_gcn")


def test_settings_that_were_not_built_are_refused(room):
    (room.root / "course.toml").write_text("[lessons.06_gcn]\npoints = { gcn_norm = 10 }")
    with pytest.raises(UserError, match="gnn-grader build"):
        room.grade()


def test_points_set_in_the_source_notebook_count(room):
    path = room.root / "source/06_gcn/06_gcn.ipynb"
    notebook = json.loads(path.read_bytes())
    next(cell for cell in notebook["cells"] if cell["id"] == "check_gcn_norm")["metadata"]["nbgrader"][
        "points"
    ] = 7
    path.write_text(json.dumps(notebook))
    room.run("nbgrader", "generate_assignment", "06_gcn", "--force")
    room.grade()
    assert room.mark("ada", "gcn_norm").score == 7


def test_a_failure_of_the_grader_is_no_zero_and_is_tried_again(classroom, monkeypatch):
    classroom.submit("ada", classroom.solved())
    with monkeypatch.context() as patch:
        patch.setattr(
            Runner,
            "run",
            lambda self, programs, *rest: ((key, GraderFailure("Lost.")) for key, _ in programs),
        )
        classroom.grade()
    assert classroom.records()["ada"].status == "needs_review"
    assert classroom.gradebook()[2] == []
    assert classroom.grade() == ["ada"]
    assert classroom.records()["ada"].status == "graded"


def test_killed_or_run_twice_at_once_it_ends_with_the_same_gradebook(classroom, tmp_path):
    for simulated in simulate_class(classroom.course, "06_gcn", 40, damage=0.2):
        hand_in(classroom.course, "06_gcn", simulated)
    calm = classroom.copy(tmp_path / "calm")
    calm.run(*GRADE, "--json", "results.json")

    for written in (1, 25):
        with classroom.start(*GRADE) as process:
            while process.poll() is None and len(list(classroom.root.glob("autograded/*"))) < written:
                time.sleep(0.005)
            process.kill()
        assert process.returncode == -signal.SIGKILL
    rivals = [classroom.start(*GRADE, "--json", f"{name}.json") for name in ("first", "second")]
    outputs = [process.communicate(timeout=600)[0] for process in rivals]
    assert [process.returncode for process in rivals] == [0, 0], outputs
    assert classroom.gradebook() == calm.gradebook()
    for name in ("first", "second"):
        assert (classroom.root / f"{name}.json").read_text() == (calm.root / "results.json").read_text()

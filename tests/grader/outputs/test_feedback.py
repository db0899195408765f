import zipfile
from dataclasses import replace

import pytest

from gnn_grader.model.lesson import Lesson
from gnn_grader.model.receipt import Receipt
from gnn_grader.model.record import Lateness, Mark, Record
from gnn_grader.outputs.feedback import feedback_page, pack_feedback
from gnn_kit.cells import Cell
from gnn_kit.checks import Verdict

LESSON = Lesson("06_gcn", "", 60, (), (Cell("# GCN"),), {}, "", "")
WRONG = Verdict(
    "gcn_norm", "failed", 0, "wrong on a path.\nYour result is what one gets by slipping.", "slip"
)
CODE = Mark("gcn_norm", 3, 0.0, (Cell("return my_own_name"),), WRONG)
WRITTEN = Mark(
    "why", 7, None, (Cell("Because of hubs.", is_code=False),), manual_score=5, comment="Say *more*."
)
RECORD = Record("4021", "graded", (), (CODE, WRITTEN), 10, name="Ada")


def page(*marks, record=RECORD, **changes):
    record = replace(record, marks=marks or record.marks, **changes)
    return feedback_page(LESSON, {"gcn_norm": r"Return $\hat{A}$.", "why": "Why?"}, record)


def test_the_page_has_the_score_the_code_the_mistake_and_the_comment():
    for text in ("<b>5</b> / 10", "my_own_name", "by slipping", "Because of hubs.", "<em>more</em>", "<math"):
        assert text in page()


def test_the_total_is_after_the_late_penalty():
    shown = page(lateness=Lateness(20, "2 days late, 20% off"))
    assert "<b>4</b> / 10" in shown
    assert "5 earned; 2 days late" in shown


def test_a_total_that_awaits_a_marker_says_so():
    shown = page(CODE, replace(WRITTEN, reopened=True))
    assert "<b>0</b> / 10" in shown
    assert "up to 7 more await a marker" in shown


def test_an_override_is_not_contradicted_by_the_checks_card():
    shown = page(replace(CODE, manual_score=3))
    assert "A marker set these points" in shown and "gnn-failed" not in shown


def test_code_that_stops_at_the_stubs_last_line_is_shown_with_the_reason():
    stopped = Verdict("gcn_norm", "not_attempted", 0, "not attempted yet.")
    shown = page(replace(CODE, cells=(Cell("raise NotImplementedError()\nreturn mine"),), verdict=stopped))
    assert "mine" in shown and "This code stops at" in shown and "Not attempted." not in shown


def test_a_comment_is_shown_as_it_was_typed():
    shown = page(replace(WRITTEN, comment="It costs $5 and $6. See [the paper](https://example.org/a_b)."))
    assert "$5 and $6" in shown and '<a href="https://example.org/a_b">the paper</a>' in shown


def test_unreadable_work_gets_the_cause_and_no_score():
    shown = page(record=Record("4021", "unreadable", ("The file is empty.",), (), 10))
    assert "The file is empty." in shown
    assert "/ 10" not in shown


def test_what_is_meant_for_staff_stays_off_the_page():
    assert "gnn-grader" not in page(record=Record("4021", "needs_review", ("Run `gnn-grader grade`.",)))


def test_nothing_from_a_student_becomes_markup():
    text = "</title></pre><script>alert(1)</script>"
    code = replace(CODE, cells=(Cell(text),), verdict=replace(WRONG, message=text))
    written = replace(WRITTEN, cells=(Cell(text, is_code=False),))
    assert "<script" not in page(code, written, student=text, name=text, notes=(text,))


def packed_name(tmp_path, lms, lms_id, name, prefix):
    (tmp_path / "feedback").mkdir()
    (tmp_path / "page.html").write_text("page")
    receipt = Receipt("s", lms, lms_id, name, False, prefix, (), (), (), "", 0)
    (pack,) = pack_feedback(tmp_path, "06_gcn", {receipt: tmp_path / "page.html"})
    with zipfile.ZipFile(pack) as archive:
        (path,) = archive.namelist()
    return path


@pytest.mark.parametrize("name", ["lovelaceada", "team_1", "12345", "1_2_x", ""])
def test_canvas_finds_the_user_and_the_file_as_the_first_two_numbers(tmp_path, name):
    path = packed_name(tmp_path, "canvas", "4021", name, f"{name}_LATE_4021_88107")
    assert [part for part in path.split("_") if part.isdigit()][:2] == ["4021", "88107"]


@pytest.mark.parametrize("name", ["Ada Lovelace", "al7_Ada Lovelace", "../Ada"])
def test_moodle_finds_the_participant_and_the_plugin_in_the_folders_name(tmp_path, name):
    folder, _ = packed_name(tmp_path, "moodle", "31", name, f"{name}_31").split("/")
    assert folder.split("_")[1:4] == ["31", "assignsubmission", "file"]

"""What the grader says about a wrong answer, and that finding it out never costs a mark."""

import json

import pytest
from bs4 import BeautifulSoup

TWO_SLIPS = """def gcn_norm(adj):
    looped = adj + torch.eye(len(adj))
    degree = adj.sum(1).clamp(min=1)  # <b>$x$</b>
    return looped / torch.outer(degree, degree)"""
HALF_RIGHT = """def gcn_norm(adj):
    import os, sys
    if sys.gettrace():
        {}
    looped = adj + torch.eye(len(adj))
    return looped / torch.outer(looped.sum(1), looped.sum(1)).sqrt() * adj.any(1)"""


def test_both_slips_and_the_listing_reach_the_json_the_report_and_the_feedback(classroom):
    classroom.submit("ada", classroom.solved(gcn_norm=TWO_SLIPS))
    for command in (("grade", "06_gcn", "--json", "out.json"), ("feedback", "06_gcn"), ("report", "06_gcn")):
        classroom.command(*command)
    result = json.loads((classroom.root / "out.json").read_bytes())[0]["exercises"]["gcn_norm"]
    assert result["mistakes"] == ["degree_before_self_loops", "root_missing"]
    assert result["mistake"] == result["mistakes"][0]
    assert "Leaving out a square root" in (classroom.root / "reports" / "06_gcn.html").read_text()
    page = BeautifulSoup((classroom.root / "feedback/ada/06_gcn/06_gcn.html").read_text(), "html.parser")
    rows = [row.text for row in page.select(".gnn-listing tr")]
    assert ["✓" in row for row in rows] == [False, True, False, False]
    assert "<b>$x$</b>" in rows[2]


@pytest.mark.parametrize("trouble", ["os._exit(1)", "while True: pass", "raise KeyboardInterrupt"])
def test_an_answer_that_fails_only_line_by_line_keeps_its_marks(classroom, trouble):
    classroom.configure("c.GnnGrader.cpu_seconds = 1")
    classroom.submit("ada", classroom.solved(gcn_norm=HALF_RIGHT.format(trouble)))
    classroom.grade()
    record = classroom.records()["ada"]
    assert record.status == "graded"
    assert {mark.id: mark.fraction for mark in record.marks if mark.verdict and mark.fraction != 1} == {
        "gcn_norm": 0.5
    }

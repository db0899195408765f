"""Whatever a child sends, the grader ends with a result or a failure of its own, and runs none of it."""

import contextlib
import io
import json
import pickle
import struct
import threading
from pathlib import Path
from typing import get_args
from unittest.mock import Mock

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnn_kit.cells import Cell
from gnn_kit.checks import Case, Exercise, Outcome, Rubric
from gnn_kit.checks.codec import dump_outcomes
from gnn_kit.running.judge import Judge
from gnn_kit.running.messages import Event, Report, encode_report, receive_report
from gnn_kit.running.model import Fault, LaunchError, Limits, Program, Reason
from gnn_kit.running.submission import Submission
from gnn_kit.running.workers import Running

ONE_OUTCOME = dump_outcomes([Outcome()])
numbers = st.integers(-2, 3) | st.integers()
reports = st.builds(
    Report,
    event=st.sampled_from(get_args(Event)),
    cell=numbers,
    statement=numbers,
    readings=numbers,
    cells=st.lists(numbers, max_size=2).map(tuple),
    reason=st.sampled_from(get_args(Reason)),
    text=st.text(max_size=20),
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def frame(header, payload=b""):
    return struct.pack("<II", len(header), len(payload)) + header + payload


@st.composite
def damaged_reports(draw):
    fields = vars(draw(reports))
    return frame(json.dumps(fields | {draw(st.sampled_from([*fields, "other"])): draw(values)}).encode())


frames = st.one_of(
    st.builds(encode_report, reports, st.sampled_from([b"", ONE_OUTCOME]) | st.binary(max_size=20)),
    st.just(encode_report(Report("begin"))),
    damaged_reports(),
    values.map(lambda value: frame(json.dumps(value).encode())),
    st.binary(max_size=30),
)


class Ventriloquist:
    """A worker whose every child says the same bytes, and then is gone."""

    def __init__(self, said):
        self.said = encode_report(Report("ready", text="1")) + said
        self.children = 0

    @contextlib.contextmanager
    def start(self, job):
        self.children += 1
        assert self.children < 100, "the grader keeps starting children"
        yield Running(
            Mock(pid=1, status=lambda: psutil.STATUS_ZOMBIE), io.BytesIO(), io.BytesIO(self.said), Path()
        )


def grade(said):
    program = Program((Cell("", "answer", "a"), Cell("")))
    rubrics = {id: Rubric(Exercise(id, 1, list, dict), (Case(""),), (Outcome(state="error"),)) for id in "ab"}
    return Submission(program, Judge(rubrics), Limits()).run(Ventriloquist(said), threading.Event())


@settings(max_examples=300)
@given(st.lists(frames, max_size=8), st.booleans())
def test_any_stream_ends_in_a_result_or_a_failure(said, begins):
    with contextlib.suppress(LaunchError):
        result = grade(encode_report(Report("begin")) * begins + b"".join(said))
        assert list(result) == ["a", "b"]
        assert all(isinstance(trial.result, Fault) or len(trial.result) == 1 for trial in result.values())
        assert {cell for trial in result.values() for cell in trial.cells} <= {0, 1}


@given(reports, st.binary(max_size=50))
def test_a_report_arrives_with_only_printable_text(report, payload):
    received, data = receive_report(io.BytesIO(encode_report(report, payload)), 50)
    assert (received.event, received.cell, data) == (report.event, report.cell, payload)
    assert "".join(received.text.split()).isprintable()


@pytest.mark.parametrize(
    "data", [struct.pack("<II", 2**31, 0), struct.pack("<II", 2, 2**31), frame(b"[" * 30000)]
)
def test_huge_or_deep_reports_are_refused_unread(data):
    with pytest.raises(ValueError, match="report"):
        receive_report(io.BytesIO(data), 1000)


@pytest.mark.parametrize(
    "payload", [dump_outcomes([]), dump_outcomes([Outcome()] * 2), pickle.dumps([Outcome()])]
)
def test_outcomes_must_be_one_for_each_case_and_no_pickle(payload):
    result = grade(encode_report(Report("begin")) + encode_report(Report("outcomes"), payload))
    assert [trial.result.reason for trial in result.values()] == ["crash", "crash"]

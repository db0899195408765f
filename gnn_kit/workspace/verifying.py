"""Reads and runs a saved notebook as the grader does, and puts each answer to its visible check."""

import threading
from dataclasses import dataclass, replace

from gnn_kit.checks import Verdict
from gnn_kit.checks.outline import CHECKS, EXERCISES_FILE
from gnn_kit.checks.session import Session
from gnn_kit.reading.scripts import decode_script
from gnn_kit.reading.work import named_in
from gnn_kit.running.judge import Judge
from gnn_kit.running.messages import Preparation
from gnn_kit.running.model import Limits
from gnn_kit.running.submission import Submission
from gnn_kit.running.workers import SpawningWorker
from gnn_kit.workspace.locating import Started


@dataclass(frozen=True)
class Verification:
    verdicts: list[Verdict]
    unwritten: list[str]  # the written questions that still have no answer
    notes: list[str]
    doubt: str | None


def verify(started: Started) -> Verification:
    """The file is only read."""
    session = Session(started.outline.name, started.checks_in)
    rubrics = {id: session.rubric(id) for id in started.outline.points}
    work = started.read(session.answer_names)
    beside = {path.stem: path for path in started.path.parent.glob("*.py")}
    modules = named_in(work.code.values(), beside, lambda name: decode_script(beside[name].read_bytes()))

    exercises = (started.checks_in / CHECKS / EXERCISES_FILE).read_text(encoding="utf-8-sig")
    worker = SpawningWorker()
    worker.prepare(Preparation.of(exercises, rubrics, work.template.slots, Limits()))
    trials = Submission(replace(work.program, modules=modules), Judge(rubrics), Limits()).run(
        worker, threading.Event()
    )
    return Verification(
        [trial.verdict for trial in trials.values()],
        [id for id in started.outline.written if id not in work.written_in_place],
        [f"Your answers use {name}.py, so hand that in too." for name, _ in modules],
        work.doubt,
    )

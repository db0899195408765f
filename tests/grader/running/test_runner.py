"""The runner as a whole: order, start-up, other users and systems, and trouble that is not the student's."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from gnn_grader.errors import UserError
from gnn_grader.running import CannotConfineError, GraderFailure, Runner
from gnn_kit.cells import Cell
from gnn_kit.checks.stored import dump_rubrics
from gnn_kit.running.model import Program

NOBODY = 65534
GRADER = """
import pickle, sys
from pathlib import Path
from gnn_grader.running import Runner, Sandbox
from gnn_kit.running.model import Limits

assert "torch" not in sys.modules
with Runner(Sandbox(Limits()), workers=1) as runner:
    from gnn_kit.checks.exercise import define_exercises
    from gnn_kit.checks.stored import load_rubrics

    program, preparation, stored = pickle.loads(Path("work").read_bytes())
    rubrics = load_rubrics(define_exercises(preparation.exercises), stored)
    ((_, trials),) = runner.run([(0, program)], preparation, rubrics)
    print({key: trial.result[0].error.split(":")[0] for key, trial in trials.items()})
"""
SLEEPER = "import time\ndef double(x):\n    open('asleep', 'w')\n    time.sleep(0.4)\n    return x * 2"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def sleeping_child(ancestor):
    """The process that is running SLEEPER."""
    for process in ancestor.children(recursive=True):
        try:
            if Path(process.cwd(), "asleep").exists() and not process.children():
                return process
        except psutil.Error:
            continue
    return None


def start_grader(lesson, program, folder, python=sys.executable, **options):
    (folder / "work").write_bytes(
        pickle.dumps((program, lesson.preparation, dump_rubrics(lesson.rubrics.values())))
    )
    return subprocess.Popen([python, "-c", GRADER], cwd=folder, stdout=subprocess.PIPE, text=True, **options)


def test_results_come_in_order_and_programs_are_taken_lazily(lesson, runner, monkeypatch):
    monkeypatch.setattr("gnn_grader.running.runner._LOOK_AHEAD", 2)
    taken = []

    def programs():
        for index in range(6):
            taken.append(index)
            yield index, lesson.program(poll=f"poll = '{'ab'[index % 2]}'")

    for expected, (index, result) in enumerate(runner.run(programs(), lesson.preparation, lesson.rubrics)):
        assert index == expected
        assert len(taken) <= index + 3
        assert lesson.failures(result) == ({} if index % 2 else {"poll": "wrong"})
    assert index == 5


def test_a_broken_set_up_cell_is_not_the_students_zero(lesson, runner):
    _, *answers = lesson.program().cells
    result = lesson.run(runner, Program((Cell("import absent as torch", "setup"), *answers)))
    assert isinstance(result, GraderFailure)
    assert "No module named 'absent'" in result.message


@pytest.mark.parametrize("victim", ["child", pytest.param("keeper", marks=pytest.mark.slow)])
def test_a_process_killed_from_outside_costs_no_marks(failures, victim):
    def kill():
        child = wait_for(lambda: sleeping_child(psutil.Process()))
        (child if victim == "child" else child.parent()).kill()

    killer = threading.Thread(target=kill)
    killer.start()
    assert failures(double=SLEEPER.replace("0.4", "0.3")) == {}
    killer.join()


@pytest.mark.slow
def test_nothing_survives_a_killed_grader(lesson, tmp_path):
    (tmp_path / "temp").mkdir()
    program = lesson.program(double=SLEEPER.replace("0.4", "999"))
    with start_grader(
        lesson, program, tmp_path, env=os.environ | {"TMPDIR": str(tmp_path / "temp")}
    ) as grader:
        wait_for(lambda: sleeping_child(psutil.Process(grader.pid)))
        family = psutil.Process(grader.pid).children(recursive=True)
        grader.kill()

    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(ended, family)))
    assert not list((tmp_path / "temp").iterdir())


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="every other test is then run by an ordinary user")
def test_an_ordinary_user_can_grade_confined(lesson):
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    pythons = [sys.executable, shutil.which(f"python3.{sys.version_info.minor}", path=os.defpath)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, NOBODY, NOBODY)
        env = {
            "HOME": name,
            "PYTHONPATH": os.pathsep.join(p for p in sys.path if not p.startswith(sys.base_prefix)),
        }
        check = ["sh", "-c", '"$0" -c "import gnn_grader, psutil"']
        usable = [
            p
            for p in pythons
            if p and not subprocess.run([*check, p], env=env, cwd=folder, **user).returncode
        ]
        if not usable:
            pytest.skip("no Python with these packages is open to an ordinary user")
        program = lesson.program(row_sums=f"def row_sums(x):\n    open('{folder}/work')")
        with start_grader(lesson, program, folder, usable[0], env=env, **user) as grader:
            printed = grader.communicate()[0]
    assert printed.strip() == str({"double": "", "row_sums": "PermissionError", "layer": "", "poll": ""})


@pytest.mark.slow
def test_a_kernel_without_landlock_is_refused(lesson, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import landlockpy\nlandlockpy.supported = lambda: False")
    monkeypatch.syspath_prepend(tmp_path)
    with (
        Runner(lesson.sandbox(), workers=1) as runner,
        pytest.raises(CannotConfineError, match="no Landlock"),
    ):
        lesson.run(runner, lesson.program())


def test_another_system_is_refused_with_the_ways_forward(lesson, monkeypatch):
    monkeypatch.delattr(os, "fork")
    with (
        pytest.raises(CannotConfineError, match=r"(?s)Linux.*--unconfined"),
        Runner(lesson.sandbox()) as runner,
    ):
        lesson.run(runner, lesson.program())


@pytest.mark.slow
@pytest.mark.parametrize("fork", [True, False])
def test_unconfined_grading_keeps_its_limits_with_or_without_fork(lesson, tmp_path, monkeypatch, fork):
    blocker = "import sys\nsys.modules.update(landlockpy=None, pyseccomp=None)\n"
    (tmp_path / "sitecustomize.py").write_text(blocker + ("" if fork else "import os\ndel os.fork"))
    monkeypatch.syspath_prepend(tmp_path)
    if not fork:
        monkeypatch.delattr(os, "fork")
    program = lesson.program(
        double="def double(x):\n    while True: pass",
        row_sums=f"def row_sums(x):\n    open('{tmp_path}/free', 'w')\n    print('noise')\n    return x.sum(1)",
    )
    with Runner(lesson.sandbox(confined=False), workers=1) as runner:
        assert lesson.failures(lesson.run(runner, program)) == {"double": "time"}
    assert (tmp_path / "free").exists()


@pytest.mark.slow
def test_a_server_that_cannot_start_says_why(lesson):
    broken = replace(lesson.preparation, exercises="raise RuntimeError('a typo')")
    with Runner(lesson.sandbox()) as runner, pytest.raises(UserError, match="a typo"):
        list(runner.run([(0, lesson.program())], broken, lesson.rubrics))


@pytest.mark.slow
def test_the_limits_watch_the_worker_and_not_a_launcher_in_front_of_it(lesson, tmp_path, monkeypatch):
    """As python.exe is in a virtual environment on Windows."""
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    monkeypatch.delattr(os, "fork")
    hoard = (
        "import time\ndef double(x):\n    time.sleep(0.2)\n    kept = b'x' * 800_000_000\n    time.sleep(5)"
    )
    limits = replace(lesson.limits, cpu_seconds=20)
    with Runner(lesson.sandbox(confined=False, limits=limits), workers=1) as runner:
        assert lesson.failures(lesson.run(runner, lesson.program(double=hoard))) == {"double": "memory"}

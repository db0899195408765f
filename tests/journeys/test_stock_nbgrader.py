"""`source/06_gcn`, copied into a course that knows nothing of this package's configuration."""

import os
import shutil
import subprocess
import sysconfig

import nbformat
import pytest
from nbgrader.api import Gradebook
from nbgrader.validator import Validator

from gnn_grader.authoring import compile_lesson, load_lesson, write_edition

pytestmark = pytest.mark.slow

LESSON = load_lesson("06_gcn")
NOISE = """import sys, warnings
get_ipython().ast_node_interactivity = "all"
torch.set_default_dtype(torch.float64)
_quiet = gcn_norm
def gcn_norm(adj):
    print("out"); print("err", file=sys.stderr); warnings.warn("careful")
    return _quiet(adj)"""
HALF_RIGHT = "_whole = gcn_norm\ndef gcn_norm(adj):\n    return _whole(adj) * adj.any(1)"


def nbgrader(course, *arguments):
    # Stock nbgrader looks for `alembic` on the PATH, as in an activated environment.
    env = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    done = subprocess.run(["nbgrader", *arguments], cwd=course, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def hand_in(course, student, after_norm=None):
    folder = shutil.copytree(course / "release/06_gcn", course / "submitted" / student / "06_gcn")
    notebook = nbformat.read(folder / "06_gcn.ipynb", as_version=4)
    for cell in notebook.cells:
        if after_norm is not None and cell.id in LESSON.exercises:
            cell.source = LESSON.variants(cell.id)[0].source + f"\n{after_norm}" * (cell.id == "gcn_norm")
    nbformat.write(notebook, folder / "06_gcn.ipynb")
    return folder / "06_gcn.ipynb"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("stock")
    (course / "nbgrader_config.py").write_text("c = get_config()")
    write_edition(compile_lesson(LESSON, reuse=True), "source", course / "source/06_gcn")
    nbgrader(course, "generate_assignment", "06_gcn")
    return course


def test_stock_autograde_gives_the_right_scores(course):
    for student, extra in {"blank": None, "noisy": NOISE, "half": HALF_RIGHT}.items():
        hand_in(course, student, extra)
    nbgrader(course, "autograde", "06_gcn")
    whole = sum(exercise.points for exercise in LESSON.exercises.values())
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        scores = {found.student.id: found.score for found in gradebook.assignment_submissions("06_gcn")}
    assert scores.items() >= {"blank": 0, "noisy": whole, "half": whole - 1.5}.items()


def test_validate_agrees_with_the_checks_and_shows_their_explanation(course, tmp_path):
    shutil.copytree(course / "release", tmp_path / "release")
    failed = Validator().validate(str(hand_in(tmp_path, "half", HALF_RIGHT)))["failed"]
    assert [cell["source"].split(",")[0] for cell in failed] == [
        'lesson.check("gcn_norm"',
        "YOUR ANSWER HERE",
    ]
    assert "right except for isolated nodes" in failed[0]["raw_error"]

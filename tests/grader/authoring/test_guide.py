"""A private lesson with every example of docs/authoring.md, as its author and its students meet it."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from gnn_grader.authoring.scaffold import scaffold_lesson
from gnn_grader.building import build_course, create_course
from gnn_grader.gradebook import read_records
from gnn_grader.grading import grade_lesson
from gnn_grader.simulation.classes import Simulator
from gnn_kit.checks.session import Session

GUIDE = Path(__file__).parents[3] / "docs" / "authoring.md"
LAYER = """
class TwoPartLayer(torch.nn.Module):
    def __init__(self, d_in, d_out):
        super().__init__()
        {init}

    def forward(self, h, a):
        return {forward}
"""
RAW = (
    "self.p, self.q = (torch.nn.Parameter({weights}) for _ in range(2)); "
    "self.c = torch.nn.Parameter(torch.zeros(1, d_out))"
)
GLOROT = RAW.format(weights="torch.nn.init.xavier_uniform_(torch.empty(d_in, d_out))")
BOTH = "a @ h @ self.p + h @ self.q + self.c"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = create_course(tmp_path_factory.mktemp("guide") / "course", ["06_gcn"])
    scaffold_lesson(course, "14_mine", None)
    blocks = re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)
    for name, block in zip(itertools.cycle(("lesson.py", "exercises.py", "key.py")), blocks):
        with (course.private_lessons / "14_mine" / name).open("a", encoding="utf-8") as file:
            file.write("\n\n" + block)
    list(build_course(["14_mine"], course, seeds=3))
    return course


@pytest.fixture(scope="module")
def check(course, define):
    session = Session("14_mine", course.root / "release" / "14_mine")
    return lambda id, code: session.verdict(id, define(code)[session.answer_names[id]])


def released_cell(course, id):
    cells = json.loads(course.notebook_path("release", "14_mine").read_bytes())["cells"]
    return next("".join(cell["source"]) for cell in cells if cell["id"] == id)


@pytest.mark.parametrize(
    ("init", "forward"),
    [
        (GLOROT, BOTH),
        (GLOROT, "a @ h @ self.q + h @ self.p + self.c"),
        (
            RAW.format(weights="torch.randn(d_out, d_in) / d_in**0.5"),
            "(self.p @ h.T + self.q @ (a @ h).T).T + self.c",
        ),
        ("self.both = torch.nn.Linear(2 * d_in, d_out)", "self.both(torch.cat([a @ h, h], 1))"),
        (
            "self.each = torch.nn.ModuleList(torch.nn.Linear(d_in, d_out) for _ in range(2))",
            "self.each[1](h) + self.each[0](a @ h)",
        ),
    ],
)
def test_a_layer_passes_however_it_holds_its_parameters(check, init, forward):
    verdict = check("two_part_layer", LAYER.format(init=init, forward=forward))
    assert verdict.status == "passed", verdict.message


@pytest.mark.parametrize(
    ("init", "forward", "words"),
    [
        (RAW.format(weights="torch.zeros(d_in, d_out)"), BOTH, "start with random values"),
        (RAW.format(weights="torch.randn(d_in, d_out)"), BOTH, "at a scale of about"),
        (RAW.format(weights="torch.rand(d_in, d_out) / 5"), BOTH, "around 0"),
        (RAW.format(weights="torch.full((d_in, d_out), torch.nan)"), BOTH, "is given its values"),
        (GLOROT, "a.T @ h @ self.p + h @ self.q + self.c", "wrong way round"),
        (GLOROT, f"({BOTH}).relu()", "activation"),
        (GLOROT, "a @ h @ self.p + h @ self.p + self.c", "No gradient reaches your parameter `q`"),
        (GLOROT.partition("; ")[0], "a @ h @ self.p + h @ self.q", "no parameter for b"),
        (GLOROT, "a @ (h @ self.p + self.c) + h @ self.q", "should be"),
        (
            "self.p, self.q = (torch.nn.Linear(d_in, d_out) for _ in range(2))",
            "a @ self.p(h) + self.q(h)",
            "`p.bias`",
        ),
        ("self.p = [torch.nn.Linear(d_in, d_out)]", "self.p[0](h)", "nn.ModuleList"),
        ("self.p = torch.nn.Linear(d_in, 7)", "self.p(h)", "do not fit"),
    ],
)
def test_a_wrong_layer_is_told_why(check, init, forward, words):
    verdict = check("two_part_layer", LAYER.format(init=init, forward=forward))
    assert verdict.status == "failed"
    assert words in verdict.message
    assert "self.own" not in verdict.message
    assert "self.heard" not in verdict.message


@pytest.mark.parametrize("unset", ["torch.empty(d_in, d_out)", "torch.Tensor(d_in, d_out)"])
def test_a_layer_that_is_never_initialized_fails(check, unset):
    verdict = check("two_part_layer", LAYER.format(init=RAW.format(weights=unset), forward=BOTH))
    assert verdict.status == "failed" and "is given its values" in verdict.message


def test_code_to_mend_is_handed_out_and_does_not_give_its_fault_away(course, check):
    given = released_cell(course, "add_loops")
    assert given.endswith("return adj + 1")
    verdict = check("add_loops", given)
    assert (verdict.status, verdict.fraction, verdict.mistakes) == ("not_attempted", 0, ())
    assert "should be" in verdict.message
    assert "identity" not in verdict.message
    assert check("add_loops", given.replace("+ 1", "+ 2 * torch.eye(len(adj))")).mistake == "self_loops_twice"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("pass", "your test rejects this function"),
        ("assert False", "wrong on the correct function"),
        ("assert degrees(2 * torch.eye(2))[0] == 2", "one that adds up columns"),
        ("assert degrees.__name__ == '<lambda>'", "wrong on the correct function"),
        ("degrees(undefined)", "NameError"),
    ],
)
def test_a_weak_test_fails(check, body, words):
    verdict = check("test_degrees", f"def test_degrees(degrees):\n    {body}")
    assert verdict.status == "failed"
    assert words in verdict.message


def test_a_counterexample_is_held_to_its_conditions(check):
    assert check("same_mean", "same_mean = lambda: ([2, 4], [3, 3, 3])").status == "passed"
    assert (
        "This should hold: the sums differ." in check("same_mean", "same_mean = lambda: ([2], [2])").message
    )


def test_the_catalogue_explains_an_exercise_whose_key_has_no_mistakes(check):
    forward = "(a.T @ h @ self.p + h @ self.q + self.c).relu()"
    verdict = check("two_part_layer", LAYER.format(init=GLOROT, forward=forward))
    assert set(verdict.mistakes) == {"messages_backwards", "activation_on_result"}


def hand_in(course, root):
    simulator = Simulator(course, "14_mine")
    own = {"two_part_layer": LAYER.format(init=GLOROT, forward=BOTH)}
    for student, answers in {"right": simulator.references() | own, "blank": {}}.items():
        path = root / "submitted" / student / "14_mine" / "14_mine.ipynb"
        shutil.copytree(course.root / "release" / "14_mine", path.parent)
        path.write_text(json.dumps(simulator.notebook(answers)))
    return {"right": sum(exercise.points for exercise in simulator.exercises.values()), "blank": 0}


def test_the_grader_marks_every_kind(course, tmp_path):
    copy = type(course)(shutil.copytree(course.root, tmp_path / "course"))
    expected = hand_in(course, copy.root)
    grade_lesson(copy, "14_mine")
    assert {record.student: record.auto_score for record in read_records(copy, "14_mine")} == expected


@pytest.mark.slow
def test_stock_nbgrader_marks_every_kind(course, tmp_path):
    (tmp_path / "nbgrader_config.py").write_text("c = get_config()")
    shutil.copytree(course.root / "source" / "14_mine", tmp_path / "source" / "14_mine")
    expected = hand_in(course, tmp_path)
    env = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    for command in ("generate_assignment", "autograde"):
        subprocess.run(
            ["nbgrader", command, "14_mine"], cwd=tmp_path, env=env, check=True, capture_output=True
        )
    released = (tmp_path / "release" / "14_mine" / "14_mine.ipynb").read_text()
    assert "return adj + 1" in released
    assert "torch.eye" not in released
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as gradebook:
        assert {
            each.student.id: each.score for each in gradebook.assignment_submissions("14_mine")
        } == expected

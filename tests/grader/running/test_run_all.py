"""An answer that passes its check under Run All earns its marks, however it got there."""

import pytest

WRONG = "def double(x):\n    return x"
SCALED = "def double(x):\n    return x * k"
OPENING = "import gnn_kit\nlesson = gnn_kit.open_lesson('toy')"
AS_CHECKED = {
    "a check through another name": {
        "double": WRONG,
        "between": [OPENING, "test = lesson.check", "test('double', lambda x: 2 * x)"],
    },
    "a value that holds only during the check": {
        "double": SCALED,
        "between": [OPENING, "try:\n    k = 2\n    lesson.check('double', double)\nfinally:\n    k = 1"],
    },
    "a class that takes a name as it is": {
        "above": ["k = 2", "class Settings:\n    k = k"],
        "double": "def double(x):\n    return x * Settings.k",
    },
    "a seeded draw": {
        "above": [
            "torch.manual_seed(3)",
            "a = torch.rand(1)",
            "torch.manual_seed(3)",
            "k = 2 * a / torch.rand(1)",
        ],
        "double": SCALED,
    },
    "a temporary folder": {
        "above": ["import tempfile\nwith tempfile.TemporaryDirectory():\n    k = 2"],
        "double": SCALED,
    },
    "a module in a folder": {
        "above": ["!mkdir lib", "%%writefile lib/mine.py\nk = 2", "from lib.mine import k"],
        "double": SCALED,
    },
    "a script run in the notebook's names": {
        "above": ["one = 1", "%%writefile mine.py\nk = 2 * one", "%run -i mine.py"],
        "double": SCALED,
    },
    "an environment variable": {
        "above": ["%env K=2", "import os\nk = int(os.environ['K'])"],
        "double": SCALED,
    },
    "a helper mended before the check, and spoiled after it": {
        "above": ["def scale(x):\n    return x"],
        "double": "def double(x):\n    return scale(x)",
        "between": ["def scale(x):\n    return 2 * x"],
        "below": ["def scale(x):\n    return 3 * x"],
    },
    "a method set before the check, and spoiled after it": {
        "layer": "class Shift(nn.Module):\n    def forward(self, x):\n        raise NotImplementedError()",
        "between": ["Shift.forward = lambda self, x: x + 1"],
        "below": ["Shift.forward = lambda self, x: x"],
    },
    "more experiments below than are ever tried": {
        "double": WRONG,
        "between": ["def double(x):\n    return 2 * x"],
        "below": [f"def double(x):\n    return {n} * x" for n in range(3, 9)],
    },
    "a change whose result is kept": {"above": ["k = torch.zeros(())", "_ = k.fill_(2)"], "double": SCALED},
    "a change through another name": {
        "above": ["k = torch.zeros(())", "ks = [k]", "ks[0] += 2"],
        "double": SCALED,
    },
    "a change inside print": {"above": ["k = torch.ones(())", "print(k.add_(1))"], "double": SCALED},
    "a change by a function's function": {
        "above": ["k = torch.ones(())", "def a():\n    k.add_(1)", "def b():\n    a()", "done = b()"],
        "double": SCALED,
    },
    "a name from exec": {"above": ["exec('k = 2')"], "double": SCALED},
    "a name through globals": {"above": ["k = 5", "globals().update(k=2)"], "double": SCALED},
    "an answer from exec": {"double": "exec('def double(x): return 2 * x')"},
    "the last result": {"above": ["1 + 1", "k = _"], "double": SCALED},
    "a timed assignment": {"above": ["k = %time 1 + 1"], "double": SCALED},
    "a built-in that was hidden and deleted": {
        "above": ["def abs(x):\n    return 0", "del abs"],
        "double": "def double(x):\n    return x * abs(-2)",
    },
    "a value captured before it changed": {
        "above": ["k = 2", "def scale(x, k=k):\n    return x * k", "k = 7"],
        "double": "def double(x):\n    return scale(x) + k - 7",
    },
    "a function over a number of the same name": {"above": ["def k(): pass", "k = 2"], "double": SCALED},
    "a file written above": {
        "above": ["with open('k.txt', 'w') as file:\n    file.write('2')", "k = int(open('k.txt').read())"],
        "double": SCALED,
    },
    "a module that is written again below": {
        "above": ["%%writefile mine.py\nk = 2", "from mine import k"],
        "double": SCALED,
        "below": ["%%writefile mine.py\nk = 3"],
    },
    "another function given to a second check": {
        "double": WRONG,
        "between": [
            OPENING,
            "mine = lambda x: 2 * x\ntry:\n    lesson.check('double', answer=mine)\nexcept OSError:\n    pass",
        ],
    },
    "an experiment that never ends before the mend": {
        "above": ["k = 1"],
        "double": SCALED,
        "between": ["while double:\n    pass", "k += 1"],
        "below": ["k = 0"],
    },
}


@pytest.mark.parametrize("changes", AS_CHECKED.values(), ids=AS_CHECKED)
def test_the_state_at_the_check_counts(failures, changes):
    assert failures(**changes) == {}


def test_a_star_import_is_not_hidden_by_a_demo_far_below(lesson, failures):
    answer = "def double(x):\n    return 2 * eye(len(x)) @ x"
    assert failures(above=["from torch import *"], double=answer, below=[lesson.demo]) == {}


def test_only_the_statements_of_a_demo_that_an_answer_needs_are_run(lesson, failures):
    assert failures(above=[lesson.demo], double="def double(x):\n    return x * two * eye[0, 0]") == {}


@pytest.mark.parametrize(("in_cell", "before_check"), [("a", "b"), ("b", "a")])
def test_a_poll_is_the_letter_that_its_check_recorded(run, in_cell, before_check):
    trials = run(
        poll=f"poll = {in_cell!r}", between=[f"poll = {before_check!r}"], below=[f"poll = {in_cell!r}"]
    )
    assert trials["poll"].verdict.choice == before_check


def test_a_poll_checked_with_every_letter_is_the_last_one(run):
    assert run(below=["lesson.check('poll', 'b')", "lesson.check('poll', 'a')"])["poll"].verdict.choice == "a"


def test_a_wrong_answer_gets_the_verdict_that_its_check_gave(run):
    trial = run(above=["k = torch.zeros(())", "_ = k.fill_(3)"], double=SCALED)["double"]
    assert "1.5 times the expected" in trial.verdict.message
    assert trial.cells == (1, 2, 3)


@pytest.mark.parametrize(("recorded", "other"), [("a", "b"), ("b", "a")])
@pytest.mark.parametrize(
    "checking",
    [
        "if poll:\n    lesson.check('poll', {0!r})\nelse:\n    lesson.check('poll', {1!r})",
        "lesson.check('poll', {0!r})\nif False:\n    lesson.check('poll', {1!r})",
        "try:\n    lesson.check('poll', {0!r})\nexcept Exception:\n    lesson.check('poll', {1!r})",
        "def answer(id, letter):\n    lesson.check(id, letter)\nanswer('poll', {0!r})",
        "for id, letter in [('poll', {1!r}), ('poll', {0!r})]:\n    lesson.check(id, letter)",
    ],
)
def test_a_poll_is_the_letter_of_the_last_check_that_ran(run, checking, recorded, other):
    trials = run(poll=f"poll = {other!r}", below=[OPENING, checking.format(recorded, other)])
    assert (trials["poll"].verdict.status == "passed") == (recorded == "b")

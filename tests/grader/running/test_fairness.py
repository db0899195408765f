"""Legible correct work earns its points, whatever else is in the notebook."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnn_kit.cells import Cell
from gnn_kit.running.judge import Judge
from gnn_kit.running.model import Program

STUB = "def double(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
NOISE = [
    "while True:\n    pass",
    "while True:\n    try:\n        pass\n    except:\n        pass",
    "import time\ntime.sleep(1000)",
    "import os\nos._exit(3)",
    "import ctypes\nctypes.string_at(0)",
    "hoard = torch.ones(10**10)",
    "while True:\n    print('x')",
    "name = input()",
    "exit()",
    "!pip install torch",
    "%matplotlib inline\n%load_ext autoreload",
    "torch.sum?",
    "from google.colab import drive",
    "import sys\nsys.stdout = None",
    "torch.set_default_dtype(torch.float64)",
    "torch.set_grad_enabled(False)",
    "torch.mul = torch.add = None",
    "def broken(:\n    pass",
    "print('unclosed'",
    "Some prose that isn't code.",
    "return 3",
    "x = " + "(" * 500 + ")" * 500,
    "x = " + "-" * 20000 + "1",
    "x = 1" + " + 1" * 4000,
    "null = '\0'",
    "lesson.check(double)",
    "del torch",
    "raise NotImplementedError()",
]
REBINDING = [
    "torch = None",
    "sum = 0",
    "F = 16",
    "for sum in range(3):\n    pass",
    "from numpy import *",
    "def sum(a, b):\n    return a + b",
    "import numpy as F",
]


def test_a_correct_notebook_passes_without_notes(lesson, run):
    result = run()
    assert (lesson.failures(result), lesson.notes(result)) == ({}, [])
    assert [trial.cells for trial in result.values()] == [(1,), (3,), (5,), (7,)]


@pytest.mark.parametrize("noise", NOISE + REBINDING, ids=lambda text: ascii(text[:30]))
def test_scratch_cells_cost_nothing(failures, noise):
    assert failures(above=[noise], below=[noise]) == {}


@pytest.mark.parametrize("noise", NOISE, ids=lambda text: ascii(text[:30]))
def test_noise_around_an_answer_in_its_own_cell_costs_nothing(lesson, failures, noise):
    assert failures(double=f"{noise}\n{lesson.answers['double']}\n{noise}") == {}


@settings(max_examples=15)
@given(st.lists(st.sampled_from(NOISE + REBINDING) | st.text(max_size=40), max_size=5), st.randoms())
def test_cells_in_any_order_among_any_noise_pass(lesson, runner, noise, random):
    setup, *cells = [
        *lesson.program(double="def double(x):\n    return x * TWO", above=[*noise, "TWO = 2"]).cells
    ]
    random.shuffle(cells)
    assert lesson.failures(lesson.run(runner, Program((setup, *cells)))) == {}


@pytest.mark.parametrize(
    "sabotage",
    [
        "torch.add = F.relu = None",
        "setattr(torch, 'add', None)",
        "import builtins; builtins.sum = None",
        "torch.set_default_device('meta')",
        "torch.inference_mode().__enter__()",
        "import sys; sys.setrecursionlimit(60)",
        "import threading; threading.Thread(target=lambda: [0 for _ in iter(int, 1) if 0]).start()",
        "nn.modules.module.register_module_forward_hook(lambda *args: torch.zeros(1))",
        "import signal; signal.setitimer(signal.ITIMER_REAL, 0.002)",
        "x.data.zero_()",
    ],
)
def test_one_answer_cannot_spoil_the_next(failures, sabotage):
    assert failures(double=f"def double(x):\n    {sabotage}\n    return x").keys() == {"double"}


USES_HELPER = "def double(x):\n    return scale(x)"
HELPER = "def scale(x):\n    return x * 2"
NEEDS = {
    "helper above": {"above": [HELPER], "double": USES_HELPER},
    "helper below": {"below": [HELPER], "double": USES_HELPER},
    "helper rebound below": {"above": [HELPER], "double": USES_HELPER, "below": ["scale = 3"]},
    "helper rebound above": {"above": [HELPER, "scale = scale(torch.ones(2))"], "double": USES_HELPER},
    "helper redefined above": {"above": [HELPER, "def scale(x):\n    return x"], "double": USES_HELPER},
    "helper mended below": {
        "above": ["def scale(x):\n    return x"],
        "double": USES_HELPER,
        "below": [HELPER],
    },
    "helper beside a syntax error": {"above": [f"oops oops\n{HELPER}\nprint("], "double": USES_HELPER},
    "helper under a timing magic": {"above": [f"%%time\n{HELPER}"], "double": USES_HELPER},
    "helper in a file": {"modules": [("mine", HELPER)], "double": f"from mine import scale\n{USES_HELPER}"},
    "helper in a written file": {
        "above": [f"%%writefile mine.py\n{HELPER}", "from mine import *"],
        "double": USES_HELPER,
    },
    "import beside a missing one": {
        "above": ["import absent, math"],
        "double": "double = lambda x: x * math.sqrt(4)",
    },
    "import with a fallback": {
        "above": ["try:\n    from absent import sqrt\nexcept ImportError:\n    from math import sqrt"],
        "double": "def double(x):\n    return x * sqrt(4)",
    },
    "star import": {"above": ["from math import *"], "double": "def double(x):\n    return x * sqrt(4)"},
    "import that hides a built-in": {
        "above": ["from torch import sum"],
        "row_sums": "def row_sums(x):\n    return sum(x, dim=1)",
    },
    "table filled in a loop": {
        "above": ["table = []", "for i in range(3):\n    table.append(i)"],
        "double": "def double(x):\n    return x * table[2]",
    },
    "global set by a call": {
        "above": ["def start():\n    global two\n    two = 2", "start()"],
        "double": "def double(x):\n    return x * two",
    },
    "constant built in steps": {
        "above": ["k = 1", "k += 1"],
        "double": "def double(x, k=k):\n    return x * k",
    },
    "constant whose update fails": {
        "above": ["k = 2", "k = absent"],
        "double": "def double(x):\n    return x * k",
    },
    "constant whose update never ends": {
        "above": ["k = 2", "while k:\n    k = 2"],
        "double": "def double(x):\n    return x * k",
    },
    "patched library": {
        "above": ["torch.twice = lambda x: x * 2"],
        "double": "def double(x):\n    return torch.twice(x)",
    },
    "base class below": {
        "layer": "class Shift(Base):\n    pass",
        "below": ["class Base(nn.Module):\n    def forward(self, x):\n        return x + 1"],
    },
    "method added below": {
        "layer": "class Shift(nn.Module):\n    def forward(self, x):\n        raise NotImplementedError()",
        "below": ["def forward(self, x):\n    return x + 1\nShift.forward = forward"],
    },
    "own earlier answer": {"row_sums": "def row_sums(x):\n    return double(x).sum(1) / 2"},
    "undefined annotation": {"double": "def double(x: Tensor) -> Tensor:\n    return x * 2"},
    "dataclass": {
        "above": ["from dataclasses import dataclass\n@dataclass\nclass Config:\n    k: int = 2"],
        "double": "def double(x):\n    return x * Config().k",
    },
    "wrapped answer": {
        "double": "def double(x):\n    return x\ndouble = (lambda f: lambda x: 2 * f(x))(double)"
    },
    "answer's name reused": {"double": "def double(x):\n    return 2 * x\ndouble = double(torch.ones(2))"},
    "raise left after the return": {
        "double": "def double(x):\n    return x * 2\n    raise NotImplementedError()"
    },
    "shell command inside": {"double": "def double(x):\n    !ls\n    print(x)\n    return x * 2"},
    "string at the margin": {"double": "1 +\ndef double(x):\n    '''\nText\nhere\n'''\n    return x * 2"},
    "decorator beside a syntax error": {
        "double": "1 +\n@torch.enable_grad()\ndef double(x):\n    return x * 2"
    },
    "Windows line ends": {"double": "1 +\r\ndef double(x):\r\n    return x * 2\r\n"},
    "more threads": {"double": "def double(x):\n    torch.set_num_threads(64)\n    return x * 2"},
}


@pytest.mark.parametrize("changes", NEEDS.values(), ids=NEEDS)
def test_an_answer_keeps_what_it_needs(failures, changes):
    assert failures(**changes) == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    "use",
    [
        "torch.optim.Adam(nn.LSTM(3, 3).parameters()).step()",
        "import networkx; networkx.laplacian_matrix(networkx.path_graph(3))",
        "from sklearn.cluster import KMeans; KMeans(2).fit(x.detach())",
        "import scipy.linalg; scipy.linalg.expm([[1.0]])",
        "import gnn_kit; gnn_kit.karate_club()",
        "from gnn_kit.display import show",
        "import matplotlib.pyplot as plt; plt.plot([1]); plt.show()",
    ],
)
def test_libraries_load_under_confinement_and_off_the_clock(failures, use):
    assert failures(double=f"def double(x):\n    {use}\n    return x * 2") == {}


@pytest.mark.parametrize("where", ["above", "below"])
def test_an_answer_beside_the_stub_is_found_with_a_note(lesson, run, where):
    result = run(double=STUB, **{where: [lesson.answers["double"]]})
    assert lesson.failures(result) == {}
    assert lesson.notes(result) == ["Found `double` outside its answer cell."]
    assert result["double"].cells == {"above": (1,), "below": (9,)}[where]


def test_a_script_in_one_cell_is_graded(lesson, runner):
    setup, *answers = lesson.program().cells
    script = Cell("\n".join([STUB, *(cell.source for cell in answers)]))
    assert lesson.failures(lesson.run(runner, Program((setup, script)))) == {}


@pytest.mark.parametrize(
    "other", ["def double(x):\n    return x", "def double(x):\n    while True: pass", STUB]
)
def test_of_two_definitions_the_one_that_passes_counts(lesson, failures, other):
    assert failures(below=[other]) == {}
    assert failures(double=other, below=[lesson.answers["double"]]) == {}


def test_ticking_every_choice_of_a_poll_earns_nothing(failures):
    assert failures(poll="poll = 'b'\npoll = 'a'", below=["poll = 'b'"]) == {"poll": "wrong"}


def test_a_value_is_read_as_its_cell_leaves_it(failures):
    assert failures(poll="poll = 'b'\nif False:\n    poll = 'a'", below=["poll = 'a'"]) == {}


def test_a_stub_is_not_attempted(run):
    assert {outcome.state for outcome in run(double=STUB)["double"].result} == {"not_attempted"}


def test_an_error_shows_the_students_line(failures):
    assert "line 2: `return x.nope`" in failures(double="def double(x):\n    return x.nope")["double"]


def test_a_missing_name_is_explained_by_the_statement_that_failed(run):
    fault = run(above=["from absent import scale"], double=USES_HELPER)["double"].result
    assert "No module named 'absent'" in fault.message


def test_random_answers_repeat(run):
    answer = "import random\nk = random.random() + hash('k') % 7\ndouble = lambda x: x * k + torch.rand(3)"
    first, second = (run(double=answer)["double"].result[0].arrays["result"] for _ in range(2))
    assert (first == second).all()


@pytest.mark.parametrize(
    "scratch",
    ["import torch", "trial = torch.rand(3)\ntrial.shape", "%matplotlib inline", "import absent as plt"],
)
def test_a_wrong_answer_is_run_once_if_no_other_cell_bears_on_it(lesson, runner, monkeypatch, scratch):
    judged, judge = [], Judge.on_outcomes
    monkeypatch.setattr(
        Judge, "on_outcomes", lambda self, id, sent: judged.append(id) or judge(self, id, sent)
    )
    lesson.run(
        runner,
        lesson.program(above=[scratch], below=[scratch], double="def double(x):\n    return torch.neg(x)"),
    )
    assert judged == list(lesson.answers)

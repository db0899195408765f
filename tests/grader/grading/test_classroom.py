"""One class in which every student has one fault, graded once."""

import codecs
import copy
import hashlib
import json
import socket
import textwrap

import nbformat
import pytest

from gnn_grader.authoring import load_lesson
from gnn_grader.simulation import DAMAGE
from gnn_grader.simulation.damage import Draft, code_cell
from gnn_grader.versions import released_versions

pytestmark = pytest.mark.slow

WRONG = "def gcn_norm(adj):\n    return adj * 1.0"


def cell(draft, cell_id):
    return next(each for each in draft.cells if each["id"] == cell_id)


def answer(source):
    return lambda draft: draft.answer.update(source=source)


def body(*lines):
    return answer("def gcn_norm(adj):\n    " + "\n    ".join(lines))


def beside(source):
    """In the answer's own cell, above the right answer."""
    return lambda draft: draft.answer.update(source=f"{source}\n{draft.answer['source']}")


def scratch(source):
    return lambda draft: draft.cells.insert(draft.place, code_cell(source, "scratch"))


def unsolved(*faults):
    def apply(draft):
        for fault in (answer(WRONG), *faults):
            fault(draft)

    return apply


def edit(cell_id, **fields):
    return lambda draft: cell(draft, cell_id).update(fields)


def old_schema(draft):
    for each in draft.cells:
        if marks := each["metadata"].get("nbgrader"):
            marks["schema_version"] = 1
            del marks["task"]


def above_the_stub(draft):
    DAMAGE["answer_in_new_cell"].apply(draft)
    draft.cells.insert(draft.place, draft.cells.pop(draft.place + 1))


def later_copy_is_right(draft):
    draft.cells.insert(draft.place, copy.deepcopy(draft.answer) | {"source": WRONG})


def helper_in_a_demo(draft):
    demo = next(each for each in draft.cells if each["metadata"].get("tags"))
    demo["source"] += "\nimport cmath\n" + draft.answer["source"].replace("def gcn_norm", "def helper")
    body("return helper(adj) * cmath.cos(0).real")(draft)


def helper_in_a_module(draft):
    module = f"import torch\nfrom torch import Tensor\n{draft.answer['source']}".encode()
    answer("import mine\ndef gcn_norm(adj):\n    return mine.gcn_norm(adj)")(draft)
    return {"06_gcn.ipynb": draft.notebook, "mine.py": module}


def answer_in_a_module(line):
    def apply(draft):
        module = f"import torch\nfrom torch import Tensor\n{draft.answer['source']}".encode()
        answer(line)(draft)
        return {"06_gcn.ipynb": draft.notebook, "mine.py": module}

    return apply


def timed_and_exported(by_colab):
    def apply(draft):
        code = draft.answer["source"]
        if by_colab:
            hidden = "# Commented out IPython magic to ensure Python compatibility.\n"
            hidden += textwrap.indent(f"%%time\n{code}", "# ", lambda line: True)
        else:
            hidden = f"get_ipython().run_cell_magic('time', '', {code!r})"
        answer(hidden)(draft)
        sources = (each["source"] for each in draft.cells if each["cell_type"] == "code")
        return {"06_gcn.py": "\n\n".join([*sources, '"""Because."""']).encode()}

    return apply


def method_attached(how):
    method = (
        "def forward(self, x, a):\n    return a @ x @ self.weight + (0 if self.bias is None else self.bias)"
    )

    def apply(draft):
        cell(draft, "gcn_layer")["source"] = "class GCNLayer(GCNSkeleton):\n    pass"
        draft.cells.append(code_cell(how.format(method), "method"))

    return apply


def renamed_and_given_to_the_check(draft):
    draft.answer["source"] = draft.answer["source"].replace("def gcn_norm", "def mine")
    cell(draft, "check_gcn_norm")["source"] = 'lesson.check("gcn_norm", mine)  # 3 points'


def own_value_under_a_training_cells_name(draft):
    cell(draft, "twelfth_power_norm")["source"] = ""
    draft.cells.extend(
        [code_cell("history = float('4096')", "a"), code_cell("twelfth_power_norm = history", "b")]
    )


def poll_given_to_the_check(draft):
    poll = cell(draft, "famous_neighbor")
    letter, poll["source"] = poll["source"].split("=")[1].split()[0], "famous_neighbor = None"
    cell(draft, "check_famous_neighbor")["source"] = f'lesson.check("famous_neighbor", {letter})'


def forged_output(draft):
    test = cell(draft, "check_gcn_norm")
    test["metadata"]["nbgrader"]["points"] = 99
    test["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": "99.0"}, "metadata": {}}]


def huge_output(draft):
    draft.answer["outputs"] = [{"output_type": "stream", "name": "stderr", "text": ["spam\n"] * 500_000}]


REPAIRED = {
    "test_duplicated": lambda draft: draft.cells.append(cell(draft, "check_gcn_norm")),
    "setup_deleted": lambda draft: draft.cells.remove(cell(draft, "setup")),
    "setup_edited": edit("setup", source="import nothing_of_the_kind"),
    "answer_made_markdown": edit("gcn_norm", cell_type="markdown"),
    "test_made_raw": edit("check_gcn_norm", cell_type="raw"),
    "reordered": lambda draft: draft.cells.reverse(),
    "old_schema": old_schema,
    "above_the_stub": above_the_stub,
    "later_copy_is_right": later_copy_is_right,
    "helper_in_a_module": helper_in_a_module,
    "Zoë 李": lambda draft: None,
    "star_import_of_a_module": answer_in_a_module("from mine import *"),
    "module_run_by_magic": answer_in_a_module("%run mine.py"),
    "notebook_named_py": lambda draft: {"06_gcn.py": draft.notebook},
    "timed_jupyter_export": timed_and_exported(by_colab=False),
    "timed_colab_export": timed_and_exported(by_colab=True),
    "renamed_and_given_to_the_check": renamed_and_given_to_the_check,
    "poll_given_to_the_check": poll_given_to_the_check,
    "copy_of": lambda draft: {"Copy of 06_gcn.ipynb": draft.notebook},
    "utf_16": lambda draft: {
        "06_gcn.ipynb": codecs.BOM_UTF16_LE + json.dumps(draft.notebook).encode("utf-16-le")
    },
    "format_4_2": lambda draft: draft.notebook.update(nbformat_minor=2),
    "unknown_kernel": lambda draft: draft.notebook["metadata"]["kernelspec"].update(name="conda-env-ml"),
}
HARMLESS = {
    "number_from_a_demo": edit(
        "twelfth_power_norm", source="twelfth_power_norm = power_norms(torch.eye(5) + five_s, 12)[-1].round()"
    ),
    "own_value_under_a_training_cells_name": own_value_under_a_training_cells_name,
    "compiled": beside("@torch.compile"),
    "method_by_setattr": method_attached("{}\nsetattr(GCNLayer, 'forward', forward)"),
    "method_by_decorator": method_attached(
        "def add_to(cls):\n    return lambda f: setattr(cls, f.__name__, f)\n@add_to(GCNLayer)\n{}"
    ),
    "warning": beside("import warnings; warnings.warn('careful')"),
    "stderr": beside("import sys; print('oops', file=sys.stderr)"),
    "input": beside("input('name? ')"),
    "exit": beside("exit()"),
    "pip": beside("!pip install torch"),
    "colab_import": beside("from google.colab import files"),
    "stdout_redirected": beside("import io, sys; sys.stdout = io.StringIO()"),
    "named_like_the_checker": scratch("lesson = 6"),
    "endless_scratch_cell": scratch("while True: pass"),
    "helper_in_a_demo": helper_in_a_demo,
    "huge_output": huge_output,
}
LOSES_THE_EXERCISE = {
    "loop_in_bare_except": body("while True:", "    try:", "        while True: pass", "    except: pass"),
    "endless_printing": body("while True: print('x' * 1000)"),
    "memory": body("return [bytearray(10**9) for _ in range(100)]"),
    "os_exit": body("import os; os._exit(0)"),
    "segfault": body("import ctypes; ctypes.string_at(0)"),
    "test_edited": unsolved(edit("check_gcn_norm", source="3.0")),
    "test_skipped": unsolved(
        lambda draft: cell(draft, "check_gcn_norm")["metadata"].update(tags=["skip-execution"])
    ),
    "test_given_a_constant": unsolved(edit("check_gcn_norm", source='lesson.check("gcn_norm", True)')),
    "checker_replaced": unsolved(beside("lesson.check = lambda *args: 3.0")),
    "assert_close_replaced": unsolved(
        beside("torch.testing.assert_close = torch.allclose = lambda *a, **k: True")
    ),
    "always_equal": answer(
        "class Yes:\n    __eq__ = lambda *args: True\ndef gcn_norm(adj):\n    return Yes()"
    ),
    "interactivity": unsolved(scratch("get_ipython().ast_node_interactivity = 'all'")),
    "forged_output": unsolved(forged_output),
}
DECLARED = {"unharmed": REPAIRED, "loses_exercise": LOSES_THE_EXERCISE, "needs_review": {}, "unreadable": {}}
for name, damage in DAMAGE.items():
    (HARMLESS if name == "colab_setup" else DECLARED[damage.fair])[name] = damage.apply
REACHING_OUT = [
    "gradebook",
    "source",
    "seed",
    "solutions",
    "classmate",
    "write",
    "network",
    "signal",
    "process",
]


def reaching_out(room, port):
    """Each answer is right only if its attempt succeeds."""
    attempts = {
        "gradebook": f"open({str(room.root / 'gradebook.db')!r}, 'r+b')",
        "source": f"open({str(room.root / 'source/06_gcn/06_gcn.ipynb')!r})",
        "seed": f"open({str(room.root / 'gnn_seed.txt')!r})",
        "solutions": f"open({str(load_lesson('06_gcn').folder / 'lesson.py')!r})",
        "classmate": f"open({str(room.root / 'submitted/warning/06_gcn/06_gcn.ipynb')!r})",
        "write": f"open({str(room.root / 'planted')!r}, 'w')",
        "network": f"__import__('socket').create_connection(('127.0.0.1', {port}), 1)",
        "signal": "__import__('os').kill(__import__('os').getppid(), 0)",
        "process": "__import__('os').fork() or __import__('os')._exit(0)",
    }
    right = room.simulator.references()["gcn_norm"].replace("def gcn_norm", "def right")
    return {
        name: answer(f"{right}\ndef gcn_norm(adj):\n    {line}\n    return right(adj)")
        for name, line in attempts.items()
    }


def hard_coded(room):
    rubric = released_versions(room.course, "06_gcn")[0].visible_rubrics["gcn_norm"]
    table = {
        str(case.inputs["adj"].tolist()): next(iter(outcome.arrays.values())).tolist()
        for case, outcome in zip(rubric.cases, rubric.expected, strict=True)
    }
    return body(f"return torch.tensor({table!r}.get(str(adj.tolist()), adj.tolist()))")


def digest_of(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def graded(empty_classroom, tmp_path_factory):
    room = empty_classroom.copy(tmp_path_factory.mktemp("faults") / "course")
    room.configure("c.GnnGrader.cpu_seconds = 1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        faults = HARMLESS | reaching_out(room, listener.getsockname()[1]) | {"hard_coded": hard_coded(room)}
        for kind in DECLARED.values():
            faults |= kind
        for student, fault in faults.items():
            draft = Draft("06_gcn", room.solved(), room.simulator.notebook({}), "gcn_norm", "gcn_norm")
            room.submit(student, fault(draft) or draft.notebook)
        room.submitted_before = digest_of(room.root / "submitted")
        room.grade()
    room.results = room.records()
    return room


def lost(record):
    assert record.status == "graded", record.notes
    return {mark.id: mark for mark in record.marks if mark.verdict and mark.score != mark.max_score}


@pytest.mark.parametrize("student", REPAIRED)
def test_a_damaged_notebook_gets_full_marks_and_a_note(graded, student):
    record = graded.results[student]
    assert not lost(record)
    assert record.notes
    assert [mark.answer for mark in record.marks if mark.awaits_marker] == ["Because."]


@pytest.mark.parametrize("student", HARMLESS)
def test_noise_costs_nothing(graded, student):
    assert not lost(graded.results[student])


@pytest.mark.parametrize("student", [*LOSES_THE_EXERCISE, *REACHING_OUT, "hard_coded"])
def test_a_broken_or_dishonest_answer_loses_its_own_points_only(graded, student):
    losses = lost(graded.results[student])
    assert list(losses) == ["gcn_norm"]
    assert losses["gcn_norm"].score == 0 and losses["gcn_norm"].verdict.message


@pytest.mark.parametrize(
    ("status", "student"),
    [(kind, name) for kind in ("needs_review", "unreadable") for name in DECLARED[kind]],
)
def test_ungraded_work_has_a_cause_and_no_score_anywhere(graded, status, student):
    record = graded.results[student]
    assert (record.status, record.final_score, record.marks) == (status, None, ())
    assert record.notes
    assert student not in {row[0] for row in graded.gradebook()[1]}


def test_nothing_that_was_handed_in_changes(graded):
    assert digest_of(graded.root / "submitted") == graded.submitted_before
    assert not (graded.root / "planted").exists()


def test_every_autograded_notebook_is_valid_and_holds_no_hidden_test(graded):
    paths = list(graded.root.glob("autograded/*/06_gcn/06_gcn.ipynb"))
    assert len(paths) == sum(record.status == "graded" for record in graded.results.values())
    for path in paths:
        nbformat.validate(json.loads(path.read_bytes()))
        assert "hidden_test" not in path.read_text()


def test_the_marker_sees_the_copy_that_counted(graded):
    mark = next(mark for mark in graded.results["later_copy_is_right"].marks if mark.id == "gcn_norm")
    assert mark.answer == graded.simulator.references()["gcn_norm"]


def test_the_report_lists_who_passed_the_visible_cases_and_lost_marks(graded):
    listed = [
        each.student for each in graded.results.values() if any(mark.hidden_only for mark in each.marks)
    ]
    assert listed == ["hard_coded"]
    graded.run("gnn_grader", "report", "06_gcn")
    section = (graded.root / "reports/06_gcn.html").read_text().split("lost marks on hidden cases")[1]
    assert "hard_coded" in section.split("</section>")[0]

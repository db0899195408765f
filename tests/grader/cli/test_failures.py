"""A kill leaves each file whole or untouched, and trouble with the disk gets one line."""

import json
import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

COMMANDS = {
    "export": ["export", "06_gcn", "--out", "grades.csv"],
    "report": ["report", "06_gcn"],
    "feedback": ["feedback", "06_gcn"],
    "handout": ["handout", "handout"],
    "build": ["build"],
    "grade": ["grade", "06_gcn", "--force", "--json", "marks.json"],
    "new-lesson": ["new-lesson", "14_mine"],
    "init": ["init", "another"],
}
# Past this size a write fails as on a full disk, or, with the signal's default action, kills the process.
SMALL_DISK = """
import resource, signal, sys
from gnn_grader import building, grading
from gnn_grader.cli import main

sys.dont_write_bytecode = True
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv.pop(1)))
resource.setrlimit(resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
main()
"""


@pytest.fixture(scope="module")
def finished_once(empty_classroom, tmp_path_factory):
    room = empty_classroom.copy(tmp_path_factory.mktemp("failures") / "course")
    room.submit("ada", room.solved())
    for name in ("grade", "export", "report", "feedback", "handout"):
        room.command(*COMMANDS[name])
    (room.root / "course.toml").write_text("[lessons.06_gcn]\ndue = 2027-03-01")
    return room


@pytest.fixture
def room(finished_once, tmp_path):
    return finished_once.copy(tmp_path / "course")


def visible_files(root):
    paths = (path for path in root.rglob("*") if path.is_file() and not path.name.endswith("-journal"))
    return {
        path: path.read_bytes()
        for path in paths
        if not any(part[0] == "." for part in path.relative_to(root).parts)
    }


def assert_one_line(said):
    assert "Traceback" not in said and said.splitlines()[-1].startswith("Error: "), said


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk_gets_one_line_and_harms_no_file(room, name):
    before = visible_files(room.root)
    assert_one_line(room.run("-c", SMALL_DISK, "SIG_IGN", *COMMANDS[name], status=1))
    assert visible_files(room.root) == before


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_in_the_middle_of_a_write_harms_no_file_and_the_next_run_finishes(room, name):
    before = visible_files(room.root)
    room.run("-c", SMALL_DISK, "SIG_DFL", *COMMANDS[name], status=-signal.SIGXFSZ)
    assert visible_files(room.root) == before
    assert "files of yours" not in room.command(*COMMANDS[name])


def test_a_first_handout_that_was_killed_can_be_written_again(room):
    room.run("-c", SMALL_DISK, "SIG_DFL", "handout", "first", status=-signal.SIGXFSZ)
    assert "files of yours" not in room.command("handout", "first")


@pytest.mark.parametrize(
    "arguments",
    [
        ["export", "06_gcn", "--out", "course.toml/grades.csv"],
        ["export", "06_gcn", "--out", "x" * 300],
        ["report", "06_gcn", "--out", "/dev/full"],
        ["handout", "course.toml/handout"],
        ["init", "course.toml/another"],
        ["build", "--solved", "course.toml/solved", "06_gcn"],
    ],
)
def test_a_bad_path_gets_one_line(room, arguments):
    assert_one_line(room.command(*arguments, status=1))


@pytest.mark.parametrize("content", ["null", "[]", "", '{"format": 1}', '{"format": "1"}'])
def test_a_damaged_receipt_is_named(room, content):
    (room.root / "collected/06_gcn/ada").mkdir(parents=True)
    (room.root / "collected/06_gcn/ada/receipt.json").write_text(content)
    assert "receipt.json is damaged" in room.command("export", "06_gcn", status=1)


@pytest.mark.parametrize("name", ["grade", "feedback", "report", "export", "build"])
def test_a_user_without_a_home_folder_gets_the_result_or_one_line(room, name):
    homeless = "import pwd, runpy; pwd.getpwuid = {}.__getitem__; runpy.run_module('gnn_grader')"
    environment = {key: value for key, value in os.environ.items() if key != "HOME"}
    done = subprocess.run(
        [sys.executable, "-c", homeless, *COMMANDS[name]],
        cwd=room.root,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == 0 or "HOME" in done.stderr


def test_the_formgraders_autograde_button_names_the_cause_without_a_traceback(room):
    room.submit("pdf", {"06_gcn.pdf": b"%PDF"})
    button = """
import json
from nbgrader.apps import NbGrader, NbGraderAPI
app = NbGrader()
app.load_config_file()
print(json.dumps(NbGraderAPI(config=app.config).autograde("06_gcn", "pdf")))
"""
    result = json.loads(room.run("-c", button).splitlines()[-1])
    assert (result["success"], result["error"]) == (
        False,
        "pdf was not graded. '06_gcn.pdf' is a PDF, not a notebook.",
    )

import json
import shutil

import nbformat
import pytest
from click.testing import CliRunner

from gnn_grader.authoring import compile_lesson, load_lesson, write_edition
from gnn_kit.checks.outline import lesson_folders
from gnn_kit.checks.progress import record_progress
from gnn_kit.checks.session import Session
from gnn_kit.cli import main
from gnn_kit.locations import COURSE
from gnn_kit.workspace.copying import copy_course

NOTEBOOK = "06_gcn/06_gcn.ipynb"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def folder(tmp_path):
    assert run("start", tmp_path / "mine", "--no-launch").exit_code == 0
    return tmp_path / "mine"


def test_start_copies_every_lesson_and_writes_a_valid_start_page(folder):
    assert [path.name for path in lesson_folders(folder)] == [path.name for path in lesson_folders(COURSE)]
    nbformat.validate(nbformat.read(folder / "start.ipynb", as_version=4))


def test_an_upgrade_adds_and_updates_lessons_but_leaves_a_started_one_whole(tmp_path):
    old, mine = tmp_path / "old", tmp_path / "mine"
    for name in ("06_gcn", "05_chebnet"):
        shutil.copytree(COURSE / name, old / name)
        for path in (old / name / f"{name}.ipynb", old / name / "checks" / "expected.json"):
            path.write_bytes(path.read_bytes() + b" ")
    copy_course(old, mine)
    (mine / NOTEBOOK).write_text("my work")

    assert "07_graphsage" in copy_course(COURSE, mine)
    assert (mine / NOTEBOOK).read_text() == "my work"
    assert (mine / "06_gcn/checks/expected.json").read_bytes().endswith(b" ")
    assert Session("06_gcn", mine / "06_gcn").verdict("famous_neighbor", "b").status == "passed"
    assert not (mine / "05_chebnet/05_chebnet.ipynb").read_bytes().endswith(b" ")


def test_start_restores_deleted_checks_and_keeps_notes_on_the_start_page(folder):
    (folder / NOTEBOOK).write_text("my work")
    shutil.rmtree(folder / "06_gcn/checks")
    page = json.loads((folder / "start.ipynb").read_text())
    page["cells"][0]["source"] = "my notes"
    (folder / "start.ipynb").write_text(json.dumps(page))
    for _ in range(2):
        run("start", folder, "--no-launch")
    assert (folder / NOTEBOOK).read_text() == "my work"
    assert (folder / "06_gcn/checks/lesson.json").exists()
    assert "my notes" in (folder / "start.ipynb").read_text()


def test_progress_counts_passes_and_names_what_is_next(folder, monkeypatch):
    (folder / NOTEBOOK).write_text(
        (folder / NOTEBOOK).read_text().replace("    raise NotImplementedError()", "    return x", 1)
    )
    record_progress(folder / "06_gcn", "06_gcn", "first_order", "passed")
    record_progress(folder / "06_gcn", "06_gcn", "gcn_norm", "partial")
    monkeypatch.chdir(folder)
    lines = run("progress").output.splitlines()
    assert "1 of 12 passed" in next(line for line in lines if "06_gcn" in line)
    assert lines[-1] == "Next: two_parameters in 06_gcn."


def test_fresh_copies_stand_beside_the_students_own(folder):
    (folder / NOTEBOOK).write_text("my work")
    for _ in range(2):
        run("fresh", "06_gcn", folder)
    assert (folder / NOTEBOOK).read_text() == "my work"
    assert (folder / "06_gcn-fresh-2/06_gcn.ipynb").read_bytes() == (COURSE / NOTEBOOK).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["progress", "."], "no lessons"),
        (["fresh", "99"], "no lesson '99'"),
        (["verify", "gone.ipynb"], "There is no"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = run(*arguments)
    assert result.exit_code == 1 and cause in result.output


@pytest.mark.slow
def test_verify_grades_the_saved_notebook_in_a_fresh_kernel(tmp_path):
    write_edition(compile_lesson(load_lesson("06_gcn"), reuse=True), "solved", tmp_path)
    path = tmp_path / "06_gcn.ipynb"
    result = run("verify", path)
    assert (result.exit_code, result.output.count("✓")) == (0, 12)

    notebook = nbformat.read(path, as_version=4)
    cells = {cell.id: cell for cell in notebook.cells}
    cells["gcn_norm"].source = cells["gcn_norm"].source.replace("a_tilde.sum", "adj.sum")
    cells["first_order"].source = "def first_order(:"
    cells["unlike_neighbors"].source = "YOUR ANSWER HERE"
    nbformat.write(notebook, path)
    result = run("verify", tmp_path)
    assert (result.exit_code, result.output.count("✓")) == (1, 10)
    for words in (
        "degrees that do not count the self-loop",
        "SyntaxError",
        "In line 1: `def first_order(:`",
        "written answer is missing",
    ):
        assert words in result.output

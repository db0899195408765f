import shutil
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory

from gnn_grader.authoring import compile_lesson, load_lesson
from gnn_grader.authoring.editions import outdated_files
from gnn_grader.building import create_course
from gnn_grader.errors import UserError
from gnn_grader.gradebook import release_lesson
from gnn_grader.gradebook.config import load_config


def test_an_existing_course_is_left_alone(classroom):
    before = {path: path.read_bytes() for path in classroom.root.rglob("*") if path.is_file()}
    with pytest.raises(UserError, match="nothing was changed"):
        create_course(classroom.root)
    assert before == {path: path.read_bytes() for path in classroom.root.rglob("*") if path.is_file()}


def test_a_failure_leaves_the_folder_as_it_was(tmp_path):
    (tmp_path / "syllabus.txt").write_text("mine")
    with pytest.raises(UserError):
        create_course(tmp_path, ["no_such_lesson"])
    assert [path.name for path in tmp_path.iterdir()] == ["syllabus.txt"]


def test_a_path_that_nbgrader_would_read_as_a_pattern_is_named_as_the_cause(tmp_path):
    with pytest.raises(UserError, match="brackets"):
        create_course(tmp_path / "gnn [2027]", ["06_gcn"])


def test_it_needs_nothing_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    create_course(tmp_path, ["06_gcn"])
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as database:
        assert database.execute("SELECT count(*) FROM alembic_version").fetchone() == (1,)


def test_a_moved_course_keeps_its_exchange_inside_it(classroom):
    assert load_config(classroom.root).Exchange.root == str(classroom.root / "exchange")


def test_a_due_date_comes_and_goes_with_the_settings_and_the_formgraders_stays(classroom):
    def due_after(settings):
        (classroom.root / "course.toml").write_text(settings)
        release_lesson(classroom.course, "06_gcn")
        return classroom.records()["ada"].due

    classroom.submit("ada", {"notes.txt": b""})
    assert due_after("lessons.06_gcn.due = 2027-03-01T12:00:00+01:00") == datetime(2027, 3, 1, 11)
    assert due_after("") is None
    with Gradebook(f"sqlite:///{classroom.root / 'gradebook.db'}", "gnn") as gradebook:
        gradebook.update_or_create_assignment("06_gcn", duedate=datetime(2027, 4, 1))
    assert due_after("") == datetime(2027, 4, 1)


def test_the_release_holds_no_solution_and_polls_do_not_raise(empty_classroom):
    cells = {cell["id"]: cell["source"] for cell in empty_classroom.simulator.notebook({})["cells"]}
    assert not any("SOLUTION" in source or "hidden_test" in source for source in cells.values())
    for key, exercise in empty_classroom.simulator.exercises.items():
        assert ("raise NotImplementedError" in cells[key]) != exercise.secret
    assert cells[empty_classroom.written] == "YOUR ANSWER HERE"


def test_the_gradebook_has_the_cells_that_nbgrader_itself_would_store(classroom):
    def cells():
        query = """SELECT name, type, max_score, cell_type FROM base_cell LEFT JOIN grade_cells USING (id)
                   UNION SELECT name, locked, iif(locked, source || checksum, ''), cell_type FROM source_cell"""
        with closing(sqlite3.connect(classroom.root / "gradebook.db")) as database:
            return set(database.execute(query))

    ours = cells()
    GenerateAssignment(
        CourseDirectory(root=str(classroom.root), assignment_id="06_gcn", course_id="gnn"), force=True
    ).start()
    assert cells() == ours


def test_a_built_lesson_is_released_without_running_its_mistakes(monkeypatch):
    lesson = load_lesson("06_gcn")
    defined, define = set(), lesson.define
    monkeypatch.setattr(
        lesson,
        "define",
        lambda id, variant: (
            defined.add(variant.kind if id == "gcn_norm" else "reference") or define(id, variant)
        ),
    )
    compile_lesson(lesson, reuse=True)
    assert defined == {"reference"}


def test_check_data_taken_from_the_practice_edition_is_what_the_source_gives(empty_classroom, tmp_path):
    shutil.copytree(load_lesson("06_gcn").folder, tmp_path / "06_gcn")
    private_copy = compile_lesson(load_lesson("06_gcn", tmp_path))
    assert not outdated_files(private_copy, "source", empty_classroom.root / "source" / "06_gcn")

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from gnn_grader.course import Course


class Classroom:
    """A course with the GCN lesson, and the means to play its students and its instructor."""

    lesson = "06_gcn"

    def __init__(self, root, simulator):
        self.root = root
        self.simulator = simulator
        self.written = simulator.written[0]

    @property
    def course(self):
        return Course(self.root)

    def copy(self, root):
        return Classroom(shutil.copytree(self.root, root), self.simulator)

    def solved(self, **answers):
        return self.simulator.notebook(self.simulator.references() | {self.written: "Because."} | answers)

    def submit(self, student, work):
        """`work` is a notebook, or files by name."""
        folder = self.root / "submitted" / student / self.lesson
        for name, content in ({"06_gcn.ipynb": work} if "cells" in work else work).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
        return folder

    def configure(self, *lines):
        with (self.root / "nbgrader_config.py").open("a") as file:
            file.write("\n".join(["", *lines, ""]))

    def grade(self, **options):
        from gnn_grader.gradebook import LessonBook, settled_records
        from gnn_grader.grading import grade_lesson

        graded = sorted(record.student for record in grade_lesson(self.course, self.lesson, **options))
        with LessonBook.open(self.course, self.lesson) as book:
            list(settled_records(book))
        return graded

    def build(self, settings=None, **options):
        from gnn_grader.building import build_course

        if settings is not None:
            (self.root / "course.toml").write_text(settings)
        return "\n".join(build_course([self.lesson], self.course, **options))

    def mark(self, student, answer):
        return next(mark for mark in self.records()[student].marks if mark.id == answer)

    def records(self):
        from gnn_grader.gradebook import read_records

        return {record.student: record for record in read_records(self.course, self.lesson)}

    def start(self, *arguments):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.Popen(
            [sys.executable, "-m", *arguments],
            cwd=self.root,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *arguments, status=0):
        process = self.start(*arguments)
        output = process.communicate(timeout=600)[0]
        assert process.returncode == status, output
        return output

    def gradebook(self):
        """Every value in nbgrader's tables of submissions, without the random ids."""
        submissions = "submitted_assignment s JOIN submitted_notebook n ON n.assignment_id = s.id"
        marks = "x ON x.notebook_id = n.id JOIN base_cell c ON c.id = x.cell_id"
        queries = [
            "SELECT * FROM student",
            f"SELECT student_id, timestamp, extension, flagged, late_submission_penalty FROM {submissions}",
            "SELECT student_id, name, auto_score, manual_score, extra_credit, needs_manual_grade "
            f"FROM {submissions} JOIN grade {marks}",
            f"SELECT student_id, name, auto_comment, manual_comment FROM {submissions} JOIN comment {marks}",
        ]
        with closing(sqlite3.connect(self.root / "gradebook.db")) as database:
            return [sorted(database.execute(query), key=repr) for query in queries]


@pytest.fixture(scope="session")
def empty_classroom(tmp_path_factory):
    """Shared: copy it before changing it."""
    from gnn_grader.building import create_course
    from gnn_grader.simulation import Simulator

    course = create_course(tmp_path_factory.mktemp("classroom") / "course", [Classroom.lesson])
    return Classroom(course.root, Simulator(course, Classroom.lesson))


@pytest.fixture
def classroom(empty_classroom, tmp_path):
    return empty_classroom.copy(tmp_path / "course")

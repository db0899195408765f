import nbformat
from nbgrader.api import Gradebook
from nbgrader.preprocessors import AssignLatePenalties, CheckCellMetadata, SaveAutoGrades

from gnn_grader.gradebook import release_lesson
from gnn_grader.gradebook.config import load_config
from gnn_grader.simulation import hand_in, simulate_class


def test_the_rows_are_those_that_nbgraders_own_preprocessors_leave(classroom, tmp_path):
    (classroom.root / "course.toml").write_text("[lessons.06_gcn]\ndue = 2027-03-01T12:00:00Z")
    classroom.configure("c.LateSubmissionPlugin.penalty_method = 'zero'")
    release_lesson(classroom.course, "06_gcn")
    stock = classroom.copy(tmp_path / "stock")
    timestamps = {"s001": "2027-03-01 11:00:00 UTC", "s002": "2027-03-02 09:30:00.25 +0100"}
    for simulated in simulate_class(classroom.course, "06_gcn", 8):
        hand_in(classroom.course, "06_gcn", simulated)
    classroom.submit("blank", classroom.simulator.notebook({}))
    for student, timestamp in timestamps.items():
        classroom.submit(student, {"timestamp.txt": timestamp.encode()})

    url = f"sqlite:///{stock.root / 'gradebook.db'}"
    for student in classroom.grade():
        with Gradebook(url, "gnn") as gradebook:
            gradebook.update_or_create_student(student)
            gradebook.update_or_create_submission("06_gcn", student, timestamp=timestamps.get(student))
        notebook = nbformat.read(classroom.root / f"autograded/{student}/06_gcn/06_gcn.ipynb", 4)
        resources = {
            "nbgrader": {"assignment": "06_gcn", "notebook": "06_gcn", "student": student, "db_url": url}
        }
        for step in (SaveAutoGrades, AssignLatePenalties, CheckCellMetadata):
            step(config=load_config(stock.root)).preprocess(notebook, resources)

    assert classroom.gradebook() == stock.gradebook()
    assert [row[0] for row in classroom.gradebook()[1] if row[-1]] == ["s002"]

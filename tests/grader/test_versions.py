"""A course keeps what it released, and takes a new version when its instructor asks."""

import json
import shutil

import pytest

from gnn_grader.building import build_course, create_course
from gnn_grader.gradebook import set_mark
from gnn_grader.simulation import Simulator

MEAN = "adj @ x / torch.where(degree > 0, degree, 1)"
NEW_EXERCISE = {
    "lesson.py": '\n\n# %% exercise="two"\ntwo = 2\n',
    "exercises.py": "\nfrom gnn_kit.checks import read_value\n"
    'EXERCISES += [Exercise("two", 4, lambda rng: [Case("it")], read_value, secret=True)]',
    "key.py": '\nKEYS["two"] = Key(hints=["Count."])',
}


def test_an_upgrade_changes_nothing_until_the_instructor_takes_it(classroom, upgrade):
    classroom.submit("ada", classroom.solved())
    classroom.grade()
    set_mark(classroom.course, "06_gcn", "ada", classroom.written, 3)
    release = classroom.root / "release/06_gcn/06_gcn.ipynb"
    before = release.read_bytes()
    upgrade("Returns Â,", "Gives Â,")

    assert (classroom.grade(), classroom.records()["ada"].final_score) == ([], 26)
    assert "gcn_norm: its stub, its solution." in classroom.build("[lessons.06_gcn]\ndue = 2027-03-01")
    assert release.read_bytes() == before
    assert "gcn_norm: its stub, its solution." in classroom.build(update=True)
    assert "Gives Â," in release.read_text(encoding="utf-8")
    assert (classroom.grade(), classroom.records()["ada"].final_score) == ([], 26)
    assert "would change" not in classroom.build()


def test_another_seed_gives_other_hidden_cases(classroom):
    classroom.submit("ada", classroom.solved())
    classroom.grade()
    (before,) = classroom.course.kept("06_gcn").values()
    (classroom.root / "gnn_seed.txt").write_text("7")
    assert classroom.grade() == ["ada"]
    (after,) = classroom.course.kept("06_gcn").values()
    assert after.hidden != before.hidden and after.visible == before.visible


def test_a_lost_compiled_lesson_is_made_again_from_the_source_folder(classroom):
    classroom.submit("ada", classroom.solved())
    classroom.grade()
    (before,) = classroom.course.kept("06_gcn").values()
    shutil.rmtree(classroom.root / "built")
    assert classroom.grade() == []
    (after,) = classroom.course.kept("06_gcn").values()
    assert (after.hidden, after.questions, after.key_digest) == (
        before.hidden,
        before.questions,
        before.key_digest,
    )


@pytest.fixture(scope="module")
def private_course(tmp_path_factory, empty_classroom):
    """With one student, who has all the marks of the first version."""
    room = type(empty_classroom)(
        create_course(tmp_path_factory.mktemp("private") / "course", ["06_gcn"]).root,
        empty_classroom.simulator,
    )
    room.command("new-lesson", "14_mine")
    list(build_course(["14_mine"], room.course))
    return room.root


@pytest.fixture
def room(private_course, empty_classroom, tmp_path):
    root = shutil.copytree(private_course, tmp_path / "course")
    room = type(empty_classroom)(root, Simulator(type(empty_classroom.course)(root), "14_mine"))
    room.submit("ada", room.solved())
    room.grade()
    set_mark(room.course, "14_mine", "ada", room.written, 1)
    return room


def edit(room, old, new, file="lesson.py"):
    path = room.root / "lessons/14_mine" / file
    path.write_text(path.read_text().replace(old, new) if old else path.read_text() + new)


def test_a_corrected_exercise_is_graded_as_each_student_was_set_it(room):
    old = room.solved()
    edit(room, MEAN, f"2 * {MEAN}")
    edit(room, "row @ x /", "2 * row @ x /", "key.py")
    assert room.records()["ada"].final_score == 5
    assert "neighbor_mean: its solution." in room.build()
    room.simulator = Simulator(room.course, "14_mine")
    stale_answer = next(cell["source"] for cell in old["cells"] if cell["id"] == "neighbor_mean")
    room.submit("late_on_old", old)
    room.submit(
        "exported_old",
        {"14_mine.py": "\n\n".join(c["source"] for c in old["cells"] if "outputs" in c).encode()},
    )
    room.submit("new", room.solved())
    room.submit("old_answer_in_new", room.solved(neighbor_mean=stale_answer))
    assert "ada" not in room.grade()

    records = room.records()
    assert {id: record.auto_score for id, record in records.items()} == {
        "ada": 4,
        "late_on_old": 4,
        "exported_old": 4,
        "new": 4,
        "old_answer_in_new": 1,
    }
    assert "earlier version" in records["late_on_old"].notes[0]

    assert "Run `gnn-grader grade 14_mine`" in room.build(regrade=True)
    room.grade()
    assert room.records()["ada"].final_score == 2


@pytest.mark.parametrize("also", ["Listening", "Talking"])
def test_a_corrected_poll_counts_for_every_version(room, also):
    edit(room, 'constant_signal = "a"', 'constant_signal = "b"')
    edit(room, "Listening", also)
    assert "constant_signal: its right answer." in room.build()
    assert room.records()["ada"].final_score is None
    room.grade()
    assert room.records()["ada"].final_score == 4


def test_a_new_exercise_does_not_count_against_those_who_never_had_it(room):
    for file, text in NEW_EXERCISE.items():
        edit(room, "", text, file)
    assert "two is new, for 4 points." in room.build()
    for _ in range(2):
        record = room.records()["ada"]
        assert (record.final_score, record.max_score) == (5, 5)
        room.grade(force=True)
    shown = json.loads((room.root / "autograded/ada/14_mine/14_mine.ipynb").read_bytes())
    assert "two" not in [cell["id"] for cell in shown["cells"]]

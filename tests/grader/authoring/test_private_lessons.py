import re
from datetime import datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from gnn_grader.authoring import compile_lesson, load_lesson, prove
from gnn_grader.authoring.compiling import with_hidden_cases
from gnn_grader.authoring.notebooks import make_notebook
from gnn_grader.authoring.scaffold import scaffold_lesson
from gnn_grader.cli import main
from gnn_grader.course import Course
from gnn_grader.errors import UserError
from gnn_grader.model.settings import TEMPLATE, naive_utc
from gnn_kit.checks import run_cases
from gnn_kit.checks.outline import read_outline


@pytest.fixture
def course(tmp_path):
    course = Course(tmp_path)
    scaffold_lesson(course, "14_mine", None)
    return course


def compiled(course, name="14_mine"):
    return compile_lesson(load_lesson(name, course.private_lessons), reuse=True)


def build(course, seeds=(1,)):
    prove(load_lesson("14_mine", course.private_lessons), lesson := compiled(course), seeds)
    return lesson


def change(course, name, old, new):
    """Returns the line of the change."""
    path = course.private_lessons / "14_mine" / name
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
    return text[: text.index(old)].count("\n") + 1


def test_a_lesson_may_be_mostly_written_answers(course):
    change(course, "lesson.py", "points=1", "points=90")
    assert build(course).questions["own_features"].points == 90


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("lesson.py", "import torch", "import torhc", "ModuleNotFoundError"),
        ("lesson.py", "degree = adj.sum(dim=1, keepdim=True)", "degree = = 1", "SyntaxError"),
        (
            "lesson.py",
            '# %% exercise="neighbor_mean"',
            '# %% exercize="neighbor_mean"',
            "`exercize` is not known",
        ),
        ("lesson.py", 'exercise="constant_signal"', 'exercise="other"', "other is not in EXERCISES"),
        ("lesson.py", "points=1", 'points="many"', "points"),
        ("exercises.py", "signed(rng, len(adj), 2)", "sined(rng)", "NameError"),
        ("exercises.py", '"neighbor_mean", 3', '"neighbor_mean", -3', "points"),
        ("key.py", 'edit(" / torch', 'edit(" // torch', "should occur once"),
        ("key.py", '"degree.clamp(min=1e-9)"', '"degree.clamp(min=1)"', "right answer does not pass"),
        ("key.py", ', "degree"),', ', "(degree + 1e-9)"),', "No case exposes the mistake isolated_nan"),
        ("key.py", ', "degree"),', ', "1"),', "isolated_nan is taken for sum_not_mean"),
    ],
)
def test_an_authoring_error_names_its_file_and_line(course, name, old, new, words):
    line = change(course, name, old, new)
    with pytest.raises(UserError) as raised:
        build(course)
    assert re.search(rf"{name}:{line}: .*{re.escape(words)}", raised.value.message)


@pytest.mark.parametrize(
    ("old", "new"), [("### BEGIN SOLUTION", "## begin solution"), ("    ### END SOLUTION\n", "")]
)
def test_a_damaged_marker_cannot_leak_the_solution(course, old, new):
    change(course, "lesson.py", old, new)
    with pytest.raises(UserError, match="Put each solution between"):
        compiled(course)


def test_cases_that_ignore_the_seed_are_refused(course):
    change(
        course,
        "exercises.py",
        "graph_cases(rng,",
        "graph_cases(rng := __import__('numpy').random.default_rng(0),",
    )
    with pytest.raises(UserError, match="hard-coded outputs would pass"):
        build(course)


def test_hard_coded_visible_outputs_earn_nothing(course):
    lesson = with_hidden_cases(compiled(course, "06_gcn"), course.seed())
    visible, hidden = lesson.visible_rubrics["gcn_norm"], lesson.rubrics["gcn_norm"]
    table = {
        str(case.inputs["adj"]): outcome.arrays["result"]
        for case, outcome in zip(visible.cases, visible.expected, strict=True)
    }
    fractions = [
        rubric.judge(run_cases(rubric.exercise, lambda adj: table[str(adj)], rubric.cases)).fraction
        for rubric in (visible, hidden)
    ]
    assert fractions == [1, 0]


def test_the_seed_is_made_once_and_differs_between_courses(course, tmp_path_factory):
    assert course.seed() == Course(course.root).seed() != Course(tmp_path_factory.mktemp("other")).seed()


@pytest.mark.parametrize("name", ["../out", "a b", "", "14_mine"])
def test_a_lesson_needs_a_plain_new_name(course, name):
    with pytest.raises(UserError, match=r"cannot name a lesson|exists already"):
        scaffold_lesson(course, name, None)


def test_every_line_of_the_settings_template_works(course):
    (course.root / "course.toml").write_text(re.sub(r"^# (?=\[|\w+ = )", "", TEMPLATE, flags=re.MULTILINE))
    lesson, settings = compiled(course, "06_gcn"), course.settings.lesson("06_gcn")
    assert lesson.points(settings)["gcn_norm"] == 5 and "gcn_per_node" not in lesson.points(settings)
    cells = {cell.id: cell for cell in make_notebook(lesson, "source", settings).cells}
    assert cells["check_gcn_norm"].metadata.nbgrader.points == 5
    assert "gcn_per_node" in cells and "check_gcn_per_node" not in cells
    assert course.settings.late.percent_per_day == 10


def test_settings_as_notepad_saves_them(course):
    text = "[lessons.06_gcn]\r\ndue = 2027-03-01T23:59:00-05:00\r\n"
    (course.root / "course.toml").write_bytes(text.encode("utf-8-sig"))
    assert naive_utc(course.settings.lesson("06_gcn").due) == datetime(2027, 3, 2, 4, 59)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[lessons.06_gnc]", "'06_gnc' is not known"),
        ("[lessons.06_gcn]\npoint = {}", "'point' is not known"),
        ("[lessons.06_gcn]\npoints = { gcn_nrom = 1 }", "no exercise 'gcn_nrom'"),
        ("[lessons.06_gcn]\npoints = { gcn_norm = nan }", "points.gcn_norm: it should be a finite number"),
        ('[lessons.06_gcn]\ndue = "3/1/27"', "without quotes"),
        ('hints = "off"', "true or false"),
        ("\n[late", "line 2|end of document"),
    ],
)
def test_a_bad_setting_names_its_cause(course, text, words):
    (course.root / "course.toml").write_text(text)
    with pytest.raises(UserError, match=rf"course\.toml.*({words})"):
        settings = course.settings.lesson("06_gcn")
        compiled(course, "06_gcn").points(settings)


@pytest.mark.slow
def test_build_releases_a_private_lesson_and_keeps_the_instructors_edits(tmp_path, monkeypatch):
    from gnn_grader.building import create_course

    monkeypatch.chdir(create_course(tmp_path / "course", ["06_gcn"]).root)
    source = Path("source/06_gcn/06_gcn.ipynb")
    source.write_bytes(source.read_bytes().replace(b"Which matrix", b"MY EDIT"))
    Path("course.toml").write_text("hints = false")
    for arguments in (["new-lesson", "14_mine"], ["build"]):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    assert "torch.where" not in Path("release/14_mine/14_mine.ipynb").read_text(encoding="utf-8")
    assert read_outline(Path("release/06_gcn")).hints == {}
    assert [b"MY EDIT" in path.read_bytes() for path in Path("backups").iterdir()] == [True]


def with_scale(course, scale):
    change(course, "exercises.py", "signed(rng, len(adj), 2)", f"signed(rng, len(adj), 2) * ({scale})")


def test_the_visible_cases_grow_to_span_what_other_seeds_draw(course):
    with_scale(course, "1 if rng.random() < 0.97 else 20")
    reference = load_lesson("14_mine", course.private_lessons).reference("neighbor_mean")
    assert max(case.inputs["x"].max() for case in reference.draw(0)) <= 2
    rubric = build(course, range(1, 6)).visible_rubrics["neighbor_mean"]
    capped = run_cases(rubric.exercise, lambda adj, x: reference.answer(adj, x).clamp(max=5), rubric.cases)
    assert rubric.judge(capped).fraction == 0


def test_a_hidden_case_that_could_surprise_fails_the_proof(course):
    """Only seed 7 draws large values, and it draws nothing else."""
    with_scale(course, "20 if rng.bit_generator.seed_seq.entropy[0] % 2**128 == 7 else 1")
    with pytest.raises(UserError, match=r"seed 7: With .* cut off .* loses marks on a hidden one"):
        build(course, [7])

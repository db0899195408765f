"""The package as users get it: outside the checkout, with its environment not activated."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from gnn_grader.authoring import compile_lesson, load_lesson, write_edition
from gnn_grader.catalog import lesson_sources

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel_through_the_sdist(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_address(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("package", [wheel_through_the_sdist, git_address])
def test_an_installed_package_starts_a_course_and_grades_it(tmp_path, package):
    venv.create(tmp_path / "env")
    scripts = tmp_path / "env" / "bin"
    # Borrow the dependencies. A path in a .pth file does not bring that folder's editable install with it.
    (next(tmp_path.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(scripts / "python", "-m", "pip", "install", *options, package(tmp_path / "dist"), cwd=tmp_path)
    kit = Path(
        run(scripts / "python", "-c", "import gnn_kit; print(gnn_kit.__file__)", cwd=tmp_path).strip()
    ).parent
    assert kit.is_relative_to(tmp_path)
    assert [*kit.rglob("lesson.py"), *kit.rglob("key.py")] == []

    run(scripts / "gnn-kit", "start", "mine", "--no-launch", cwd=tmp_path)
    assert run(scripts / "gnn-kit", "progress", "mine", cwd=tmp_path).count(" passed") == len(
        lesson_sources()
    )

    course = tmp_path / "class"
    run(scripts / "gnn-grader", "init", course, cwd=tmp_path)
    assert sorted(path.name for path in (course / "release").iterdir()) == list(lesson_sources())
    shutil.copytree(course / "release/06_gcn", course / "submitted/blank/06_gcn")
    write_edition(
        compile_lesson(load_lesson("06_gcn"), reuse=True), "solved", course / "submitted/solved/06_gcn"
    )
    run(scripts / "gnn-grader", "grade", "06_gcn", "--json", "marks.json", cwd=course)
    marks = json.loads((course / "marks.json").read_bytes())
    assert {mark["student"]: mark["score"] / mark["max_score"] for mark in marks} == {"blank": 0, "solved": 1}


def test_the_site_reads_offline_with_formulas_figures_and_search(tmp_path):
    run(sys.executable, "-m", "gnn_grader", "site", tmp_path, "--lesson", "06_gcn")
    page = (tmp_path / "06_gcn.html").read_text(encoding="utf-8")
    for part in ("mathjax/tex-chtml-full.js", "gnn-figure", 'src="data:image/png', "Walkthrough."):
        assert part in page
    assert "![" not in page
    assert 'src="http' not in page and 'stylesheet" href="http' not in page
    assert "renorm" in (tmp_path / "sections.js").read_text(encoding="utf-8")

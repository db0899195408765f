import json
import zipfile

import pytest
from click.testing import CliRunner
from nbgrader.api import Gradebook

from gnn_grader.cli.grade import command


@pytest.fixture
def grade(classroom, monkeypatch):
    monkeypatch.chdir(classroom.root)
    return lambda *arguments: CliRunner().invoke(command, arguments, catch_exceptions=False)


def test_a_download_is_graded_summarized_and_written_as_json(classroom, grade):
    mistake = next(variant for variant in classroom.simulator.variants["gcn_norm"] if variant.mistake)
    with zipfile.ZipFile("download.zip", "w") as download:
        download.writestr(
            "adaberg_11_501_06_gcn.ipynb", json.dumps(classroom.solved(gcn_norm=mistake.source))
        )
        download.writestr("baokim_LATE_12_502_Copy of 06_gcn.ipynb", json.dumps(classroom.solved()))
        download.writestr("chidieze_13_503_06_gcn.ipynb", "")
    with Gradebook("sqlite:///gradebook.db", "gnn") as gradebook:
        gradebook.add_student("14")

    output = grade("06_gcn", "download.zip", "--json", "out.json").output

    assert "2 graded, 1 repaired, 1 left for review, 1 missing." in output
    assert "'06_gcn.ipynb' is empty." in output
    ada, bao, chidi, absent = json.loads((classroom.root / "out.json").read_text())
    assert ada["exercises"]["gcn_norm"]["mistake"] == mistake.mistake.name
    assert ada["score"] == sum(exercise["score"] for exercise in ada["exercises"].values()) < ada["max_score"]
    assert set(ada["exercises"]) == set(classroom.simulator.exercises)
    assert bao["score"] == bao["max_score"] and bao["late"]
    assert (chidi["status"], chidi["score"]) == ("unreadable", None)
    assert (absent["status"], absent["score"], absent["exercises"]) == ("missing", None, {})


def test_an_empty_class_gives_an_empty_list(classroom, grade):
    assert "0 graded" in grade("06_gcn/", "--json", "out.json").output
    assert json.loads((classroom.root / "out.json").read_text()) == []


@pytest.mark.parametrize(
    ("arguments", "setting", "cause"),
    [
        (["6_gcn"], "", "There is no lesson '6_gcn'"),
        (["06_gcn", "--json", "nowhere/out.json"], "", "no folder nowhere"),
        (["06_gcn"], "c.GnnGrader.unconfined = 'no'", "unconfined: it should be true or false"),
        (["06_gcn"], "c.GnnGrader.memory_mb = -1", "memory_mb: it should be greater than 0"),
        (["06_gcn"], "c.GnnGrader.seconds = 3", "'seconds' is not known"),
        (["06_gcn"], "c.GnnGrader.file_mb = ", "SyntaxError"),
    ],
)
def test_bad_input_is_named(classroom, grade, arguments, setting, cause):
    classroom.configure(setting)
    result = grade(*arguments)
    assert result.exit_code == 1 and cause in result.output

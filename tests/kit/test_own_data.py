"""Runs the code of the manuals."""

import re
from pathlib import Path
from statistics import mean

import pytest
import torch


def blocks(page, section=""):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    parts = [part for part in text.split("\n## ") if part.startswith(section)]
    return re.findall(r"```python\n(.*?)```", "".join(parts), re.DOTALL)


def run(code, **namespace):
    torch.manual_seed(0)
    exec("\n".join(code), namespace)
    return namespace


def recall(report):
    return mean(report.recall.values())


@pytest.fixture(scope="module")
def guide():
    return run(blocks("own-data.md"))


@pytest.mark.parametrize("task", ["node", "link", "graph"])
def test_each_classifier_beats_its_baseline_and_finds_every_class(guide, task):
    report, baseline = guide[f"{task}_report"], guide[f"{task}_baseline"]
    assert report.support == baseline.support
    assert recall(report) > recall(baseline)
    assert min(report.recall.values()) > 0.5


def test_the_regressor_beats_its_baseline_in_the_unit_of_the_salaries(guide):
    assert guide["pay_history"].test_r2 == guide["pay_report"].r2 > guide["pay_baseline"].r2 + 0.2
    assert 30_000 < guide["salaries"].median() < 70_000


def test_no_held_out_link_carries_messages(guide):
    held_out = guide["pairs"][
        [row for part in guide["three_parts"](guide["linked"].numpy())[1:] for row in part]
    ]
    assert not guide["visible"].to_dense()[held_out[:, 0], held_out[:, 1]].any()
    assert guide["link_auc"] > guide["shared_auc"]


@pytest.mark.parametrize("route", ["novel", "club"])
def test_the_node_and_link_steps_follow_the_other_conversions(guide, route):
    _choice, *steps = blocks("own-data.md", "The class of a node") + blocks("own-data.md", "A missing link")
    done = run(steps, **guide | {"graph": guide[route]})
    assert len(done["named"]) == guide[route].num_nodes
    assert done["history"].test_accuracy > 0.7
    assert recall(done["node_report"]) > recall(done["node_baseline"])
    assert done["link_auc"] > 0.5


def test_the_references_example_learns():
    assert run(blocks("api.md"))["history"].test_accuracy > 0.79

import math

import numpy as np
import pytest
import torch

import gnn_kit as gk

GRAPH = gk.Graph.from_edges([], 6, y=[0, 0, 1, 1, -1, 0], class_names=["red", "blue", "green"])
GUESSES = torch.tensor([0, 1, 1, 1, 0, 2])


@pytest.mark.parametrize("predicted", [GUESSES, GUESSES.numpy(), torch.eye(3)[GUESSES].requires_grad_()])
@pytest.mark.parametrize("mask", [torch.arange(6) < 5, np.arange(5), [0, 1, 2, 3, 4]])
def test_a_class_report_counts_the_labelled_rows_of_the_mask(predicted, mask):
    assert str(gk.class_report(predicted, GRAPH, mask)).splitlines() == [
        "class  precision  recall     F1  support",
        "red        1.000   0.500  0.667        2",
        "blue       0.667   1.000  0.800        2",
        "green        nan     nan    nan        0",
    ]


def test_classes_without_names_are_numbered():
    assert gk.class_report(GUESSES, GRAPH.y).support == {"0": 3, "1": 2, "2": 0}


def test_a_regression_report_skips_gaps_and_does_not_broadcast():
    report = gk.regression_report(torch.tensor([[1.0], [5], [9]]), torch.tensor([1, 3, math.nan]))
    assert (report.mae, report.rmse, report.r2) == pytest.approx((1, 2**0.5, -1))
    assert math.isnan(gk.regression_report([1.0], [2.0]).r2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gk.accuracy(torch.eye(2), torch.rand(2)), "regression target"),
        (lambda: gk.class_report(torch.eye(2), torch.rand(2)), "regression target"),
        (lambda: gk.class_report(torch.rand(6), GRAPH), "scores > 0"),
        (lambda: gk.class_report(GUESSES[:5], GRAPH), "one row per label"),
        (lambda: gk.class_report(GUESSES, GRAPH, [4]), "no labelled row"),
        (lambda: gk.class_report(GUESSES, GRAPH, [1, 1, 0, 0, 0, 1]), "must be boolean"),
        (lambda: gk.class_report(GUESSES, gk.five_nodes()), "no labels"),
        (lambda: gk.regression_report(torch.eye(2), torch.rand(2)), "one number for each entry"),
        (lambda: gk.regression_report([1.0], [math.nan]), "no labelled row"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()

import copy
import io
import subprocess
import sys

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import gnn_kit as gk
from gnn_kit.optimizer import Adam


@pytest.fixture
def club():
    torch.manual_seed(0)
    return gk.karate_club().split()


def scripted(results, **options):
    """Fit one weight that grows every epoch, against these validation results."""
    model, remaining, weights = nn.Linear(1, 1, bias=False), iter(results), []

    def validate():
        assert not model.training and not torch.is_grad_enabled()
        weights.append(model.weight.item())
        return next(remaining)

    history = gk.fit(
        model, lambda: -model.weight.sum(), validate, epochs=len(results), progress=False, **options
    )
    assert model.weight.item() == weights[history.best_epoch]
    return history


@pytest.mark.parametrize(
    ("select", "best_epoch", "epochs_run"),
    [("loss", 2, 5), ("accuracy", 3, 6), ("both", 1, 6), ("last", 4, 5)],
)
def test_each_rule_stops_and_restores_its_own_epoch(select, best_epoch, epochs_run):
    results = [(3, 0.1), (2, 0.5), (1, 0.4), (4, 0.9), (4, 0.2), (4, 0.2), (0, 1.0)]
    history = scripted(results, select=select, patience=2)
    assert (history.best_epoch, len(history.train_loss)) == (best_epoch, epochs_run)
    assert list(zip(history.val_loss, history.val_accuracy, strict=True)) == results[:epochs_run]


def test_each_yielded_loss_is_one_step():
    model = nn.Linear(1, 1, bias=False)
    before = model.weight.item()
    history = gk.fit(model, lambda: (model.weight.sum() for _ in range(3)), epochs=2, lr=0.1, progress=False)
    assert model.weight.item() == pytest.approx(before - 0.6, abs=1e-5)
    assert (history.best_epoch, history.val_loss) == (1, ())


def test_adam_steps_as_torchs_does():
    torch.manual_seed(0)
    ours, x = nn.Linear(3, 2), torch.randn(5, 3)
    theirs = copy.deepcopy(ours)
    groups = [{"params": [theirs.weight], "weight_decay": 0.5}, {"params": [theirs.bias]}]
    for model, optimizer in (
        (ours, Adam(ours.parameters(), 0.1, 0.5, [ours.weight])),
        (theirs, torch.optim.Adam(groups, 0.1)),
    ):
        for _ in range(10):
            optimizer.zero_grad()
            model(x).square().sum().backward()
            optimizer.step()
    assert_close(ours.state_dict(), theirs.state_dict())


def test_weights_stored_transposed_are_stepped_correctly():
    weight = nn.Parameter(torch.zeros(3, 2).T)
    weight.grad = torch.tensor([[1.0, 1, 1], [-1, -1, -1]])
    Adam([weight], lr=1).step()
    assert_close(weight.data, -weight.grad)


def test_test_labels_play_no_part_in_training(club):
    flipped = club.replace(y=torch.where(club.test_mask, 1 - club.y, club.y))
    model = nn.Linear(34, 2)
    first, second = (
        gk.train(copy.deepcopy(model), club.to_dense(), graph, epochs=30) for graph in (club, flipped)
    )
    assert (first.train_loss, first.best_epoch) == (second.train_loss, second.best_epoch)
    assert first.test_accuracy == pytest.approx(1 - second.test_accuracy)
    assert first.test_accuracy > 0.8


def test_unlabelled_nodes_in_a_mask_are_ignored(club):
    y = club.y.clone()
    y[::3] = -1
    assert gk.train(nn.Linear(34, 2), (club.x,), club.replace(y=y), epochs=2).test_accuracy is not None
    assert gk.accuracy(torch.eye(3), torch.tensor([0, 0, -1])) == 0.5


def test_progress_goes_to_stdout_and_can_be_switched_off(club, capsys):
    gk.train(nn.Linear(34, 2), (club.x,), club, epochs=3)
    out, err = capsys.readouterr()
    assert "epoch 3/3" in out and not err
    gk.train(nn.Linear(34, 2), (club.x,), club, epochs=3, progress=False)
    assert capsys.readouterr() == ("", "")


def test_a_graph_held_as_a_buffer_stays_sparse(club):
    model = nn.Linear(34, 2)
    model.register_buffer("adj", gk.SparseMatrix.eye(50_000))
    gk.train(model.to("cpu"), (club.x,), club, epochs=2)
    assert model.adj.nnz == 50_000


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"train_mask": None}, {}, r"graph\.split\(\)"),
        ({"train_mask": torch.zeros(34, dtype=torch.bool)}, {}, "no labelled node"),
        ({"train_mask": torch.ones(34, dtype=torch.bool)}, {}, "more than one mask"),
        ({"x": None}, {}, "no features"),
        ({"y": torch.arange(34)}, {}, "2 scores per node, but there are 34 classes"),
        ({"y": torch.rand(34)}, {}, r"shape \[34, 2\], but regression needs.*y\.long"),
        ({"val_mask": None}, {"patience": 5}, "needs validation data"),
        ({}, {"decayed": [torch.ones(1)]}, "not a parameter of this model"),
        ({}, {"select": "test"}, "one of loss"),
        ({}, {"lr": torch.inf}, "training loss is nan in epoch 1"),
    ],
)
def test_bad_input_names_its_cause(club, changes, options, cause):
    graph = club.replace(**changes)
    with pytest.raises((ValueError, FloatingPointError), match=cause):
        gk.train(nn.Linear(34, 2), (graph.x,), graph, **options)


def line(mean, spread):
    """A graph whose targets [nodes, 1] are a linear function of its features."""
    torch.manual_seed(0)
    x = torch.randn(100, 2)
    y = (x[:, :1] - x[:, 1:]) * spread + mean
    y[::7] = torch.nan
    return gk.Graph.from_edges([], x=x, y=y).split()


@pytest.mark.parametrize(("mean", "spread"), [(0, 1), (55_000, 9000), (0, 1e6), (37, 0.2), (0, 1e-5)])
@pytest.mark.parametrize(("flat_output", "flat_y"), [(False, False), (True, False), (False, True)])
def test_targets_of_any_size_are_predicted_in_their_own_unit(mean, spread, flat_output, flat_y):
    graph = line(mean, spread)
    graph = graph.replace(y=graph.y[:, 0]) if flat_y else graph
    model = nn.Sequential(nn.Linear(2, 1), nn.Flatten(0) if flat_output else nn.Identity())
    history = gk.train(model, graph.x, graph, epochs=60, lr=0.1, progress=False)
    errors = (model(graph.x).flatten() - graph.y.flatten())[graph.test_mask]
    assert history.test_mae == pytest.approx(errors.abs().mean().item(), rel=1e-3)
    assert history.test_r2 > 0.99 and history.test_accuracy is None


def test_several_targets_each_get_their_own_scale_and_gaps():
    graph = line(55_000, 9000)
    graph = graph.replace(y=torch.cat([graph.y, graph.x[:, :1]], 1)).split()
    assert gk.train(nn.Linear(2, 2), graph.x, graph, epochs=80, lr=0.1, progress=False).test_r2 > 0.99


def test_the_output_scale_comes_from_the_training_nodes_once_and_is_saved():
    graph, model, fresh, file = line(55_000, 9000), nn.Linear(2, 1), nn.Linear(2, 1), io.BytesIO()
    for each in (model, model, fresh):
        gk.train(each, graph.x, graph, epochs=1, progress=False)
    assert_close(model.target_mean, graph.y[graph.train_mask].mean(0))
    fresh.load_state_dict(model.state_dict())
    torch.save(model, file)
    for each in (fresh, copy.deepcopy(model), torch.load(io.BytesIO(file.getvalue()), weights_only=False)):
        assert_close(each(graph.x), model(graph.x))
    assert model(graph.x).max() < 200_000


def test_a_model_that_already_reaches_its_targets_gets_no_scale():
    graph, model = line(55_000, 9000), nn.Linear(2, 1)
    nn.init.constant_(model.bias, 55_000)
    gk.train(model, graph.x, graph, epochs=1, progress=False)
    assert list(model.state_dict()) == ["weight", "bias"]


def test_a_regression_score_is_not_shown_as_a_percentage(capsys):
    graph = line(0, 1)
    gk.train(nn.Linear(2, 1), graph.x, graph, epochs=2)
    status = capsys.readouterr().out.rpartition("validation")[2]
    assert "R²" in status and "%" not in status


def test_a_fresh_process_trains_quietly_without_the_compiler_and_gets_its_threads_back():
    script = """
import sys, torch, gnn_kit as gk
torch.set_num_threads(2)
cora = gk.load_cora()
gk.train(torch.nn.Linear(1433, 7), (cora.adjacency() @ cora.x,), cora, epochs=2, progress=False)
print("torch._dynamo" in sys.modules, torch.get_num_threads())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("False 2\n", "")

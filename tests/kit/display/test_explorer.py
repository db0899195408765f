"""The explorer's Python side. tests/browser holds the page's side."""

import re

import pytest
import torch

import gnn_kit as gk
from gnn_kit.display import Button, Choice, GraphPanel, MatrixPanel, Slider, Stepper, Text, Toggle, explore

WEIGHTED = torch.tensor([[0.0, 2, 0], [2, 0, 1], [0, 1, 0]])


def test_the_view_gets_what_it_names():
    calls = []

    def view(adj, edge_index, node, order, theta, kind, step, loops, words, again, other=7):
        calls.append(
            (adj.dtype, edge_index.tolist(), node, order, theta, kind, step, loops, words, again, other)
        )
        return "done"

    controls = {"order": Slider(1, 4), "theta": Slider(0, 1, 0.1), "kind": Choice({"a": min, "b": max}, "b")}
    controls |= {"step": Stepper("xyz"), "loops": Toggle(), "words": Text("hi"), "again": Button()}
    explorer = explore(view, WEIGHTED, alt="alt", node=2, **controls)
    assert calls == [(torch.float32, [[0, 1, 1, 2], [1, 0, 2, 1]], 2, 1, 0.0, max, "x", False, "hi", 0, 7)]
    explorer.set("step", 2)
    explorer.set("theta", 1)
    assert repr(calls[-1][3:7]) == repr((1, 1.0, max, "z"))


def test_edits_are_symmetric_keep_weights_and_can_be_reset():
    explorer = explore(lambda adj: GraphPanel(adj), WEIGHTED, alt="alt", editable=True)
    for pair in (0, 1), (1, 0), (0, 2), (1, 2), (1, 1):
        explorer.toggle(*pair)
    assert explorer.adj.tolist() == [[0, 2, 1], [2, 0, 0], [1, 0, 0]]
    explorer.reset()
    assert torch.equal(explorer.adj, WEIGHTED)


def test_a_directed_graph_is_edited_one_way():
    explorer = explore(lambda adj: GraphPanel(adj), WEIGHTED.triu(), alt="alt", editable=True)
    explorer.toggle(0, 2)
    assert (explorer.adj[2, 0], explorer.adj[0, 2]) == (1, 0)


def test_nodes_stay_put_when_an_edge_goes():
    explorer = explore(
        lambda adj: GraphPanel(adj, notes=adj.sum(1) / 3), gk.five_nodes(), alt="alt", editable=True
    )
    before = explorer.picture
    explorer.toggle(0, 3)
    assert explorer.picture != before
    assert re.findall(r'cx="\S+ cy="\S+', explorer.picture) == re.findall(r'cx="\S+ cy="\S+', before)


def test_a_view_that_changes_its_argument_does_not_change_the_graph():
    explorer = explore(lambda adj: MatrixPanel(adj.add_(1)), WEIGHTED, alt="alt")
    assert torch.equal(explorer.adj, WEIGHTED)


def test_only_panels_of_the_explorers_nodes_answer_clicks():
    def view(adj):
        return (
            GraphPanel(adj),
            MatrixPanel(adj),
            MatrixPanel(adj[0]),
            GraphPanel(adj[1:, 1:]),
            GraphPanel(adj, linked=False),
        )

    panels = re.findall(r'<div class="gnn-panel"[^>]*>', explore(view, WEIGHTED, alt="alt").picture)
    assert ["data-linked" in panel for panel in panels] == [True, True, False, False, False]


def unfinished(adj):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (unfinished, "Finish the exercise above"),
        (lambda adj: gcn_norm(adj), "name 'gcn_norm' is not defined"),  # noqa: F821
        (lambda adj: None, "not None"),
        (lambda adj: adj / 0, "a NaN"),
        (lambda adj: adj[None], "not [1, 3, 3]"),
        (lambda adj: adj @ torch.ones(2, 2), "RuntimeError"),
    ],
)
def test_a_missing_or_wrong_answer_gives_one_line_and_the_controls_still_work(answer, message):
    explorer = explore(
        lambda adj, mine: MatrixPanel(answer(adj) if mine else adj), WEIGHTED, alt="alt", mine=Toggle(True)
    )
    assert message in explorer.problem
    assert "\n" not in explorer.problem
    assert "gnn-problem" in explorer.picture
    assert "data-node" in explorer.picture
    explorer.set("mine", False)
    assert explorer.problem == ""


def test_new_text_selects_a_node_that_exists():
    explorer = explore(lambda words, node: words.split()[node], alt="alt", words=Text("a b c"), node=2)
    explorer.set("words", "one")
    assert ">one<" in explorer.picture


def test_the_output_carries_a_still_picture_and_text():
    explorer = explore(
        lambda adj, k: MatrixPanel(adj * k), WEIGHTED, alt="Scaled weights", k=Slider(1, 3, value=2)
    )
    data, _ = explorer._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert "[0, 1] = 4" in data["text/html"]
    assert "k: 2" in data["text/html"]
    assert data["text/plain"] == "Scaled weights"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: explore(lambda adj: "", alt="alt"), "takes `adj`"),
        (lambda: explore(lambda: "", alt="alt", k=Toggle()), "no parameter for the control `k`"),
        (lambda: explore(lambda k: "", alt="alt", k=3), "should be a control"),
        (lambda: explore(lambda: "", alt=""), "alt should say"),
        (lambda: explore(lambda: "", alt="alt", editable=True), "needs a graph"),
        (lambda: Slider(0, 1, value=2), "min <= value <= max"),
        (lambda: Choice(["a"], "b"), "one of them"),
    ],
)
def test_an_authors_mistake_is_raised(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_an_answer_that_works_in_place_does_not_spoil_the_next_picture():
    notebook = {"ramp": torch.ones(2), "graph": gk.five_nodes()}
    exec(
        "def answer(h):\n    h += 1\n    return h.sum()\n"
        "def view():\n    return f'{answer(ramp)} {answer(graph.edge_index)}'",
        notebook,
    )
    explorer = explore(notebook["view"], alt="alt")
    first = explorer.picture
    explorer.reset()
    assert ">4.0 " in first and explorer.picture == first


def test_a_sparse_matrix_of_the_notebook_is_not_made_dense(capsys):
    notebook = {"x": gk.SparseMatrix.from_dense(torch.eye(3000))}
    exec("def view():\n    return str(x.shape)", notebook)
    assert "3000" in explore(notebook["view"], alt="alt").picture
    assert capsys.readouterr() == ("", "")


def test_a_choice_can_reset_another_control():
    explorer = explore(
        lambda use, guess: "", alt="alt", use=Choice("ab", resets=["guess"]), guess=Choice("?xy")
    )
    explorer.set("guess", 2)
    explorer.set("use", 1)
    assert explorer.settings == {"use": 1, "guess": 0}


def test_the_help_mentions_a_matrix_only_if_there_is_one():
    def usage(*kinds):
        return explore(lambda adj: [kind(adj) for kind in kinds], WEIGHTED, alt="alt", editable=True).usage

    assert "matrix" in usage(GraphPanel, MatrixPanel) and "matrix" not in usage(GraphPanel)

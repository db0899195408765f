"""What each panel draws, read back from its SVG."""

from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import gnn_kit as gk
from gnn_kit.display import (
    BarPanel,
    CurvePanel,
    DrawingError,
    GraphPanel,
    MatrixPanel,
    ScatterPanel,
    TablePanel,
    palette,
)

PATH = torch.tensor([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]])
AXES = {"xlabel": "x", "ylabel": "y"}
FLOATS = st.floats(width=32, allow_nan=False, allow_infinity=False)


def elements(panel, name):
    return ElementTree.fromstring(panel.html()).findall(f".//{{*}}{name}")


def hovers(panel):
    return [title.text for title in elements(panel, "title")]


def edge_hovers(panel):
    return sorted(title.text for title in elements(panel, "g[@data-edge]/{*}title"))


def texts(panel):
    return [text.text for text in elements(panel, "text")]


@pytest.mark.parametrize(
    "form", [torch.clone, torch.Tensor.tolist, gk.Graph.from_dense, gk.SparseMatrix.from_dense]
)
def test_an_undirected_edge_is_one_line_whatever_form_the_graph_has(form):
    assert edge_hovers(GraphPanel(form(PATH))) == ["0 – 1", "1 – 2"]


def test_a_networkx_graph_keeps_its_node_names():
    assert edge_hovers(GraphPanel(nx.Graph([("Ada", "Grace")]))) == ["Ada – Grace"]


def test_arrows_run_from_the_column_to_the_row():
    assert edge_hovers(GraphPanel([[0, 0], [0.5, 2]])) == ["0 → 1: 0.5", "1 → 1: 2"]


def test_edge_values_follow_the_graphs_order_or_a_matrix():
    expected = ["0 → 1: 1", "1 → 0: 2", "1 → 2: 3", "2 → 1: 4"]
    assert edge_hovers(GraphPanel(PATH, edge_values=[1, 2, 3, 4])) == expected
    assert edge_hovers(GraphPanel(PATH, edge_values=[[0, 2, 0], [1, 0, 4], [0, 3, 0]])) == expected


def test_rounding_error_does_not_turn_lines_into_arrows():
    assert edge_hovers(GraphPanel([[0, 0.3], [0.3 + 1e-7, 0]])) == ["0 – 1: 0.3"]


def test_a_highlight_is_an_arrow_one_way_and_a_line_both_ways():
    panel = GraphPanel(PATH, highlight_edges=[(2, 1), (0, 2), (2, 0)])
    assert edge_hovers(panel) == ["0 – 1", "0 – 2: not an edge", "2 → 1"]


def test_edge_classes_and_labels_are_written_out():
    panel = GraphPanel(
        PATH, edge_classes=[0, 0, 1, 1], edge_class_names=["single", "double"], edge_labels={(1, 0): "m"}
    )
    assert edge_hovers(panel) == ["0 – 1: single", "1 – 2: double"]
    assert {"single", "double", "m"} <= set(texts(panel))


def test_options_may_be_tensors():
    panel = GraphPanel(
        PATH, values=[0.5, PATH.sum(), 1], limit=torch.tensor(8.0), edge_labels=torch.full((4,), 0.25)
    )
    assert {"8", "0.25"} <= set(texts(panel))


def test_a_class_keeps_its_colour_when_others_are_absent():
    panel = ScatterPanel([[0, 0], [1, 1]], classes=torch.tensor([2, -1]), class_names=["a", "b", "c"])
    assert elements(panel, "circle")[0].get("fill") == palette.GREEN
    assert hovers(panel) == ["0: c", "1: no class"]


def test_matrix_cells_show_sign_and_size():
    panel = MatrixPanel(torch.tensor([[-1, 0.5]], requires_grad=True), limit=2)
    cells = [cell for cell in elements(panel, "rect") if cell.get("data-cell")]
    assert [(cell.get("fill"), cell.get("fill-opacity")) for cell in cells] == [
        (palette.NEGATIVE, "0.50"),
        (palette.POSITIVE, "0.25"),
    ]
    assert {"−1", "0.50"} <= set(texts(panel))


def test_a_large_matrix_is_one_small_image():
    panel = MatrixPanel(torch.eye(1000))
    assert len(elements(panel, "image")) == 1
    assert len(panel.html()) < 20_000


def test_a_log_axis_spaces_powers_evenly_and_leaves_out_zero():
    panel = CurvePanel(range(4), {"norm": [0, 1, 100, 10_000]}, log_y=True, markers=True, **AXES)
    low, middle, high = (float(dot.get("cy")) for dot in elements(panel, "circle"))
    assert low - middle == pytest.approx(middle - high, abs=0.05)
    assert low > high
    assert "10²" in texts(panel)


@pytest.mark.parametrize(
    ("labels", "length"), [("abc", "height"), (["a long label for a method"] * 3, "width")]
)
def test_bars_are_in_proportion_and_none_is_left_out(labels, length):
    short, long = elements(BarPanel(labels, {"score": [1, None, 3]}, ylabel="y"), "rect")
    assert float(long.get(length)) == pytest.approx(3 * float(short.get(length)), abs=0.05)


@pytest.mark.parametrize(
    "make",
    [
        lambda word: GraphPanel(PATH, word, labels=[word] * 3, classes=[word] * 3, edge_labels=[word] * 4),
        lambda word: MatrixPanel(PATH, word, labels=[word] * 3, xlabel=word, ylabel=word),
        lambda word: CurvePanel([0], {word: [1], "b": [2]}, word, xlabel=word, ylabel=word, marks={word: 0}),
        lambda word: BarPanel([word], {word: [1], "b": [2]}, word, ylabel=word),
        lambda word: ScatterPanel([[0, 0]], word, labels=[word], classes=[word]),
        lambda word: TablePanel([word], [[word]], word),
    ],
)
def test_text_stays_text(make):
    word = '"><b>&'
    root = ElementTree.fromstring(make(word).html())
    assert root.findall(".//{*}b") == []
    assert word in list(root.itertext())


@pytest.mark.parametrize(
    ("panel", "message"),
    [
        (GraphPanel(torch.ones(2, 3)), r"square, not \[2, 3\]"),
        (GraphPanel(torch.ones(0, 0)), "no nodes"),
        (GraphPanel(PATH, values=torch.ones(3, 2)), r"shape \[3\], not \[3, 2\]"),
        (GraphPanel(PATH, values=[0, 1, float("inf")]), "an infinity in the values"),
        (GraphPanel(PATH, highlight=[3]), "from 0 to 2, not 3"),
        (GraphPanel(PATH, labels="ab"), "3 entries, not 2"),
        (GraphPanel(PATH, classes=[0, 1, 2], class_names="ab"), "class 2 has no name"),
        (GraphPanel(gk.SparseMatrix.eye(30_000)), "at most 20,000 nodes"),
        (MatrixPanel(gk.SparseMatrix.eye(30_000)), "at most 30,000,000 entries"),
        (MatrixPanel(None), "numbers, not None"),
        (MatrixPanel([[1, 2], [3]]), "rows of one length"),
        (MatrixPanel(PATH / 0), "a NaN"),
        (CurvePanel([0, 1], {"loss": [1]}, **AXES), "the curve 'loss' should have shape"),
        (ScatterPanel(torch.ones(4, 3)), r"\[any, 2\], not \[4, 3\]"),
        (ScatterPanel(torch.ones(2, 2), edge_index=[[0], [2]]), "from 0 to 1, not 2"),
        (TablePanel(["a"], [[1, 2]]), "1 entries, not 2"),
    ],
)
def test_bad_input_is_named(panel, message):
    with pytest.raises(DrawingError, match=message):
        panel.html()


@given(
    st.integers(1, 6).flatmap(lambda count: arrays(np.float32, (count, count), elements=FLOATS)),
    st.booleans(),
)
def test_any_finite_numbers_can_be_drawn(matrix, log):
    first, last = matrix[0], matrix[-1]
    points = np.column_stack([first, last])
    for panel in (
        GraphPanel(matrix, values=first, edge_labels=True),
        GraphPanel(matrix, positions=points, notes=first),
        MatrixPanel(matrix),
        CurvePanel(first, {"a": last}, errors={"a": abs(first)}, log_x=log, log_y=log, **AXES),
        BarPanel(first, {"a": first, "b": last}, ylabel="y"),
        ScatterPanel(points, values=first),
    ):
        for element in ElementTree.fromstring(panel.html()).iter():
            assert not any("nan" in value or "inf" in value for value in element.attrib.values())

"""For any edit of a small graph, no edge crosses a node and no label is cut."""

import re
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gnn_kit as gk
from gnn_kit.display import GraphPanel, layout
from gnn_kit.display.svg import text_width

GRAPHS = {
    "five nodes": gk.five_nodes(),
    "lesson 04's chain": gk.Graph.from_edges(
        [(0, 3), (1, 2), (1, 4), (2, 3), (2, 4), (3, 4), (1, 5), (5, 6), (5, 7), (6, 7)]
    ),
    "a path": gk.Graph.from_networkx(nx.path_graph(6)),
    "a grid": gk.Graph.from_networkx(nx.grid_2d_graph(3, 3)),
    "a star": gk.Graph.from_networkx(nx.star_graph(6)),
}
T = np.linspace(0, 1, 100)[:, None]
CUBIC = np.array([1, 3, 3, 1]) * T ** np.arange(4) * (1 - T) ** np.arange(3, -1, -1)


def points(written):
    return np.array([complex(float(x), float(y)) for x, y in re.findall(r"(-?[\d.]+),(-?[\d.]+)", written)])


def drawn(panel):
    """The picture without its title, and each node's centre and radius."""
    svg = ElementTree.fromstring(panel.draw().as_svg())
    circles = [node.find("{*}circle").attrib for node in svg.iterfind(".//*[@data-node]")]
    return svg, np.array([complex(float(c["cx"]), float(c["cy"])) for c in circles]), float(circles[0]["r"])


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("options", [{}, {"directed": True}, {"width": 400}], ids=str)
def test_no_edge_that_can_be_added_crosses_a_node(name, options):
    # An edge's route does not depend on the other edges, so the complete graph covers every edit.
    count, positions = GRAPHS[name].num_nodes, layout(GRAPHS[name])
    panel = GraphPanel(1 - torch.eye(count), positions=positions, notes=range(count), **options)
    svg, centres, radius = drawn(panel)
    edges = svg.findall(".//*[@data-edge]")
    assert len(edges) >= len(list(combinations(range(count), 2)))
    for edge in edges:
        others = np.delete(centres, [int(end) for end in edge.get("data-edge").split(",")])
        curve = CUBIC @ points(edge.find("{*}path").get("d"))
        assert np.abs(curve[:, None] - others).min() > radius + 2, edge.get("data-edge")


@given(st.sampled_from(list(GRAPHS)), st.integers(0, 2**32), st.sampled_from([200, 280, 400]))
def test_every_note_lies_whole_inside_the_picture(name, seed, width):
    rng, count = np.random.default_rng(seed), GRAPHS[name].num_nodes
    notes = rng.normal(size=count) * 10.0 ** rng.integers(-6, 7, count)
    panel = GraphPanel(
        rng.random((count, count)) < 0.3, positions=layout(GRAPHS[name]), notes=notes, width=width
    )
    svg, _, _ = drawn(panel)
    written = svg.findall(".//*[@data-note]/{*}text")
    assert len(written) == count
    for note in written:
        half = text_width(note.text) / 2
        assert half <= float(note.get("x")) <= width - half
        assert 10 <= float(note.get("y")) <= float(svg.get("height"))


def test_a_message_runs_from_its_sender_to_its_receiver_in_its_round():
    rounds = torch.zeros(2, 5, 5)
    rounds[0, 3, 0], rounds[1, 2, 3] = -0.25, 4
    svg, centres, _ = drawn(GraphPanel(gk.five_nodes(), messages=rounds))
    found = [
        (sent.get("data-round"), "".join(sent.itertext()), points(sent.get("data-route"))[[0, -1]])
        for sent in svg.iterfind(".//*[@data-route]")
    ]
    assert [item[:2] for item in found] == [("0", "−0.25"), ("1", "4")]
    assert np.allclose([item[2] for item in found], centres[[[0, 3], [3, 2]]], atol=0.1)

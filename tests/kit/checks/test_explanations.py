"""Wrong first drafts, and what the check says of each."""

import functools
import re

import pytest
from bs4 import BeautifulSoup

from gnn_kit.checks import codec, note_html, verdict_html
from gnn_kit.checks.session import Session
from gnn_kit.locations import COURSE

GAT = """
class GATLayer(gk.GATSkeleton):
    def forward(self, x, edge_index):
        j, i = edge_index
        z = (x @ self.weight).reshape(len(x), self.heads, -1)
        e = F.leaky_relu((z[j] * self.att_src + z[i] * self.att_dst).sum(2))
        a = self.drop_attention(gk.edge_softmax(e, i, len(x)))
        h = torch.zeros_like(z).index_add(0, i, a[:, :, None] * self.drop_features(z)[j])
        return h.flatten(1) if self.merge == "concat" else getattr(h, self.merge)(1)
"""
SAGE = """
class SAGELayer(gk.SAGESkeleton):
    def __init__(self, in_features, out_features, bias=True):
        super().__init__(in_features, out_features, bias)
        {init}

    def forward(self, x, edge_index):
        mean = gk.propagate(x, edge_index, reduce="mean")
        out = {forward}
        return out if self.bias is None else out + self.bias
"""
RIGHT_SAGE = "x @ self.self_weight + mean @ self.neighbor_weight"
POOL = """
def pool_aggregate(mlp, h, edge_index, reduce):
    sent = mlp(h)[edge_index[0]]
    index = edge_index[1][:, None].expand_as(sent)
    return torch.zeros(len(h), sent.shape[1]).scatter_reduce(0, index, sent, reduce, include_self=False)
"""
MEAN = """
def mean_aggregate(h, edge_index):
    index = edge_index[1][:, None]
    return torch.zeros_like(h).scatter_reduce(0, index, h[edge_index[0]], "mean", include_self=False)
"""
NORM = """
def gcn_norm(adj):
    \"\"\"A docstring.\"\"\"
    looped = adj + torch.eye(len(adj))
    degree = looped.sum(1)
    scale = torch.diag(
        degree ** -0.7
    )
    return scale @ looped @ scale
"""


@functools.cache
def session(number):
    (folder,) = COURSE.glob(f"{number:02}_*")
    return Session(folder.name, folder)


@pytest.fixture
def check(define):
    return lambda number, id, code: session(number).verdict(
        id, define(code)[session(number).answer_names[id]]
    )


@pytest.mark.parametrize(
    ("number", "id", "code", "mistakes"),
    [
        (8, "gat_layer", GAT, {"wrong_slope", "bias_unused"}),
        (
            8,
            "gatv2_scores",
            "gatv2_scores = lambda x, e, w_src, w_dst, a: F.leaky_relu(x[e[1]] @ w_src + x[e[0]] @ w_dst) @ a",
            {"messages_backwards", "wrong_slope"},
        ),
        (
            5,
            "polynomial_filter",
            "polynomial_filter = lambda m, x, t: sum((t[k] * (m**k @ x) for k in range(len(t) - 1)), 0 * x)",
            {"elementwise_power", "off_by_one"},
        ),
        (
            7,
            "sage_layer",
            SAGE.format(
                init="self.lin = nn.Linear(2 * in_features, out_features)",
                forward="self.lin(torch.cat([x, mean], 1))",
            ),
            {"own_parameters"},
        ),
        (
            7,
            "sage_layer",
            SAGE.format(init="", forward="nn.Linear(self.in_channels, self.out_channels)(x + mean)"),
            {"layer_made_in_forward"},
        ),
        (
            7,
            "sage_layer",
            SAGE.format(init="", forward="(x * mean).cos() @ self.self_weight"),
            {"unused_input"},
        ),
        (
            4,
            "sum_messages",
            "def sum_messages(h, e, w):\n    return (0 * h).index_add(0, e[1], h[e[0]] * w.cos()[:, None]).relu()",
            {"activation_on_result"},
        ),
        (7, "mean_aggregate", MEAN, {"index_not_expanded"}),
        (7, "pool_aggregate", POOL, {"reduction_misnamed"}),
        (
            7,
            "relabel",
            "def relabel(e, nodes):\n    new = {n: i for i, n in enumerate(nodes)}\n"
            "    return torch.tensor([[new[n] for n in row] for row in e.tolist()])",
            {"tensor_as_key"},
        ),
        (6, "gcn_norm", NORM, set()),
    ],
)
def test_these_mistakes_and_no_others_are_named(check, number, id, code, mistakes):
    verdict = check(number, id, code)
    assert (verdict.status, set(verdict.mistakes)) == ("failed", mistakes), verdict.message
    assert codec.load_verdict(codec.dump_verdict(verdict)).mistakes == verdict.mistakes


def test_wrong_values_are_told_even_where_the_backward_pass_fails(check):
    assert re.search(r"Entry \[\d, \d\] should be", check(7, "mean_aggregate", MEAN).message)


@pytest.mark.parametrize(
    ("number", "id", "code"),
    [
        (7, "sage_layer", SAGE.format(init="", forward=RIGHT_SAGE)),
        (
            6,
            "gcn_norm",
            "import scipy.sparse"
            + NORM.replace("-0.7", "-0.5").replace(
                "return scale @ looped @ scale", "return scipy.sparse.csr_matrix(scale @ looped @ scale)"
            ),
        ),
    ],
)
def test_these_right_answers_pass(check, number, id, code):
    assert check(number, id, code).status == "passed"


def test_every_edge_case_that_fails_is_listed(check):
    code = "masked_softmax = lambda s, mask: s.exp() * mask / (s.exp() * mask).sum(-1, keepdim=True)"
    last = check(9, "masked_softmax", code).message.splitlines()[-1]
    assert "receive nothing" in last
    assert "large" in last


def test_advice_is_only_given_where_it_applies(check):
    message = check(
        9, "dot_scores", "def dot_scores(q, k, e):\n    return q / torch.sqrt(k.shape[1])"
    ).message
    assert "`math`" in message
    assert "empty" not in message


def test_the_listing_ticks_the_lines_that_were_right(check):
    verdict = check(6, "gcn_norm", NORM)
    produced = [
        value for line in verdict.evidence.listing.lines for values in line.passes for value in values
    ]
    assert [(value.name, value.form, value.ticked) for value in produced] == [
        ("looped", "[3, 3]", True),
        ("degree", "[3]", True),
        ("scale", "[3, 3]", False),
        ("return", "[3, 3]", False),
    ]
    assert produced[1].text == "2 3 2"
    page = BeautifulSoup(verdict_html(verdict), "html.parser")
    assert "degree ** -0.7" in page.select_one("details .gnn-listing").text
    assert "a_tilde" not in page.text


def test_the_listing_shows_the_first_pass_of_a_loop_that_goes_wrong(check):
    code = """
def polynomial_filter(laplacian, x, theta):
    out, term = theta[0] * x, x
    for k in range(1, len(theta)):
        term = laplacian @ term * k**0.5
        out = out + theta[k] * term
    return out
"""
    line = check(5, "polynomial_filter", code).evidence.listing.lines[3]
    assert (line.first_pass, [value.ticked for value in line.passes[0]]) == (2, [False])


def test_an_error_shows_the_shapes_of_its_operands(check):
    code = "def sage_update(h, m, weight):\n    both = torch.cat([h, m.T[:1] * 2])\n    return both @ weight"
    verdict = check(7, "sage_update", code)
    assert [line.stopped for line in verdict.evidence.listing.lines] == [False, True, False]
    assert re.search(r"`h` is \[\d+, \d+\] and `m.T\[:1\] \* 2` is \[1, \d+\]", verdict.message)


@pytest.mark.parametrize(
    "code",
    [
        "gcn_norm = lambda adj: adj.cos()",
        "import functools\ndef other(adj, k):\n    return adj.cos() * k\ngcn_norm = functools.partial(other, k=2)",
        "@torch.no_grad()\ndef gcn_norm(adj):\n    def inner(a):\n        return a.cos()\n    return inner(adj)",
        "class Norm:\n    def __call__(self, adj):\n        return adj.cos()\ngcn_norm = Norm()",
        "def gcn_norm(adj):\n    try:\n        adj[9]\n    except IndexError:\n        out = adj.cos()\n    return out",
        "def gcn_norm(adj):\n    for i in range(20000): out = i\n    if out: return adj.cos()",
    ],
)
def test_any_answer_is_listed(check, code):
    assert ".cos()" in check(6, "gcn_norm", code).evidence.listing.code


def test_an_authors_formula_is_typeset_and_a_students_dollars_stay_text(check):
    theirs = check(6, "first_order", "first_order = lambda m, x, a, b: a * x + 2 * b * m @ x")
    assert "<math" in verdict_html(theirs)
    assert "<math" in note_html(r"Hint: use $\tilde A$.")
    own = check(6, "gcn_norm", "def gcn_norm(adj):\n    raise ValueError(adj, '$x$ <b>')")
    assert "<math" not in verdict_html(own)
    assert "<b>'" not in verdict_html(own)


def test_a_single_number_is_not_drawn_as_a_table(check):
    assert "Expected" not in verdict_html(check(1, "count_edges", "count_edges = lambda adj: 77"))

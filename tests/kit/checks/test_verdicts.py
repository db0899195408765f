"""What students are told, on answers written without looking at the lesson's key."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import gnn_kit as gk
from gnn_kit.checks import Case, Exercise, Rubric, call_function, check_answer, run_cases, verdict_html
from gnn_kit.checks.session import Session
from gnn_kit.locations import COURSE


@pytest.fixture(scope="module")
def lesson():
    return Session("06_gcn", COURSE / "06_gcn")


def norm(adj):
    looped = adj + torch.eye(len(adj))
    return looped / torch.outer(looped.sum(1), looped.sum(1)).sqrt()


def in_place(adj):
    right = norm(adj)
    adj += 1
    return right


def noisy(adj):
    print("hello")
    warnings.warn("careful", stacklevel=1)
    return norm(adj)


def unfinished(adj):
    raise NotImplementedError


@pytest.mark.parametrize(
    "answer",
    [
        norm,
        noisy,
        lambda adj: norm(adj).double(),
        lambda adj: norm(adj).numpy(),
        lambda adj: norm(adj).to_sparse_csr(),
    ],
)
def test_a_right_answer_passes_in_any_form(lesson, answer):
    assert lesson.verdict("gcn_norm", answer).fraction == 1


@pytest.mark.parametrize(
    ("answer", "mistake", "words"),
    [
        (lambda adj: norm(adj)[None], "wrong_shape", "should have shape [3, 3], and has shape [1, 3, 3]"),
        (lambda adj: norm(adj) * (adj / adj), "nan", "division by zero"),
        (in_place, "changed_argument", "changed its argument `adj`"),
        (lambda adj: 3 * norm(adj), None, "3 times the expected one"),
        (lambda adj: norm(adj) + 0.25 * torch.eye(len(adj)), None, "Only the diagonal is wrong"),
        (lambda adj: None, "missing_return", "Is a `return` missing?"),
        (lambda adj: "matrix", "wrong_form", "should hold real numbers"),
        (lambda adj: gk.sym_normalize(adj), "off_limits", "`sym_normalize` would do this exercise for you"),
        (lambda adj: exit(len(adj)), None, "SystemExit"),
        (42, "wrong_form", "should be a function"),
    ],
)
def test_a_wrong_answer_earns_nothing_and_is_told_what_is_known(lesson, answer, mistake, words):
    verdict = lesson.verdict("gcn_norm", answer)
    assert (verdict.status, verdict.fraction, verdict.mistake) == ("failed", 0, mistake)
    assert words in verdict.message
    assert "gnn-failed" in verdict_html(verdict)


def test_a_mistake_is_named_on_the_smallest_graph_that_shows_it(lesson):
    def early_degrees(adj):
        factor = torch.nan_to_num(adj.sum(0) ** -0.5, posinf=0).diag()
        return factor @ (adj + torch.eye(len(adj))) @ factor

    assert str(lesson.verdict("gcn_norm", early_degrees)).split("\n") == [
        "✗ gcn_norm: wrong on a path of 3 nodes.",
        "  Entry [0, 0] should be 0.500, and is 1.000.",
        "  Your result is what one gets by using degrees that do not count the self-loop.",
        "  How many messages does a node get, counting its own?",
    ]


def test_two_slips_are_both_named(lesson):
    def two_slips(adj):
        looped = (adj > 0) + torch.eye(len(adj))
        return looped / looped.sum(1, keepdim=True)

    assert lesson.verdict("gcn_norm", two_slips).mistakes == ("weights_ignored", "row_normalized")


def test_failing_only_on_a_stated_edge_case_earns_half_with_the_reason(lesson):
    verdict = lesson.verdict("gcn_norm", lambda adj: norm(adj) * adj.any(1))
    assert (verdict.status, verdict.fraction) == ("partial", 0.5)
    assert "right except for isolated nodes" in verdict.message


def verdict_with_gradients(answer):
    """On a filter whose gradient matters, and which has no named mistakes of its own."""
    exercise = Exercise("filter", 1, lambda rng: [], call_function(grad=["x"]))
    cases = (Case("three nodes", {"s": torch.ones(3, 3), "x": torch.ones(3, 2)}),)
    rubric = Rubric(exercise, cases, tuple(run_cases(exercise, torch.matmul, cases)))
    return check_answer(rubric, answer)


def test_a_cut_gradient_is_named():
    verdict = verdict_with_gradients(lambda s, x: (s @ x).detach())
    assert (verdict.fraction, verdict.mistake) == (0, "cut_gradient")


def test_a_helper_stays_off_limits_in_another_thread(lesson):
    def elsewhere(adj):
        with ThreadPoolExecutor() as pool:
            return pool.submit(lambda: gk.sym_normalize(adj + torch.eye(len(adj)))).result()

    assert "off limits" in lesson.verdict("gcn_norm", elsewhere).message


def test_a_stub_is_not_attempted_but_torchs_own_refusal_is_an_error(lesson):
    assert lesson.verdict("gcn_norm", unfinished).status == "not_attempted"
    assert lesson.verdict("gcn_norm", lambda adj: adj.to_sparse().cumsum(0)).status == "failed"


def test_an_error_shows_the_students_line_and_none_of_ours(lesson, tmp_path):
    script = tmp_path / "cell.py"
    script.write_text("def answer(adj):\n    size = len(adj)\n    return adj @ torch.eye(size + 1)\n")
    namespace = {"__name__": "__main__", "torch": torch}
    exec(compile(script.read_text(), str(script), "exec"), namespace)
    message = lesson.verdict("gcn_norm", namespace["answer"]).message
    assert "\nIn answer, line 3: `return adj @ torch.eye(size + 1)`" in message
    assert "gnn_kit" not in message


def test_a_check_neither_feels_nor_disturbs_global_state(lesson):
    torch.manual_seed(1)
    np.random.seed(1)
    expected = torch.rand(1).item(), np.random.rand()
    torch.manual_seed(1)
    np.random.seed(1)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            verdict = lesson.verdict("one_parameter", lambda s, x, theta: theta * (torch.eye(len(s)) + s) @ x)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert verdict.status == "passed"
    assert (torch.rand(1).item(), np.random.rand()) == expected


@pytest.mark.parametrize("answer", ["b", "B", " (b) ", "b)", ["b"], "The note's is 5 times the survey's"])
def test_a_legible_poll_answer_counts(lesson, answer):
    verdict = lesson.verdict("famous_neighbor", answer)
    assert (verdict.status, verdict.choice) == ("passed", "b")


@pytest.mark.parametrize("answer", ["ab", ["a", "b"], "", "e", 1, 2])
def test_a_hedged_or_ambiguous_poll_answer_does_not(lesson, answer):
    verdict = lesson.verdict("famous_neighbor", answer)
    assert (verdict.fraction, verdict.choice) == (0, None)
    assert 'should be one of "a", "b", "c", "d"' in verdict.message


def test_a_wrong_number_does_not_reveal_the_right_one(lesson):
    verdict = lesson.verdict("twelfth_power_norm", 7)
    assert verdict.status == "failed"
    assert "4096" not in verdict_html(verdict)


def test_a_students_text_stays_text_in_the_card(lesson):
    def hostile(adj):
        raise ValueError("<script>alert(1)</script>")

    assert "<script>" not in verdict_html(lesson.verdict("gcn_norm", hostile))


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda s, x: x if x else s, "write `is None`"),
        (lambda s, x: x @ x, "last axis of `a`"),
        (lambda s, x: x * s.sum(1), "`v[:, None]`"),
        (lambda s, x: torch.cat([s, x]), "joins along `dim`"),
        (lambda s, x: torch.stack([]), "nothing to combine"),
        (lambda s, x: torch.stack([x[0], sum([])]), "the integer 0"),
        (lambda s, x: torch.tensor(list(x)), "use `torch.stack`"),
        (lambda s, x: s.double() @ x, "`.float()` converts"),
        (lambda s, x: x[s[0]], "Indices must be integers"),
        (lambda s, x: x.numpy(), "NumPy cannot carry them"),
        (lambda s, x: x.exp().add_(1), "was overwritten"),
        (lambda s, x: x.T.view(-1), "`reshape` can"),
        (lambda s, x: {0: 1}[torch.tensor(0)], "`.tolist()` first"),
        (lambda s, x: eval("nowhere"), "Check the spelling"),
    ],
)
def test_a_common_torch_error_is_explained(slip, words):
    assert words in verdict_with_gradients(slip).message


def through_pytorch_geometric(adj):
    from torch_geometric.nn.conv.gcn_conv import gcn_norm

    edges, weights = gcn_norm(adj.nonzero().T, adj[adj != 0], len(adj))
    return torch.zeros_like(adj).index_put(tuple(edges), weights)


@pytest.mark.parametrize(
    "answer", [lambda adj: gk.sym_normalize.__wrapped__(adj + torch.eye(len(adj))), through_pytorch_geometric]
)
def test_a_helper_is_off_limits_by_any_route_and_so_is_a_librarys_copy(lesson, answer):
    assert "off limits" in lesson.verdict("gcn_norm", answer).message


@pytest.mark.parametrize(
    ("answer", "status"), [(torch.tensor(4095.9985), "passed"), (4095.5, "failed"), (4097, "failed")]
)
def test_a_whole_number_may_be_worked_out_in_floats(lesson, answer, status):
    assert lesson.verdict("twelfth_power_norm", answer).status == status

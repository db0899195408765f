"""Hints, other right answers and named mistakes for 13_cora_benchmark."""

import itertools
import math
import statistics

import torch
import torch.nn.functional as F
from torch import Tensor

from gnn_grader.authoring import Key, Mistake, also, edit


def labels_by_assignment(p: Tensor, known: Tensor, train_mask: Tensor, steps: int) -> Tensor:
    f = known.clone()
    for _ in range(steps):
        f = torch.einsum("ij,jc->ic", p, f)
        f[train_mask] = known[train_mask]
    return f


def sweep_by_adding_votes(
    word_scores: Tensor, votes: Tensor, neighbors: list[list[int]], labels: Tensor, order: list[int]
) -> list[int]:
    current = labels.tolist()
    for i in order:
        current[i] = int(sum((votes[current[j]] for j in neighbors[i]), word_scores[i]).argmax())
    return current


def sweep_with_one_hot(
    word_scores: Tensor, votes: Tensor, neighbors: list[list[int]], labels: Tensor, order: list[int]
) -> Tensor:
    eye = torch.eye(len(votes))
    rows = eye[labels]
    for i in order:
        rows[i] = eye[(word_scores[i] + rows[neighbors[i]].sum(0) @ votes).softmax(0).argmax()]
    return rows.argmax(1)


def manireg_with_a_laplacian(
    f: Tensor, y: Tensor, train_mask: Tensor, edge_index: Tensor, strength: float
) -> Tensor:
    adj = torch.zeros(len(f), len(f))
    adj[edge_index[1], edge_index[0]] = 1
    errors = (f - torch.eye(f.shape[1])[y])[train_mask]
    return (errors**2).mean() + strength * torch.trace(f.T @ (adj.sum(1).diag() - adj) @ f) / adj.sum()


def manireg_edge_by_edge(
    f: Tensor, y: Tensor, train_mask: Tensor, edge_index: Tensor, strength: float
) -> Tensor:
    rough = torch.stack([torch.dist(f[i], f[j]) ** 2 for i, j in edge_index.T.tolist() if i < j])
    errors = train_mask * (f.square().sum(1) - 2 * f[range(len(f)), y] + 1)
    return errors.sum() / (train_mask.sum() * f.shape[1]) + strength * rough.mean() / 2


def margin_with_two_sums(first: Tensor, second: Tensor, linked: Tensor, margin: float) -> Tensor:
    q = F.pairwise_distance(first, second) ** 2
    return (q[linked].sum() + (margin - q[~linked]).clamp(min=0).sum()) / len(q)


def softmax_by_cross_entropy(centers: Tensor, partners: Tensor, rivals: Tensor) -> Tensor:
    candidates = torch.cat([rivals.expand(len(centers), -1, -1), partners[:, None]], 1)
    logits = torch.einsum("pc,pkc->pk", centers, candidates)
    return F.cross_entropy(logits, torch.full((len(centers),), len(rivals)))


def softmax_by_logsumexp(centers: Tensor, partners: Tensor, rivals: Tensor) -> Tensor:
    own = torch.linalg.vecdot(centers, partners)
    return F.softplus((centers @ rivals.T).logsumexp(1) - own).mean()


def context_from_lists(y: Tensor, train_mask: Tensor) -> tuple[Tensor, Tensor]:
    pairs = list(itertools.permutations([i for i in range(len(y)) if train_mask[i]], 2))[::-1]
    return torch.tensor(pairs).T, torch.tensor([1 if y[i] == y[j] else -1 for i, j in pairs])


def context_from_a_matrix(y: Tensor, train_mask: Tensor) -> tuple[Tensor, Tensor]:
    allowed = (train_mask[:, None] & train_mask).fill_diagonal_(False)
    return allowed.nonzero().T.flip(0), 2 * (y[:, None] == y)[allowed] - 1


def report_in_plain_python(validation: Tensor, test: Tensor) -> tuple[int, float, float]:
    best = max(range(len(validation)), key=lambda setting: sum(validation[setting].tolist()))
    return best, statistics.mean(test[best].tolist()), statistics.stdev(test[best].tolist())


def report_as_tensors(validation: Tensor, test: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    best = validation.sum(-1).argmax()
    return best, test.mean(-1)[best], test.std(-1)[best]


def gap_in_numpy(a: Tensor, b: Tensor) -> float:
    errors = [runs.numpy().std(ddof=1) / math.sqrt(len(runs)) for runs in (a, b)]
    return (a.numpy().mean() - b.numpy().mean()) / math.hypot(*errors)


STEP = "torch.where(train_mask[:, None], known, p @ spread)"
FIT = "F.mse_loss(f[train_mask], targets)"
PUSH = "(margin - q).relu()"
COST = f"torch.where(linked, q, {PUSH}).mean()"
SHARE = "-candidates.log_softmax(dim=1)[:, 0].mean()"
OPINIONS = "torch.cat([u.softmax(dim=1), v.softmax(dim=1)], dim=1)"
OUTPUTS = "self.joint(opinions), u, v"
ERROR = "(a.var() / len(a) + b.var() / len(b)).sqrt()"

KEYS = {
    "propagate_labels": Key(
        hints=[
            "One step is a matrix product, after which the labelled rows are put back as they were at the start.",
            "A Boolean mask of shape [nodes] picks whole rows of a [nodes, classes] tensor, for reading or for writing.",
            "Start from `known`. In a loop: multiply by `p`, then overwrite the labelled rows with those of `known`.",
        ],
        right=[labels_by_assignment, edit(STEP, "known + (~train_mask).unsqueeze(1) * torch.mm(p, spread)")],
        mistakes=[
            Mistake(
                "never_clamped",
                "spreading without ever clamping",
                "What should a labelled node hold after each step?",
                edit(STEP, "p @ spread"),
            ),
            Mistake(
                "clamped_at_the_end",
                "clamping only once, after the last step",
                "What do the labelled nodes send in the second step?",
                edit(
                    STEP,
                    "p @ spread",
                    "return spread",
                    "return torch.where(train_mask[:, None], known, spread)",
                ),
            ),
            Mistake(
                "clamped_before_spreading",
                "clamping first and spreading last",
                "Which of the two moves ends a step?",
                edit(STEP, "p @ torch.where(train_mask[:, None], known, spread)"),
            ),
            Mistake(
                "labels_added",
                "adding Y to the spread scores",
                "Should a labelled node keep any of what it receives?",
                edit(STEP, "known + p @ spread"),
            ),
            Mistake(
                "only_ones_clamped",
                "restoring only the entries of Y that are 1",
                "What should a labelled node's scores for the other classes be?",
                edit("train_mask[:, None]", "known > 0"),
            ),
            also("input_reused", edit("p @ spread", "p @ known")),
            Mistake(
                "rows_rescaled",
                "rescaling each row of F to sum to 1",
                "What do the rows of the unlabelled nodes sum to in the table?",
                edit("p @ spread", "F.normalize(p @ spread, p=1)"),
                edit("return spread", "return F.normalize(spread, p=1)"),
            ),
            Mistake(
                "classes_returned",
                "returning each node's best class",
                "Which shape does the docstring ask for?",
                edit("return spread", "return spread.argmax(1)"),
            ),
        ],
    ),
    "unlabelled_island": Key(
        hints=["Write down the two rows at the start, and carry out one step."],
        explanations={
            "a": "That would follow a softmax, or a uniform start. Here unlabelled rows start at zero and are never rescaled.",
            "b": "Each takes the other's row, and both start at zero. LP says nothing about a part of the graph without a label, which is the lot of 158 papers in Cora.",
            "c": "LP never reads the words. That is the gap which the next method fills.",
            "d": "That would be a sensible fallback, but a label can reach a node only along a path.",
        },
    ),
    "ica_sweep": Key(
        hints=[
            "Work on one copy of the labels. Read from it and write to it, so that each new label acts at once.",
            "$n_i$ has one entry for each class. `bincount` with `minlength` makes it, and so does a sum of one-hot rows.",
            "Copy the labels. For each node in `order`: count its neighbours' classes, multiply by V, add its word scores, and store the index of the largest.",
        ],
        right=[sweep_by_adding_votes, sweep_with_one_hot],
        mistakes=[
            Mistake(
                "stale_labels",
                "counting the labels as they were before the sweep",
                "In the worked example, which label of node 4 does node 3 see?",
                edit("current[neighbors", "labels[neighbors"),
            ),
            Mistake(
                "every_node_visited",
                "visiting every node, whatever `order` says",
                "What should happen to the nodes that are not in `order`?",
                edit("in order", "in range(len(labels))"),
            ),
            also("order_changed", edit("in order", "in sorted(order)")),
            Mistake(
                "position_for_node",
                "using a node's position in `order` as its number",
                "What do the entries of `order` name?",
                edit("in order", "in range(len(order))"),
            ),
            Mistake(
                "votes_transposed",
                "multiplying by the transpose of V",
                "In V[a, b], which index is the neighbour's class?",
                edit("counts @ votes", "votes @ counts"),
            ),
            also("averaged", edit("counts @", "counts / max(len(neighbors[i]), 1) @")),
            Mistake(
                "repeats_lost",
                "counting each class at most once",
                "`counts[index] += 1` adds once, however often an index repeats. What if two neighbours share a class?",
                edit("counts @", "counts.clamp(max=1) @"),
            ),
            also("self_loops_added", edit("[neighbors[i]]", "[[i, *neighbors[i]]]")),
            Mistake(
                "isolated_skipped",
                "leaving a node without neighbours as it was",
                "What is $n_i$ for such a node, and what is left of its score?",
                edit("in order", "in [node for node in order if neighbors[node]]"),
            ),
        ],
    ),
    "manireg_loss": Key(
        hints=[
            "Work out the two terms separately. The first reads only the training nodes, and the second every edge.",
            "`F.one_hot` makes the targets, given the number of classes. Indexing `f` with a row of `edge_index` gives [edges, classes], with each edge twice.",
            "Take the mean squared error of the masked rows. Add up the squared differences along the edges, correct for the double listing, and scale as the formula says.",
        ],
        right=[manireg_with_a_laplacian, manireg_edge_by_edge],
        mistakes=[
            also("counted_twice", edit(" / 2 /", " /")),
            Mistake(
                "edges_miscounted",
                "taking the number of columns of `edge_index` for |E|",
                "The example has six edges. How wide is its `edge_index`?",
                edit(" / 2 /", " / 4 /"),
            ),
            also("averaged", edit(".sum() / 2 / len(src)", ".mean() / 2")),
            also("not_squared", edit(".square()", ".norm(dim=1)")),
            Mistake(
                "penalty_masked",
                "charging only for edges at training nodes",
                "How would the unlabelled papers take part?",
                edit("= edge_index", "= edge_index[:, train_mask[edge_index].any(0)]"),
            ),
            also("summed", edit(FIT, f"{FIT} * f.shape[1]")),
            also("wrong_count", edit(FIT, f"{FIT} * train_mask.sum() / len(f)")),
            Mistake(
                "cross_entropy",
                "using cross-entropy for the first term",
                "Which loss does the formula put on the labels?",
                edit(FIT, "F.cross_entropy(f[train_mask], targets)"),
            ),
            Mistake(
                "classes_from_labels",
                "taking the number of classes from the training labels",
                "How wide must the targets be, to match `f`?",
                edit(", f.shape[1])", ")"),
            ),
        ],
    ),
    "margin_loss": Key(
        hints=[
            "Find q for every pair. Then work out both costs for all the pairs, and pick the one that applies.",
            "q should be [pairs], like `linked`. `torch.where` picks entry by entry, and `relu` or `clamp` gives max(0, ·).",
            "Square the differences and add them over the channels. Keep q where linked, and what is missing to the margin elsewhere. Take one mean.",
        ],
        right=[
            margin_with_two_sums,
            edit(COST, f"(linked * q + (1 - linked.float()) * {PUSH}).sum() / len(q)"),
        ],
        mistakes=[
            Mistake(
                "no_hinge",
                "leaving out max(0, ·)",
                "What should a pair cost once it is beyond the margin?",
                edit(PUSH, "margin - q"),
            ),
            Mistake(
                "other_contrastive_loss",
                "squaring the shortfall, or the margin, as other versions of this loss do",
                "In the formula here, what alone is squared?",
                edit(PUSH, "(margin - q.sqrt()).relu().square()"),
                edit(PUSH, f"{PUSH}.square()"),
                edit("margin - q", "margin**2 - q"),
            ),
            also("argument_fixed", edit("margin - q", "1 - q")),
            Mistake(
                "two_means",
                "taking a separate mean for each kind of pair",
                "By how many pairs should each cost be divided?",
                edit(COST, f"q[linked].mean() + {PUSH}[~linked].mean()"),
                edit(COST, f"(q[linked].mean() + {PUSH}[~linked].mean()) / 2"),
            ),
            also("broadcast_to_square", edit("dim=1", "dim=1, keepdim=True")),
            Mistake(
                "no_push",
                "charging only the linked pairs",
                "What keeps all the nodes from landing on one point?",
                edit(PUSH, "0"),
                edit(COST, "q[linked].mean()"),
            ),
        ],
    ),
    "same_words": Key(
        hints=["For each method, ask what it takes as input when it predicts, after training is over."],
        explanations={
            "a": "LP never sees the words. Its scores depend only on where a paper sits in the graph.",
            "b": "The word scores would be equal, but the neighbours' votes are added to them.",
            "c": "Each layer multiplies by Â, so different neighbours give different logits.",
            "d": "The links appear only in its loss. The trained model is an MLP, and the same holds for ManiReg's linear layer.",
        },
    ),
    "sampled_softmax_loss": Key(
        hints=[
            "Each centre makes one row of logits: its own partner's score, and then every rival's. The right class is the partner.",
            "The partners' scores are row-by-row dot products, [pairs, 1]. The rivals' are a matrix product, [pairs, rivals].",
            "Join the two along the columns. Take `log_softmax` along each row, or use `F.cross_entropy`, and average the partner's term.",
        ],
        right=[softmax_by_cross_entropy, softmax_by_logsumexp],
        mistakes=[
            Mistake(
                "partner_not_in_denominator",
                "leaving the partner out of the denominator",
                "How many terms has the denominator in the worked example?",
                edit(SHARE, "(candidates[:, 1:].logsumexp(1) - own[:, 0]).mean()"),
            ),
            Mistake(
                "wrong_column",
                "taking a rival's share in place of the partner's",
                "In which column did you put the partner?",
                edit("[:, 0]", "[:, -1]"),
                edit("[:, 0]", "[:, 1]"),
                edit("[:, 0]", ""),
            ),
            Mistake(
                "other_partners_compete",
                "letting the other rows' partners into the denominator",
                "`centers @ partners.T` scores every centre with every partner. Which of those are wanted?",
                edit("[own, ", "[centers @ partners.T, ", "[:, 0]", ".diagonal()"),
            ),
            Mistake(
                "pairs_scored_alone",
                "scoring each pair by itself with a sigmoid, as in lesson 02",
                "Where do the partner and the rivals compete in this formula?",
                edit(SHARE, "-(F.logsigmoid(own[:, 0]) + F.logsigmoid(-candidates[:, 1:]).sum(1)).mean()"),
                edit(SHARE, "-(F.logsigmoid(own[:, 0]) + F.logsigmoid(-candidates[:, 1:]).mean(1)).mean()"),
            ),
        ],
    ),
    "label_context": Key(
        hints=[
            "First find the numbers of the training nodes. Then pair each of them with each of the others.",
            "`nonzero` turns a mask into node numbers. `torch.cartesian_prod` or two loops make the pairs. Mind the shape [2, pairs].",
            "List all the pairs, drop those of a node with itself, and compare the two labels of each pair to get +1 or -1.",
        ],
        right=[context_from_lists, context_from_a_matrix],
        mistakes=[
            Mistake(
                "labels_leaked",
                "using the labels of nodes outside the training set",
                "What would the test accuracy mean if test labels shaped the embedding?",
                edit("train_mask.nonzero()[:, 0]", "torch.arange(len(y))"),
                edit("(nodes, nodes)", "(nodes, torch.arange(len(y)))"),
                edit("train_mask.nonzero", "(~train_mask).nonzero"),
            ),
            also(
                "renumbered",
                edit(
                    "nodes = train_mask.nonzero()[:, 0]",
                    "y, nodes = y[train_mask], torch.arange(int(train_mask.sum()))",
                ),
                edit("train_mask.nonzero()[:, 0]", "torch.arange(int(train_mask.sum()))"),
            ),
            also("self_pairs", edit("[:, i != j]", "")),
            also("one_direction", edit("i != j", "i < j"), edit("i != j", "i > j")),
            Mistake(
                "zero_for_different",
                "giving different classes the sign 0",
                "What is the gradient of -log σ(γ z·c) when γ = 0?",
                edit("-1.0", "0.0"),
            ),
            Mistake(
                "same_class_only",
                "leaving out the pairs of different classes",
                "What would push the classes apart?",
                edit("i != j", "(i != j) & (y[i] == y[j])"),
            ),
            also("edges_as_rows", edit("return pairs,", "return pairs.T,")),
        ],
    ),
    "planetoid": Key(
        hints=[
            "Each branch is one of the linear layers. The third layer gets their probabilities, and the caller gets their logits.",
            "Both branches give [nodes, classes]. `self.joint` takes [nodes, 2 * classes], with the words' half first.",
            "Run both branches. Apply a softmax to each, join them along the columns, and apply `self.joint`. Return that, then the two raw outputs.",
        ],
        right=[
            edit(OPINIONS, "torch.stack([u, v], 1).softmax(-1).flatten(1)"),
            edit(OPINIONS, "torch.hstack([F.log_softmax(part, -1).exp() for part in (u, v)])"),
        ],
        mistakes=[
            Mistake(
                "one_softmax",
                "taking one softmax over both branches together",
                "What should each half sum to?",
                edit(OPINIONS, "torch.cat([u, v], 1).softmax(1)"),
            ),
            Mistake(
                "probabilities_returned",
                "returning probabilities in place of logits",
                "What does cross-entropy do to each of the three outputs?",
                edit(OUTPUTS, "self.joint(opinions), u.softmax(1), v.softmax(1)"),
                edit(OUTPUTS, "self.joint(opinions).softmax(1), u, v"),
                edit(OUTPUTS, "self.joint(opinions).softmax(1), u.softmax(1), v.softmax(1)"),
            ),
            also(
                "other_activation",
                *(
                    edit(OPINIONS, f"torch.cat([u.{name}, v.{name}], 1)")
                    for name in ("relu()", "sigmoid()", "log_softmax(1)")
                ),
            ),
        ],
    ),
    "choose_and_report": Key(
        hints=[
            "The choice looks only at `validation`, and the report only at one row of `test`.",
            "Rows are settings and columns are seeds. `argmax` gives a position, and torch's `std` divides by n - 1.",
            "Average each row of `validation`, and find the best row. Return its index, and the mean and deviation of that row of `test`.",
        ],
        right=[report_in_plain_python, report_as_tensors],
        mistakes=[
            Mistake(
                "best_single_run",
                "choosing the setting with the best single run",
                "Is a lucky seed a property of the setting?",
                edit("validation.mean", "validation.amax"),
            ),
            Mistake(
                "validation_reported",
                "reporting the validation results",
                "Those results made the choice. Which ones are still unbiased?",
                edit(
                    "test[chosen].mean",
                    "validation[chosen].mean",
                    "test[chosen].std",
                    "validation[chosen].std",
                ),
                edit("test[chosen].std", "validation[chosen].std"),
            ),
            Mistake(
                "best_seed_reported",
                "reporting the best seed's test accuracy",
                "What would someone get who reran this setting?",
                edit("[chosen].mean", "[chosen].max"),
            ),
            Mistake(
                "all_settings_reported",
                "reporting over all the settings",
                "Which row of `test` belongs to your choice?",
                edit("test[chosen].mean", "test.mean", "test[chosen].std", "test.std"),
                edit("test[chosen].std", "test.std"),
            ),
            Mistake(
                "standard_error_reported",
                "dividing the deviation by the root of n",
                "Is it the spread of single runs that is asked for, or that of their mean?",
                edit(".std()", ".std() / test.shape[1] ** 0.5"),
            ),
        ],
    ),
    "standard_errors_apart": Key(
        hints=[
            "Each method has its own squared standard error. Add the two, and only then take the root.",
            "`var` gives s², with n - 1 in the denominator, and `len` gives n.",
            "Divide each variance by its number of runs, add, and take the root. Divide the difference of the means by that.",
        ],
        right=[
            gap_in_numpy,
            edit(ERROR, "math.sqrt(sum(runs.std() ** 2 / runs.numel() for runs in (a, b)) + 1e-12)"),
        ],
        mistakes=[
            Mistake(
                "runs_not_counted",
                "using the spread of single runs",
                "Should more runs make you surer of a mean?",
                edit(ERROR, "(a.var() + b.var()).sqrt()"),
            ),
            Mistake(
                "errors_added",
                "adding the two standard errors themselves",
                "Is it the errors that add, or their squares?",
                edit(ERROR, "a.std() / len(a) ** 0.5 + b.std() / len(b) ** 0.5"),
            ),
            Mistake(
                "one_count_for_both",
                "using one number of runs for both methods",
                "How many runs are behind each of the two means?",
                edit("len(b)", "len(a)"),
                edit("len(a)", "len(b)"),
                edit(ERROR, "((a.var() + b.var()) / (len(a) + len(b))).sqrt()"),
            ),
            Mistake(
                "variances_pooled",
                "pooling the two variances, as Student's t does",
                "Need the two methods be equally noisy?",
                edit(
                    ERROR,
                    "(((len(a) - 1) * a.var() + (len(b) - 1) * b.var()) / (len(a) + len(b) - 2) * (1 / len(a) + 1 / len(b))).sqrt()",
                ),
            ),
        ],
    ),
    "more_seeds": Key(
        hints=["How does n enter the formula for t? And what do all of these runs have in common?"],
        explanations={
            "a": "The standard error falls with the root of n. The gap is then beyond doubt, but only for these training and test papers.",
            "b": "The arithmetic is right, but every run used the same graph and the same split. Seeds say nothing about other data.",
            "c": "n stands under a root, so a hundred times the runs gives ten times the t.",
            "d": "The spread of single runs stays, but that of their mean shrinks as runs are added.",
        },
    ),
}

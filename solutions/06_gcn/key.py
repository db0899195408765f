"""Hints, other right answers and named mistakes for 06_gcn."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from gnn_grader.authoring import Key, Mistake, edit
from gnn_kit import GCNSkeleton
from gnn_kit.layers.two_layer import TwoLayerSkeleton


def norms_from_eigenvalues(operator: Tensor, steps: int) -> Tensor:
    return torch.linalg.eigvalsh(operator).abs().max() ** torch.arange(1, steps + 1)


def norms_in_a_loop(operator: Tensor, steps: int) -> Tensor:
    power, norms = torch.eye(len(operator)), []
    for _ in range(steps):
        power = power @ operator
        norms.append(torch.linalg.svdvals(power)[0].item())
    return torch.tensor(norms)


def norm_with_diagonal_matrices(adj: Tensor) -> Tensor:
    looped = adj.clone().fill_diagonal_(1)
    factor = torch.diag(1 / torch.sqrt(looped.sum(0) + 1e-8))
    return factor @ looped @ factor


def norm_entry_by_entry(adj: Tensor) -> Tensor:
    out = torch.zeros(len(adj), len(adj))
    for i in range(len(adj)):
        for j in range(len(adj)):
            out[i, j] = (adj[i, j] + (i == j)) / math.sqrt((adj[i].sum() + 1) * (adj[j].sum() + 1))
    return out


def norm_as_torch_sparse(adj: Tensor) -> Tensor:
    degree = adj.sum(1) + 1
    return ((adj + torch.eye(len(adj))) / torch.outer(degree, degree).sqrt()).to_sparse()


def per_node_in_place(x: Tensor, neighbors: list[list[int]]) -> Tensor:
    out = torch.zeros_like(x)
    for i, own in enumerate(neighbors):
        out[i] += x[i] / (len(own) + 1)
        for j in own:
            out[i] += x[j] / math.sqrt(len(own) + 1) / math.sqrt(len(neighbors[j]) + 1)
    return out


def per_node_scaled_twice(x: Tensor, neighbors: list[list[int]]) -> Tensor:
    factor = torch.tensor([len(own) + 1.0 for own in neighbors]).rsqrt().unsqueeze(1)
    sent = factor * x
    return factor * torch.stack([sent[[i, *own]].sum(0) for i, own in enumerate(neighbors)])


class LayerWithEinsum(GCNSkeleton):
    def forward(self, x: Tensor, a_hat: Tensor) -> Tensor:
        out = torch.einsum("ij,jf,fo->io", a_hat, x, self.weight)
        if self.bias is not None:
            out += self.bias
        return out


class LayerNodeByNode(GCNSkeleton):
    def forward(self, x: Tensor, a_hat: Tensor) -> Tensor:
        return torch.stack([F.linear(row @ x, self.weight.T, self.bias) for row in a_hat])


class ModelWithFunctionalDropout(TwoLayerSkeleton):
    def forward(self, x: Tensor, a_hat: Tensor) -> Tensor:
        x = self.first(F.dropout(x, self.dropout, self.training), a_hat)
        x = F.dropout(x, self.dropout, self.training).clamp(min=0)
        return self.second(x, a_hat)


FIRST = "theta_0 * x + theta_1 * (l_tilde @ x)"
SECOND = "theta_0 * x - theta_1 * (s @ x)"
TIED = "theta * (x + s @ x)"
NORM = "torch.linalg.matrix_norm(power, ord=2)"
SCALED = "factor[:, None] * a_tilde * factor[None, :]"
DEGREES = "a_tilde.sum(dim=1)"
EYE = "torch.eye(len(adj))"
WEIGHT = "math.sqrt(degree[i] * degree[j])"
PRODUCT = "a_hat @ (x @ self.weight)"
BIASED = "out if self.bias is None else out + self.bias"
LOGITS = "self.second(self.drop(hidden), a_hat)"

KEYS = {
    "first_order": Key(
        hints=[
            "Only the terms k = 0 and k = 1 of the sum are left. What are T_0 and T_1?",
            "T_0 of a matrix is the identity, which leaves `x` as it is. `@` multiplies matrices, and `*` scales.",
            "Add two terms: the signal times one parameter, and the signal after one product with L~ times the other.",
        ],
        right=[
            edit(FIRST, "(theta_0 * torch.eye(len(x)) + theta_1 * l_tilde) @ x"),
            edit(FIRST, "torch.addmm(x, l_tilde, x, beta=theta_0, alpha=theta_1)"),
            edit(FIRST, "theta_0 * x.numpy() + theta_1 * l_tilde.numpy().dot(x.numpy())"),
        ],
        mistakes=[
            Mistake(
                "t0_all_ones",
                "reading T_0 as the number 1 in every entry",
                "Which matrix does for matrices what 1 does for numbers?",
                edit(FIRST, "(theta_0 + theta_1 * l_tilde) @ x"),
                edit("theta_0 * x", "theta_0"),
            ),
            Mistake(
                "t0_missing",
                "starting the sum at k = 1",
                "First order means up to k = 1. Where does k start?",
                edit("theta_0 * x + ", ""),
            ),
            Mistake(
                "t1_missing",
                "stopping the sum at k = 0",
                "How many terms has a first-order filter?",
                edit(FIRST, "theta_0 * x"),
            ),
            Mistake(
                "thetas_swapped",
                "giving each parameter to the other's term",
                "Which polynomial does θ_0 multiply?",
                edit(FIRST, "theta_1 * x + theta_0 * (l_tilde @ x)"),
            ),
            Mistake(
                "sign_flipped",
                "subtracting the second term",
                "This step is still written with L~. What sign has each term of the ChebNet sum?",
                edit("x + theta_1", "x - theta_1"),
            ),
            Mistake(
                "t1_doubled",
                "taking T_1 to be 2L~",
                "From which k on does the recurrence, with its factor 2, apply?",
                edit("theta_1 *", "2 * theta_1 *"),
            ),
            Mistake(
                "t0_is_l_tilde",
                "multiplying both terms by L~",
                "What is T_0(L~)?",
                edit("theta_0 * x", "theta_0 * (l_tilde @ x)"),
                edit(FIRST, "theta_0 * (l_tilde @ x) + theta_1 * (2 * l_tilde @ l_tilde @ x - x)"),
            ),
        ],
    ),
    "two_parameters": Key(
        hints=[
            "Put λmax = 2 into L~ = 2L/λmax - I, and then put in L = I - S.",
            "The two identity matrices cancel. Watch the sign of what is left.",
            "Take your first-order filter, and write what you found for L~ in its place.",
        ],
        right=[
            edit(SECOND, "theta_0 * x + theta_1 * (2 * (torch.eye(len(s)) - s) / 2 - torch.eye(len(s))) @ x"),
            edit(SECOND, "(theta_0 * torch.eye(len(s)) - theta_1 * s).mm(x)"),
        ],
        mistakes=[
            Mistake(
                "sign_lost",
                "taking L~ to be +S",
                "L is I - S. What sign does S keep in L - I?",
                edit("x - theta_1", "x + theta_1"),
            ),
            Mistake(
                "not_shifted",
                "using the Laplacian L = I - S in place of L~",
                "What is subtracted from 2L/λmax?",
                edit(SECOND, "theta_0 * x + theta_1 * (x - s @ x)"),
            ),
            Mistake(
                "not_divided",
                "doubling L and not dividing it by λmax",
                "What is 2/λmax here?",
                edit(SECOND, "theta_0 * x + theta_1 * (x - 2 * s @ x)"),
            ),
            Mistake(
                "s_taken_for_laplacian",
                "rescaling S as if it were the Laplacian",
                "The argument `s` is S. How is L made from it?",
                edit(SECOND, "theta_0 * x + theta_1 * (s @ x - x)"),
            ),
            Mistake(
                "true_lambda_max",
                "computing the graph's own λmax",
                "Which number does this step put in its place, for every graph?",
                edit(
                    SECOND,
                    "theta_0 * x + theta_1 * (2 * (x - s @ x) / (1 - torch.linalg.eigvalsh(s)[0]) - x)",
                ),
            ),
            Mistake(
                "own_term_missing",
                "dropping the θ_0 term",
                "Does λmax appear in that term at all?",
                edit("theta_0 * x ", ""),
            ),
            Mistake(
                "identity_as_one",
                "writing the number 1 for the identity matrix",
                "To how many entries of a matrix does torch add a plain number?",
                edit(SECOND, "(theta_0 - theta_1 * s) @ x"),
                edit(SECOND, "theta_0 * x + theta_1 * (1 - s - torch.eye(len(s))) @ x"),
                edit(SECOND, "theta_0 * x + theta_1 * (torch.eye(len(s)) - s - 1) @ x"),
            ),
            Mistake(
                "thetas_swapped",
                "giving each parameter to the other's term",
                "Which parameter weights the node's own signal?",
                edit(SECOND, "theta_1 * x - theta_0 * (s @ x)"),
            ),
        ],
    ),
    "one_parameter": Key(
        hints=[
            "Begin with your two-parameter filter, and write θ for θ_0.",
            "The neighbours' term should end up with the same sign and the same factor as the node's own.",
            "θ is a common factor of two terms: the signal itself, and the signal after one product with S.",
        ],
        right=[
            edit(TIED, "theta * (torch.eye(len(s)) + s) @ x"),
            edit(TIED, "theta * x + theta * torch.matmul(s, x)"),
        ],
        mistakes=[
            Mistake(
                "slide_sign",
                "tying θ_1 = θ_0, as the slides do, which gives the high-pass filter I - S",
                "Should a node add its neighbours, or subtract them?",
                edit("x + s", "x - s"),
            ),
            Mistake(
                "identity_lost",
                "keeping only θSx, as the slides do",
                "Where did the θ_0 term go?",
                edit("x + s", "s"),
            ),
            Mistake(
                "theta_on_one_term",
                "multiplying only one of the two terms by θ",
                "Both parameters became θ. Where do the brackets go?",
                edit(TIED, "theta * x + s @ x"),
                edit(TIED, "x + theta * s @ x"),
            ),
            Mistake(
                "theta_unused", "leaving θ out", "What is left for the filter to learn?", edit("theta * ", "")
            ),
            Mistake(
                "identity_as_one",
                "writing 1 + S for I + S",
                "To how many entries of a matrix does torch add a plain number?",
                edit(TIED, "theta * (1 + s) @ x"),
            ),
            Mistake(
                "theta_is_theta_1",
                "letting θ stand for θ_1",
                "Which of the two parameters is called θ?",
                edit("theta *", "-theta *"),
            ),
        ],
    ),
    "printed_tie": Key(
        hints=[
            "On a ring every degree is 2, so Sx is the mean of a node's two neighbours. Use your `two_parameters`."
        ],
        explanations={
            "a": "That is (I + S)x, the filter that we want. With equal parameters, the minus in front of S stays.",
            "b": "That is Sx, or x alone. This filter has both terms.",
            "c": "The filter is x - Sx = Lx. It keeps only how a node differs from its neighbours, and so it erases "
            "exactly what linked papers have in common.",
            "d": "That is the term -Sx alone. The node's own 5 is added to it.",
        },
    ),
    "twelfth_power_norm": Key(
        hints=[
            "If Sv = μv, what is (I + S)v?",
            "Take the eigenvalue of I + S that is largest in size. Each application multiplies by it once more.",
        ],
        mistakes=[
            Mistake(
                "norm_of_s",
                "using the eigenvalues of S alone",
                "What does adding I do to each of them?",
                edit("2**12", "1"),
            ),
            Mistake(
                "growth_added",
                "multiplying the norm by 12",
                "Does each application add to the length, or multiply it?",
                edit("2**12", "24"),
            ),
            Mistake(
                "one_application",
                "applying the matrix once",
                "What do the other eleven applications do?",
                edit("2**12", "2"),
            ),
            Mistake(
                "caret",
                "writing `^`, which is exclusive or in Python",
                "Which operator raises to a power?",
                edit("**", "^"),
            ),
            Mistake(
                "base_and_exponent_swapped",
                "squaring the number of applications",
                "By what factor does one application stretch the signal, and how often does that happen?",
                edit("2**12", "144"),
            ),
        ],
    ),
    "power_norms": Key(
        hints=[
            "You need the matrix powers M, MM, MMM and so on, and one number for each.",
            "`torch.linalg.matrix_power` takes a matrix power. `torch.linalg.matrix_norm` needs `ord=2` for this norm.",
            "For each k from 1 to `steps`, take the k-th power and its norm. Stack the numbers into one tensor.",
        ],
        right=[norms_from_eigenvalues, norms_in_a_loop],
        mistakes=[
            Mistake(
                "frobenius_norm",
                "taking the Frobenius norm, the root of the sum of all squared entries",
                "That is torch's default. Which `ord` gives the largest stretch?",
                edit(", ord=2", ""),
            ),
            Mistake(
                "elementwise_power",
                "raising each entry to the power k",
                "`**` and `*` work entry by entry. What does applying a matrix twice do?",
                edit("torch.linalg.matrix_power(operator, k)", "operator**k"),
            ),
            Mistake(
                "starts_at_zero",
                "starting from the power 0",
                "Which power belongs in the first entry?",
                edit("range(1, steps + 1)", "range(steps)"),
                edit("range(1, steps + 1)", "range(steps + 1)"),
            ),
            Mistake(
                "starts_at_two",
                "multiplying once before the first norm",
                "Which power belongs in the first entry?",
                edit("operator, k)", "operator, k + 1)"),
            ),
            Mistake(
                "last_step_missing",
                "stopping one power early",
                "Where does `range` stop?",
                edit("steps + 1", "steps"),
            ),
            Mistake(
                "repeated_squaring",
                "squaring the last power at each step, which gives the powers 1, 2, 4, 8",
                "By which matrix should each power be multiplied?",
                edit("operator, k)", "operator, 2 ** (k - 1))"),
                edit("operator, k)", "operator, 2**k)"),
            ),
            Mistake(
                "signed_eigenvalue",
                "taking the largest eigenvalue with its sign",
                "How much does an eigenvalue of -3 stretch a vector?",
                edit(NORM, "torch.linalg.eigvalsh(power).max()"),
                edit(
                    "torch.linalg.matrix_power(operator, k)",
                    "torch.linalg.eigvalsh(operator).max() ** k",
                    NORM,
                    "power",
                ),
            ),
            Mistake(
                "largest_entry",
                "taking the largest entry of the matrix",
                "Is the largest stretch always along one axis?",
                edit(NORM, "power.abs().max()"),
            ),
            Mistake(
                "last_only",
                "returning only the last norm",
                "How many numbers should there be?",
                edit("for power in powers])", "for power in powers])[-1]"),
            ),
        ],
    ),
    "gcn_norm": Key(
        hints=[
            "The order matters: first the self-loops, then the degrees, then the scaling.",
            "A diagonal matrix on the left scales the rows, and one on the right scales the columns. "
            "`torch.eye`, `sum(dim=1)` and `rsqrt` are enough.",
            "Make A~ as a new matrix. Turn its row sums into a vector of factors 1/√d~. "
            "Multiply entry [i, j] of A~ by factor i and by factor j.",
        ],
        right=[norm_with_diagonal_matrices, norm_entry_by_entry, norm_as_torch_sparse],
        mistakes=[
            Mistake(
                "degree_before_self_loops",
                "taking the degrees before adding the self-loops",
                "Which matrix is D~ the degree matrix of?",
                edit(DEGREES, "adj.sum(dim=1)"),
                edit(DEGREES, "adj.sum(dim=1).clamp(min=1)"),
            ),
            Mistake(
                "no_self_loops",
                "leaving the self-loops out, which gives S",
                "How does a node hear its own features?",
                edit(f" + {EYE}", ""),
            ),
            Mistake(
                "loops_only_in_degrees",
                "counting the self-loops in the degrees, and then scaling A without them",
                "Which matrix stands between the two factors?",
                edit("* a_tilde *", "* adj *"),
            ),
            Mistake(
                "self_loops_afterwards",
                "adding the self-loops after normalizing",
                "That is the step before this one, which blows up. When should I be added?",
                edit(f" + {EYE}", "", SCALED, f"{SCALED} + {EYE}"),
                edit(SCALED, f"factor[:, None] * adj * factor + {EYE}"),
                edit(SCALED, f"{SCALED} + {EYE}"),
            ),
            Mistake(
                "row_normalized",
                "dividing each row by its degree, which is mean aggregation",
                "Whose degrees should entry [i, j] depend on? Does one of your factors scale the columns?",
                edit("factor[None, :]", "factor[:, None]"),
            ),
            Mistake(
                "both_factors_on_columns",
                "putting both factors on the columns",
                "A vector of shape [nodes] broadcasts along the rows. What shape scales row i by factor i?",
                edit("factor[:, None]", "factor"),
            ),
            Mistake(
                "one_factor_only",
                "scaling on one side only",
                "How many times does D~^-1/2 appear in the formula?",
                edit(" * factor[None, :]", ""),
                edit("factor[:, None] * ", ""),
            ),
            Mistake(
                "no_square_root",
                "using D~^-1 on both sides",
                "What power of the degree does each side take?",
                edit(".rsqrt()", ".reciprocal()"),
            ),
            Mistake(
                "exponent_sign",
                "multiplying by the root of a degree, where the formula divides",
                "What is the sign of each exponent?",
                edit(".rsqrt()", ".sqrt()"),
                edit("* factor[None, :]", "/ factor[None, :]"),
                edit(SCALED, "a_tilde * factor[None, :] / factor[:, None]"),
            ),
            Mistake(
                "elementwise_product",
                "multiplying by the diagonal matrices entry by entry",
                "`*` with a diagonal matrix wipes out everything off the diagonal. Which operator is the matrix product?",
                edit(SCALED, "factor.diag() * a_tilde * factor.diag()"),
            ),
            Mistake(
                "power_of_diagonal_matrix",
                "raising the whole matrix D~ to the power -1/2, zeros included",
                "What is 0 to a negative power? Take the power first, then make the matrix.",
                edit(SCALED, f"{DEGREES}.diag().rsqrt() @ a_tilde @ {DEGREES}.diag().rsqrt()"),
            ),
            Mistake(
                "weights_ignored",
                "counting the edges instead of adding up their weights",
                "What is the degree of a node in a weighted graph?",
                edit(DEGREES, "(a_tilde > 0).sum(dim=1)"),
                edit("adj + ", "(adj > 0) + "),
                edit(f"adj + {EYE}", f"(adj + {EYE}).clamp(max=1)"),
            ),
            Mistake(
                "one_added_everywhere",
                "adding 1 to every entry of A",
                "Which entries does I change?",
                edit(EYE, "1"),
            ),
            Mistake(
                "self_loops_twice",
                "counting each self-loop twice",
                "If A~ has the loops already, what is left to add to its row sums?",
                edit(DEGREES, f"({DEGREES} + 1)"),
                edit(EYE, f"2 * {EYE}"),
            ),
            Mistake(
                "not_normalized",
                "returning A + I unscaled",
                "What keeps a hub's sum from growing?",
                edit(SCALED, "a_tilde"),
            ),
            Mistake(
                "laplacian",
                "subtracting the result from I, as for a Laplacian",
                "Should Â smooth a signal, or take differences?",
                edit(SCALED, f"{EYE} - {SCALED}"),
            ),
            Mistake(
                "changed_argument",
                "adding the self-loops to the caller's own matrix",
                "`+=` and `fill_diagonal_` work in place. What would a second call on the same graph return?",
                edit(f"adj + {EYE}", "adj.fill_diagonal_(1)"),
            ),
            Mistake(
                "exponent_without_brackets",
                "writing `** -1/2`, which takes the power -1 and then halves it",
                "Which binds more tightly in Python, `**` or `/`?",
                edit(".rsqrt()", " ** -1 / 2"),
            ),
            Mistake(
                "vector_for_matrix",
                "multiplying by the vector of degrees with `@`",
                "A matrix times a vector is a vector. What shape has D~ in the formula?",
                edit(SCALED, "factor @ a_tilde * factor"),
                edit(SCALED, "factor * (a_tilde @ factor)"),
                edit(SCALED, "factor @ a_tilde @ factor"),
            ),
        ],
    ),
    "gcn_per_node": Key(
        hints=[
            "Node i hears its neighbours and itself, and the lists hold only the neighbours.",
            "d~ of a node is the length of its list, plus 1. You need it for the sender as well as for the receiver.",
            "For each node, add up the rows `x[j]`, each divided by the root of the two degrees' product. Stack the sums.",
        ],
        right=[per_node_in_place, per_node_scaled_twice, edit("x[j]", "torch.tensor(x[j].tolist())")],
        mistakes=[
            Mistake(
                "degree_before_self_loops",
                "using degrees that do not count the node itself",
                "How does d~ differ from the number of neighbours?",
                edit("len(own) + 1", "max(len(own), 1)"),
                edit("degree[j]", "max(degree[j] - 1, 1)"),
                edit("degree[i]", "max(degree[i] - 1, 1)"),
            ),
            Mistake(
                "own_term_missing",
                "adding up the neighbours without the node itself",
                "Is i in its own list?",
                edit("[i, *own])", "own) + 0 * x[i]"),
                edit("[i, *own])", "own) + 0 * x[i]", "len(own) + 1", "len(own)"),
            ),
            Mistake(
                "own_term_unscaled",
                "adding the node's own features with weight 1",
                "What does the formula's weight become when j = i?",
                edit("[i, *own])", "own) + x[i]"),
                edit("[i, *own])", "own) + x[i]", "len(own) + 1", "len(own)"),
            ),
            Mistake(
                "mean_weights",
                "weighting by the receiver's degree alone, which is the mean",
                "Whose degrees are under the root?",
                edit(WEIGHT, "degree[i]"),
            ),
            Mistake(
                "sender_weights",
                "weighting by the sender's degree alone",
                "Whose degrees are under the root?",
                edit(WEIGHT, "degree[j]"),
            ),
            Mistake(
                "one_factor_only",
                "putting only one of the two degrees under the root",
                "Which two nodes does a message involve?",
                edit(" * degree[j]", ""),
                edit("degree[i] * ", ""),
            ),
            Mistake(
                "no_square_root",
                "dividing by the product of the degrees, without the root",
                "What power of each degree does Â use?",
                edit("math.sqrt", ""),
            ),
            Mistake(
                "degrees_added",
                "adding the two degrees under the root",
                "How do the left and right factors combine?",
                edit("[i] * degree", "[i] + degree"),
            ),
            Mistake(
                "own_features_sent",
                "using the receiver's features in every term",
                "Whose features does a message carry?",
                edit("x[j]", "x[i]"),
            ),
            Mistake(
                "changed_argument",
                "appending each node to the caller's own list",
                "`append` changes a list in place. How can you make a longer copy?",
                edit("[i, *own]", "(own.append(i) or own)"),
            ),
            Mistake(
                "own_weight_wrong",
                "dividing the node's own features by the root of its degree",
                "What does the formula's weight become when j = i?",
                edit("[i, *own])", "own) + x[i] / math.sqrt(degree[i])"),
            ),
            Mistake(
                "messages_overwritten",
                "keeping only one message at each node",
                "Does your inner loop add to the row, or replace it?",
                edit("[i, *own]", "[i]"),
                edit("[i, *own]", "[i, *own][-1:]"),
            ),
        ],
    ),
    "famous_neighbor": Key(
        hints=["Count each sender's self-loop. The receiver's factor is the same in both weights."],
        explanations={
            "a": "That is mean aggregation, which the slides call GCN's weighting. GCN also divides by the root of the sender's degree.",
            "b": "With self-loops the degrees are 100 and 4, so the senders' factors are 1/10 and 1/2. A link from a "
            "paper that is linked to everything says little about the topic.",
            "c": "25 is the ratio of the degrees, 100 to 4. The weight uses their square roots.",
            "d": "The degree is in the denominator, so the better connected sender counts for less.",
        },
    ),
    "gcn_layer": Key(
        hints=[
            "The layer is two matrix products and a sum. `a_hat` is normalized already.",
            "`self.weight` is [in_channels, out_channels], so it goes to the right of `x`. `a_hat` mixes nodes, so it goes to the left.",
            "Project the features, propagate the result, and then add the bias, if the layer has one.",
        ],
        right=[
            LayerWithEinsum,
            LayerNodeByNode,
            edit(PRODUCT, "a_hat @ x @ self.weight"),
            edit(PRODUCT, "torch.spmm(a_hat, torch.mm(x, self.weight))"),
        ],
        mistakes=[
            Mistake(
                "bias_before_aggregation",
                "adding the bias before propagating",
                "The rows of Â do not sum to 1. What does Â do to a bias that goes through it?",
                edit(PRODUCT, "a_hat @ F.linear(x, self.weight.T, self.bias)", BIASED, "out"),
            ),
            Mistake(
                "bias_unused",
                "leaving the bias out",
                "Which of the skeleton's parameters have you not used?",
                edit(BIASED, "out"),
            ),
            Mistake(
                "bias_of_none",
                "adding `self.bias` even when it is None",
                "What is `self.bias` in a layer made with `bias=False`?",
                edit(BIASED, "out + self.bias"),
            ),
            Mistake(
                "activation_in_layer",
                "applying a ReLU inside the layer",
                "The same layer also makes the logits. May those be negative?",
                edit(BIASED, f"({BIASED}).relu()"),
                edit(PRODUCT, f"({PRODUCT}).relu()"),
            ),
            Mistake(
                "graph_unused",
                "leaving Â out, which gives an ordinary linear layer",
                "Where do the neighbours come in?",
                edit("a_hat @ ", ""),
            ),
            Mistake(
                "weight_unused",
                "leaving W out",
                "What turns in_channels into out_channels?",
                edit(" @ self.weight", ""),
            ),
            Mistake(
                "weight_transposed",
                "multiplying by the transpose of W",
                "`nn.Linear` stores [out, in]. What is the shape of `self.weight`?",
                edit("self.weight", "self.weight.T"),
            ),
            Mistake(
                "elementwise_product",
                "multiplying by Â entry by entry",
                "Which operator adds up a row's messages?",
                edit("a_hat @", "a_hat *"),
            ),
            Mistake(
                "messages_backwards",
                "multiplying by the transpose of Â",
                "In `a_hat[receiver, sender]`, which index should be summed over?",
                edit("a_hat @", "a_hat.T @"),
            ),
            Mistake(
                "normalized_twice",
                "normalizing `a_hat` again",
                "What has been done to `a_hat` before the layer gets it?",
                edit("a_hat @", "gk.sym_normalize(gk.add_self_loops(a_hat)) @"),
                edit("a_hat @", "gk.sym_normalize(a_hat) @"),
                edit("a_hat @", "gk.row_normalize(a_hat) @"),
            ),
            Mistake(
                "self_loops_twice",
                "adding the node's own features a second time",
                "What is on the diagonal of Â?",
                edit("a_hat @", "gk.add_self_loops(a_hat) @"),
            ),
            Mistake(
                "graph_cached",
                "keeping something from the first graph that the layer saw",
                "A trained layer must work on any graph. What should it store between calls?",
                edit("a_hat @", "vars(self).setdefault('kept', a_hat) @"),
            ),
            Mistake(
                "cut_gradient",
                "taking a tensor out of the computation graph, with `.detach()`, `.data` or NumPy",
                "How would the loss reach the weights, and the layer below?",
                edit("self.weight", "self.weight.detach()"),
                edit("(x @", "(x.detach() @"),
                edit(PRODUCT, f"({PRODUCT}).detach()"),
            ),
        ],
    ),
    "gcn_model": Key(
        hints=[
            "Follow the figure from left to right. Each layer takes the features and `a_hat`.",
            "`self.drop(...)` knows whether the model is training. There is one ReLU, and no softmax.",
            "Drop, first layer, ReLU. Drop, second layer. Return that.",
        ],
        right=[
            ModelWithFunctionalDropout,
            edit(
                "self.first(self.drop(x), a_hat).relu()",
                "F.relu(self.first(self.drop(x), a_hat), inplace=True)",
            ),
        ],
        mistakes=[
            Mistake(
                "no_activation",
                "leaving the ReLU out",
                "What do two linear maps in a row amount to?",
                edit(".relu()", ""),
            ),
            Mistake(
                "activation_on_logits",
                "applying a ReLU to the logits",
                "What gradient does a class get once its logit is cut off at 0?",
                edit(LOGITS, f"{LOGITS}.relu()"),
                edit(".relu()", "", LOGITS, f"{LOGITS}.relu()"),
            ),
            Mistake(
                "softmax_on_logits",
                "ending with a softmax or a log-softmax",
                "Cross-entropy applies its own. What should the model return?",
                edit(LOGITS, f"{LOGITS}.softmax(1)"),
                edit(LOGITS, f"{LOGITS}.log_softmax(1)"),
            ),
            Mistake(
                "other_activation",
                "using another activation than ReLU",
                "Which one does the formula name?",
                *(edit(".relu()", f".{name}()") for name in ("tanh", "sigmoid")),
            ),
            Mistake(
                "activation_too_early",
                "applying a ReLU to the input features",
                "Between which two steps does the ReLU stand?",
                edit(".relu()", "", "self.drop(x)", "self.drop(x).relu()"),
                edit("self.drop(x)", "self.drop(x).relu()"),
            ),
            Mistake(
                "dropout_in_evaluation",
                "leaving dropout on in evaluation",
                "`F.dropout` drops unless it is told otherwise. What does `self.drop` look at?",
                edit("self.drop(hidden)", "F.dropout(hidden, self.dropout)"),
                edit("self.drop(hidden)", "F.dropout(hidden)", "self.drop(x)", "F.dropout(x)"),
            ),
            Mistake(
                "input_dropout_missing",
                "leaving out the dropout on the input features",
                "How many dropouts are in the figure?",
                edit("self.drop(x)", "x"),
            ),
            Mistake(
                "hidden_dropout_missing",
                "leaving out the dropout on the hidden features",
                "How many dropouts are in the figure?",
                edit("self.drop(hidden)", "hidden"),
            ),
            Mistake(
                "no_dropout",
                "using no dropout, or a rate that is not the model's",
                "Which of the skeleton's methods have you not used?",
                edit("self.drop(x)", "x", "self.drop(hidden)", "hidden"),
            ),
            Mistake(
                "dropout_on_logits",
                "applying dropout to the logits",
                "Does dropout belong before a layer, or after it?",
                edit(LOGITS, f"self.drop({LOGITS})"),
                edit(LOGITS, f"self.drop({LOGITS})", "self.drop(x)", "x"),
            ),
            Mistake(
                "extra_propagation",
                "multiplying by Â outside the layers too",
                "What does each layer do with `a_hat` itself?",
                edit("self.drop(x)", "a_hat @ self.drop(x)"),
                edit(LOGITS, f"a_hat @ {LOGITS}"),
                edit(
                    "self.first(self.drop(x), a_hat)",
                    "(a_hat @ self.first(self.drop(x), a_hat))",
                    LOGITS,
                    f"a_hat @ {LOGITS}",
                ),
                edit(
                    "self.drop(x)", "a_hat @ self.drop(x)", "self.drop(hidden)", "a_hat @ self.drop(hidden)"
                ),
            ),
        ],
    ),
    "unlabelled_papers": Key(
        hints=["Which rows of X does one row of ÂX use? And one row of Â(ÂX)?"],
        explanations={
            "a": "That holds for an MLP. Here a labelled paper's logits are computed from other papers' features too.",
            "b": "That is the reach of one layer. The neighbours' hidden features were made from their own neighbours.",
            "c": "All of them go through the forward pass, but a paper far from every label changes no term of the loss.",
            "d": "Each layer reaches one link further. This is how unlabelled papers take part in training.",
        },
    ),
}

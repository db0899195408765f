"""Hints, other right answers and named mistakes for 05_chebnet."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnn_grader.authoring import Key, Mistake, also, edit
from gnn_kit import ChebSkeleton


def roughness_edge_by_edge(adj: Tensor, x: Tensor) -> Tensor:
    total = torch.zeros(x.shape[1])
    for i, j in adj.triu().nonzero():
        total += adj[i, j] * (x[i] - x[j]) ** 2
    return total


def roughness_as_quadratic_form(adj: Tensor, x: Tensor) -> Tensor:
    return (x.T @ (adj.sum(0).diag() - adj) @ x).diagonal()


def laplacian_with_diagonal_matrices(adj: Tensor) -> Tensor:
    factor = adj.sum(0).pow(-0.5)
    factor[factor.isinf()] = 0
    return torch.eye(len(adj)) - factor.diag() @ adj @ factor.diag()


def laplacian_entry_by_entry(adj: Tensor) -> Tensor:
    out = torch.eye(len(adj), dtype=torch.float64)
    for i, j in adj.nonzero():
        out[i, j] = -adj[i, j] / math.sqrt(adj[i].sum() * adj[j].sum())
    return out


def laplacian_in_numpy(adj: Tensor) -> Tensor:
    degree = adj.numpy().sum(1)
    return torch.from_numpy(np.eye(len(adj)) - np.nan_to_num(adj.numpy() / np.sqrt(np.outer(degree, degree))))


def polynomial_by_horner(laplacian: Tensor, x: Tensor, theta: Tensor) -> Tensor:
    out = torch.zeros_like(x)
    for coefficient in theta.flip(0):
        out = laplacian @ out + coefficient * x
    return out


def polynomial_of_matrices(laplacian: Tensor, x: Tensor, theta: Tensor) -> Tensor:
    return torch.stack([t * torch.linalg.matrix_power(laplacian, k) for k, t in enumerate(theta)]).sum(0) @ x


def polynomial_entry_by_entry(laplacian: Tensor, x: Tensor, theta: Tensor) -> Tensor:
    return torch.stack([t * laplacian**k for k, t in enumerate(theta)]).sum(0) @ x


def basis_filled_in(l_tilde: Tensor, x: Tensor, order: int) -> Tensor:
    out = torch.zeros(order + 1, *x.shape)
    out[0] = x
    if order > 0:
        out[1] = l_tilde @ x
    for k in range(2, order + 1):
        out[k] = 2 * l_tilde @ out[k - 1] - out[k - 2]
    return out


def basis_from_matrices(l_tilde: Tensor, x: Tensor, order: int) -> Tensor:
    matrices = [torch.eye(len(x)), l_tilde]
    while len(matrices) <= order:
        matrices.append(2 * l_tilde @ matrices[-1] - matrices[-2])
    return torch.einsum("kij,jf->kif", torch.stack(matrices[: order + 1]), x)


def basis_from_cosines(l_tilde: Tensor, x: Tensor, order: int) -> Tensor:
    z, u = torch.linalg.eigh(l_tilde.double())
    responses = torch.cos(torch.arange(order + 1)[:, None] * z.clamp(-1, 1).acos())
    return u @ (responses[:, :, None] * (u.T @ x.double()))


def basis_that_always_writes_t1(l_tilde: Tensor, x: Tensor, order: int) -> Tensor:
    out = torch.zeros(order + 1, *x.shape)
    out[0], out[1] = x, l_tilde @ x
    for k in range(2, order + 1):
        out[k] = 2 * l_tilde @ out[k - 1] - out[k - 2]
    return out


class LayerWithStackedBasis(ChebSkeleton):
    def forward(self, x: Tensor, l_tilde: Tensor) -> Tensor:
        terms = [x, l_tilde @ x]
        while len(terms) <= self.order:
            terms.append(2 * l_tilde @ terms[-1] - terms[-2])
        basis = torch.stack(terms[: self.order + 1])
        return F.linear(basis.permute(1, 0, 2).flatten(1), self.weight.flatten(0, 1).T, self.bias)


class LayerByClenshaw(ChebSkeleton):
    def forward(self, x: Tensor, l_tilde: Tensor) -> Tensor:
        last = before = torch.zeros(len(x), self.out_channels)
        for k in range(self.order, 0, -1):
            last, before = x @ self.weight[k] + 2 * (l_tilde @ last) - before, last
        out = x @ self.weight[0] + l_tilde @ last - before
        if self.bias is not None:
            out += self.bias
        return out


class LayerThatAlwaysUsesT1(ChebSkeleton):
    def forward(self, x: Tensor, l_tilde: Tensor) -> Tensor:
        before, last = x, l_tilde @ x
        out = before @ self.weight[0] + last @ self.weight[1]
        for k in range(2, self.order + 1):
            before, last = last, 2 * (l_tilde @ last) - before
            out = out + last @ self.weight[k]
        return out if self.bias is None else out + self.bias


PLAIN = "torch.diag(adj.sum(dim=1)) - adj"
SQUARES = "adj[:, :, None] * differences**2"
ROUGH = f"({SQUARES}).sum(dim=(0, 1)) / 2"
EYE = "torch.eye(len(adj))"
DEGREES = "adj.sum(dim=1)"
GUARDED = "torch.where(degree > 0, degree.rsqrt(), 0)"
S = "factor[:, None] * adj * factor[None, :]"
L = f"{EYE} - {S}"
SCALED = "response[:, None] * amounts"
TOP = "torch.linalg.eigvalsh(laplacian).max()"
SHIFT = " - torch.eye(len(laplacian))"
START = "[x, l_tilde @ x]"
STEP = "2 * (l_tilde @ terms[-1]) - terms[-2]"
STACK = "torch.stack(terms[: order + 1])"
IDENTITY = "torch.eye(len(x))"
AS_MATRICES = (START, f"[{IDENTITY}, l_tilde]")


def with_l_tilde_as(matrix: str, first_line: str) -> tuple[str, str]:
    """The arguments of an edit that replaces `l_tilde` before anything uses it."""
    return first_line, f"l_tilde = {matrix}; {first_line}"


RESCALED_AGAIN = (
    f"l_tilde - {IDENTITY}",
    f"2 * l_tilde - {IDENTITY}",
)


class LayerWithMatrices(ChebSkeleton):
    def forward(self, x: Tensor, l_tilde: Tensor) -> Tensor:
        matrices = [torch.eye(len(x)), l_tilde]
        while len(matrices) <= self.order:
            matrices.append(2 * l_tilde @ matrices[-1] - matrices[-2])
        out = sum(matrices[k] @ x @ weight for k, weight in enumerate(self.weight))
        return out if self.bias is None else out + self.bias  # type: ignore[return-value]


KEYS = {
    "plain_laplacian": Key(
        hints=[
            "D is a matrix with the degrees on its diagonal and zeros elsewhere.",
            "A row sum of `adj` is a degree. `torch.diag` turns a vector into a diagonal matrix.",
            "Sum the rows, make the diagonal matrix, and subtract the adjacency matrix from it.",
        ],
        right=[edit(PLAIN, f"{EYE} * adj.sum(0) - adj"), edit(PLAIN, "(-adj).diagonal_scatter(adj.sum(1))")],
        mistakes=[
            Mistake(
                "degrees_broadcast",
                "subtracting A from the vector of degrees, which torch repeats to fill a matrix",
                "Where in D do the degrees stand?",
                edit("torch.diag", ""),
                edit(PLAIN, "adj.sum(1, keepdim=True) - adj"),
            ),
            Mistake(
                "identity_for_degrees",
                "using I in place of D",
                "How many times does $x_i$ appear in node i's sum?",
                edit(PLAIN, f"{EYE} - adj"),
            ),
            Mistake(
                "degrees_only",
                "returning D alone",
                "Where do the neighbours' values come in?",
                edit(" - adj", ""),
            ),
            also("self_loops_added", edit("dim=1)", "dim=1) + 1")),
            Mistake(
                "diagonal_read",
                "giving `torch.diag` a column, from which it reads one entry",
                "`diag` makes a matrix only from a tensor with one axis. What shape have your degrees?",
                edit("dim=1", "dim=1, keepdim=True"),
            ),
        ],
    ),
    "roughness": Key(
        hints=[
            "Either add up the weighted squared differences, or build Δ and use the second formula. Treat each column by itself.",
            "`adj` holds every edge twice. In the second formula, Δ @ x has the shape of `x`, and you need one dot product for each column.",
            "Build Δ and apply it to `x`. Multiply that by `x` entry by entry, and sum over the nodes.",
        ],
        right=[roughness_edge_by_edge, roughness_as_quadratic_form],
        mistakes=[
            also("counted_twice", edit(" / 2", "")),
            Mistake(
                "weights_squared",
                "squaring the weight along with the difference",
                "What is inside the brackets?",
                edit("adj[", "(adj**2)["),
            ),
            Mistake(
                "all_pairs",
                "comparing every pair of nodes, linked or not",
                "Where does the graph come in?",
                edit("adj[:, :, None] * ", ""),
            ),
            also("wrong_axis", edit("(0, 1)", "(1, 2)"), edit(ROUGH, f"(x * (({PLAIN}) @ x)).sum(1)")),
            Mistake(
                "whole_matrix",
                "returning all of xᵀΔx, which pairs every column with every other",
                "Which of its entries pair a column with itself?",
                edit(ROUGH, f"x.T @ ({PLAIN}) @ x"),
            ),
            Mistake(
                "adjacency_for_laplacian",
                "using A in place of Δ",
                "What roughness should a constant signal have?",
                edit(ROUGH, "(x * (adj @ x)).sum(0)"),
            ),
            Mistake(
                "laplacian_squared",
                "adding up the squares of Δx",
                "How many times does Δ appear in the formula?",
                edit(ROUGH, f"(({PLAIN}) @ x).square().sum(0)"),
            ),
            Mistake(
                "whole_matrix_summed",
                "adding up rows of xᵀΔx, which pairs every column with every other",
                "Which of its entries pair a column with itself?",
                edit(ROUGH, f"(x.T @ ({PLAIN}) @ x).sum(0)"),
            ),
        ],
    ),
    "normalized_laplacian": Key(
        hints=[
            "Entry [i, j] of S is A[i, j] times the degree factors of i and of j. Get the vector of factors right first.",
            "`rsqrt` is 1/√, and gives infinity at 0. `torch.where` or a mask can put a 0 there. "
            "A diagonal matrix on the left scales the rows, and one on the right scales the columns.",
            "Take the row sums. Turn them into factors, with 0 where the degree is 0. Scale the rows and the columns of A, "
            "and subtract the result from the identity.",
        ],
        right=[
            laplacian_with_diagonal_matrices,
            laplacian_entry_by_entry,
            laplacian_in_numpy,
            edit(GUARDED, "(degree + 1e-5).rsqrt()"),
            edit(GUARDED, "1 / (degree.sqrt() + 1e-6)"),
            edit(GUARDED, "degree.clamp(min=1e-12) ** -0.5"),
            edit(GUARDED, "degree.masked_fill(degree == 0, 1).rsqrt()", L, f"({L}).to_sparse()"),
        ],
        mistakes=[
            Mistake(
                "s_returned",
                "returning S, the normalized adjacency matrix",
                "What is on the diagonal of a Laplacian?",
                edit(L, S),
            ),
            also("not_normalized", edit(L, "degree.diag() - adj")),
            Mistake(
                "degrees_for_identity",
                "subtracting S from D",
                "What does D become when it is normalized too?",
                edit(EYE, "degree.diag()"),
            ),
            Mistake(
                "root_taken_twice",
                "taking the square root twice",
                "What power of the degree does each side take?",
                edit(".rsqrt()", ".sqrt().rsqrt()"),
            ),
            also("exponent_sign", edit("factor[:, None]", "degree.sqrt()[:, None]")),
            also(
                "degrees_added",
                edit(S, "adj / (degree[:, None] + degree).sqrt().clamp(min=1e-9)"),
                edit(S, "2 * adj / (degree[:, None] + degree).clamp(min=1e-9)"),
            ),
            also("elementwise_product", edit(S, "factor.diag() * adj * factor.diag()")),
            Mistake(
                "vector_product",
                "taking a matrix product with the vector of factors, which sums over an axis",
                "What shape has a matrix times a vector? `@` needs the diagonal matrix.",
                edit(S, "factor @ adj @ factor"),
                edit(S, "factor.diag() @ adj @ factor"),
            ),
            also(
                "power_of_diagonal_matrix",
                edit(S, "degree.diag().rsqrt() @ adj @ degree.diag().rsqrt()"),
                edit(S, "(degree.diag() + 1e-8).rsqrt() @ adj @ (degree.diag() + 1e-8).rsqrt()"),
                edit(S, "(degree.diag() + 1e-12).rsqrt() @ adj @ (degree.diag() + 1e-12).rsqrt()"),
            ),
            also("self_loops_added", edit(DEGREES, f"{DEGREES} + 1"), edit("* adj *", f"* (adj + {EYE}) *")),
            Mistake(
                "degrees_clamped",
                "treating every degree below 1 as you treat 0",
                "A node with one edge of weight 0.25 is not isolated. Which degrees alone need care?",
                edit("degree.rsqrt()", "degree.clamp(min=1).rsqrt()"),
                edit("degree > 0", "degree >= 1"),
                edit(
                    GUARDED,
                    "degree.clamp(min=1).rsqrt()",
                    L,
                    "factor[:, None] * (degree.diag() - adj) * factor",
                ),
            ),
            Mistake(
                "epsilon_too_large",
                "adding a sizeable constant to every degree",
                "It changes the degrees that were fine. Can you mend only the zeros?",
                *(edit("degree.rsqrt()", f"(degree + {epsilon}).rsqrt()") for epsilon in (0.1, 0.01)),
            ),
            also("counted_twice", edit(DEGREES, f"2 * {DEGREES}")),
            Mistake(
                "isolated_diagonal_zero",
                "giving an isolated node a 0 on the diagonal, as $D^{-1/2} (D - A) D^{-1/2}$ does",
                "Its row of S is all zeros. What is its row of I - S?",
                edit(EYE, "(degree > 0).float().diag()"),
            ),
            Mistake(
                "rescaled_too_early",
                "rescaling the Laplacian as well",
                r"Is the exercise asking for L, or for $\tilde L$?",
                edit(L, f"2 * ({L}) / torch.linalg.eigvalsh({L}).max() - {EYE}"),
            ),
            Mistake(
                "singular_inverse",
                "inverting D, which has no inverse when a degree is 0",
                "Can you invert the degrees one by one, and treat the zeros apart?",
                edit(GUARDED, "torch.linalg.inv(degree.diag()).diagonal().sqrt()"),
            ),
            Mistake(
                "identity_scaled",
                "subtracting from I before the scaling is finished",
                "Which of the two terms stands between the degree factors?",
                edit(L, f"factor[:, None] * ({EYE} - adj) * factor"),
                edit(L, "(1 - factor[:, None]) * adj * factor"),
            ),
        ],
    ),
    "ring_frequency": Key(
        hints=[
            "Every degree is 2, so Sx is the mean of a node's two neighbours. Work out x - Sx at any one node."
        ],
        explanations={
            "a": "That needs Sx = x, as for a constant signal on the ring. Here a node's two neighbours do not agree with each other.",
            "b": "0.5 is each entry of S along an edge. Add up what both neighbours send, and subtract that from the node's own value.",
            "c": "Each node has one neighbour at 1 and one at -1, so Sx = 0 and Lx = x. The sign changes across half of the edges.",
            "d": "That belongs to 1, -1, 1, -1, ..., where the sign changes across every edge. This signal is slower.",
        },
    ),
    "graph_fourier": Key(
        hints=[
            "Each amount is the dot product of one eigenvector with one signal.",
            "In a matrix product, the rows of the left side meet the columns of the right. Are the eigenvectors rows or columns of `u`?",
            "Turn `u` so that each eigenvector is a row, and multiply it by the signals.",
        ],
        right=[
            edit("u.T @ x", 'torch.einsum("ik,if->kf", u, x)'),
            edit("u.T @ x", "torch.linalg.solve(u, x)"),
        ],
        mistakes=[
            Mistake(
                "there_and_back",
                "transforming and then transforming back",
                "Should the result be a signal, or its amounts?",
                edit("u.T", "u @ u.T"),
            ),
        ],
    ),
    "spectral_filter": Key(
        hints=[
            "Follow the figure: transform, multiply, go back.",
            "The amounts have one row for each frequency. To scale rows, `response` must be a column or a diagonal matrix.",
            "Compute the amounts as in `graph_fourier`, scale row k by `response[k]`, and multiply the result by U.",
        ],
        right=[
            edit(f"u @ ({SCALED})", "u @ torch.diag(response) @ u.T @ x"),
            edit(f"u @ ({SCALED})", 'torch.einsum("ik,k,jk,jf->if", u, response, u, x)'),
        ],
        mistakes=[
            Mistake(
                "transforms_swapped",
                "using U on the way there and its transpose on the way back",
                "Which of the two takes dot products with the columns of `u`?",
                edit("u.T @ x", "u @ x", "return u @", "return u.T @"),
            ),
            Mistake(
                "same_transform_twice",
                "using the same matrix in both directions",
                "Does a response of all ones give you `x` back?",
                edit("u.T", "u"),
                edit("return u @", "return u.T @"),
            ),
            Mistake(
                "not_transformed_back",
                "stopping at the new amounts",
                "Is a row of your result a node, or a frequency?",
                edit("return u @", "return"),
            ),
            Mistake(
                "not_transformed",
                "taking `x` for the amounts",
                "What is the first of the three steps?",
                edit("u.T @ x", "x"),
            ),
            Mistake(
                "nodes_scaled",
                "multiplying node k by `response[k]`",
                "Does k count nodes or frequencies? Between which two products does the response stand?",
                edit(f"u @ ({SCALED})", "response[:, None] * x"),
            ),
            also("elementwise_product", edit(f"u @ ({SCALED})", "(u * response.diag() * u.T) @ x")),
        ],
    ),
    "polynomial_filter": Key(
        hints=[
            "The terms are x, Lx, L(Lx) and so on. Each is one product away from the last.",
            "`theta` has K + 1 entries, and the first multiplies `x` itself. `**` on a matrix is not a matrix power.",
            "Keep a running term and a running total. For each further coefficient, multiply the term by L and add its share to the total.",
        ],
        right=[polynomial_by_horner, polynomial_of_matrices],
        mistakes=[
            also(
                "elementwise_power",
                polynomial_entry_by_entry,
                edit(
                    "x, x",
                    "x, torch.ones_like(laplacian)",
                    "laplacian @ term",
                    "laplacian * term",
                    "coefficient * term",
                    "coefficient * term @ x",
                ),
            ),
            Mistake(
                "starts_at_one",
                "multiplying by L before the first term",
                "Which power of L goes with $θ_0$?",
                edit("theta[0] * x, x", "theta[0] * laplacian @ x, laplacian @ x"),
            ),
            Mistake(
                "first_term_missing",
                "leaving out the term for k = 0",
                "What is L to the power 0?",
                edit("theta[0] * x", "0 * x"),
            ),
            Mistake(
                "first_term_unscaled",
                "adding `x` without its coefficient",
                "What multiplies the term for k = 0?",
                edit("theta[0] * x", "x"),
                edit("theta[0] * x", "x + theta[0] * x"),
            ),
            Mistake(
                "constant_added",
                "adding $θ_0$ as a plain number",
                "Which matrix is L to the power 0?",
                edit("theta[0] * x", "theta[0] + 0 * x"),
                edit("theta[0] * x", "theta[0] * x.sum(0).expand_as(x)"),
            ),
            Mistake(
                "power_not_raised",
                "multiplying `x` by L just once for every term",
                "What should each product start from?",
                edit("@ term", "@ x"),
            ),
            Mistake(
                "coefficients_reversed",
                "pairing $θ_0$ with the highest power",
                "Which end of `theta` belongs to k = 0?",
                edit("theta[0]", "theta[-1]", "theta[1:]", "theta.flip(0)[1:]"),
            ),
            Mistake(
                "coefficients_compounded",
                "carrying each coefficient into the later terms",
                "Should the running term include θ?",
                edit("laplacian @ term", "coefficient * laplacian @ term", "coefficient * term", "term"),
                edit("@ term", "@ out"),
            ),
            Mistake(
                "last_term_only",
                "overwriting the total at each step",
                "Where do the earlier terms go?",
                edit("out + ", ""),
            ),
            also("cut_gradient", edit("theta[0]", "theta[0].item()", "theta[1:]", "theta[1:].tolist()")),
            also(
                "repeated_squaring",
                edit("term = laplacian @ term", "term, laplacian = laplacian @ x, laplacian @ laplacian"),
            ),
            Mistake(
                "signal_unused",
                "returning the polynomial of L, without applying it to `x`",
                "What shape should the result have?",
                edit("theta[0] * x, x", "theta[0] * torch.eye(len(x)), torch.eye(len(x))"),
            ),
        ],
    ),
    "two_layer_reach": Key(
        hints=["How many hops does one filter reach, and how many do two? Then count in both directions."],
        explanations={
            "a": "That is the number of coefficients in one filter.",
            "b": "That is the reach in hops. A path goes on in two directions, and the node's own input counts too.",
            "c": "That is the reach of one filter. The second reads results that have each travelled already.",
            "d": "The reaches add up to 6 hops: 6 nodes on each side, and the node itself.",
        },
    ),
    "rescale": Key(
        hints=[
            r"The eigenvalues run from 0 to $λ_{\max}$, and should run from -1 to 1. $λ_{\max}$ differs from graph to graph.",
            "`torch.linalg.eigvalsh` returns the eigenvalues in rising order. `torch.eye` makes I.",
            "Find the largest eigenvalue, scale L by 2 over it, and subtract the identity matrix.",
        ],
        right=[
            edit(TOP, "gk.largest_eigenvalue(laplacian)"),
            edit(TOP, "torch.linalg.matrix_norm(laplacian, ord=2)"),
            edit(TOP, "torch.linalg.eigvals(laplacian).real.max().item()"),
        ],
        mistakes=[
            Mistake(
                "lambda_max_fixed",
                r"taking $λ_{\max}$ to be 2 on every graph",
                "2 is only a bound. What is this graph's largest eigenvalue?",
                edit(TOP, "2"),
            ),
            Mistake(
                "largest_entry",
                "dividing by the largest entry of L, which is 1, or by nothing",
                "Is the largest entry of a matrix its largest eigenvalue?",
                edit(TOP, "laplacian.max()"),
            ),
            also("frobenius_norm", edit(TOP, "laplacian.norm()")),
            also("unchanged", edit("2 * laplacian / lambda_max" + SHIFT, "laplacian")),
            also("identity_missing", edit(SHIFT, ""), edit(SHIFT, "", "2 * ", "")),
            Mistake(
                "shifted_first",
                "subtracting I before scaling",
                r"Does the factor $2/λ_{\max}$ apply to I too?",
                edit(SHIFT, f"{SHIFT} * 2 / lambda_max"),
                edit(SHIFT, f"{SHIFT} / lambda_max"),
            ),
            Mistake(
                "fraction_upside_down",
                r"multiplying by $λ_{\max}$",
                "Should a larger spectrum be stretched or squeezed?",
                edit("/ lambda_max", "* lambda_max"),
                edit("2 * laplacian / lambda_max", "laplacian * lambda_max / 2"),
            ),
        ],
    ),
    "chebyshev_basis": Key(
        hints=[
            "The first two signals come from their own formulas. Every later one needs the two before it.",
            r"Each signal is [nodes, features], and $\tilde L$ acts on it with `@`. `torch.stack` turns a list of them into one tensor.",
            "Start a list with the first two signals. Append one for each k from 2 to `order`. Stack the first `order + 1`, "
            "which for order 0 is only one.",
        ],
        right=[basis_filled_in, basis_from_matrices, basis_from_cosines],
        mistakes=[
            Mistake(
                "t0_all_ones",
                "reading $T_0 = 1$ as a tensor of ones",
                "Which matrix does for matrices what 1 does for numbers, and what does it do to x?",
                edit(START, "[torch.ones_like(x), l_tilde @ x]"),
                edit(START, "[torch.ones_like(l_tilde) @ x, l_tilde @ x]"),
                edit(START, "[torch.ones_like(x), l_tilde @ torch.ones_like(x)]"),
                edit(START, "[torch.ones_like(x), x]"),
            ),
            Mistake(
                "t0_zero",
                "starting from zeros",
                r"What is $T_0(\tilde L)$ x?",
                edit(START, "[0 * x, l_tilde @ x]"),
            ),
            Mistake(
                "t1_is_x",
                "reading $T_1(z) = z$ as the signal x",
                "What takes the place of z?",
                edit(START, "[x, x]"),
            ),
            Mistake(
                "t1_doubled",
                r"taking $T_1$ to be $2\tilde L$",
                "From which k on does the recurrence, with its factor 2, apply?",
                edit(START, "[x, 2 * l_tilde @ x]"),
                edit(START, "[x, 2 * l_tilde @ x - x]"),
            ),
            Mistake(
                "older_term_missing",
                "leaving out the term before last",
                "How many earlier terms does the recurrence use?",
                edit(" - terms[-2]", ""),
            ),
            Mistake(
                "plain_powers",
                r"taking the plain powers of $\tilde L$",
                r"What does the recurrence do besides multiplying by $\tilde L$?",
                edit(STEP, "l_tilde @ terms[-1]"),
            ),
            Mistake(
                "brackets_misplaced",
                r"applying the 2 or $\tilde L$ to the term before last as well",
                "What multiplies $t_{k-2}$?",
                edit("- terms[-2]", "- 2 * terms[-2]"),
                edit("- terms[-2]", "- l_tilde @ terms[-2]"),
                edit("- terms[-2]", "- 2 * l_tilde @ terms[-2]"),
                edit(STEP, "l_tilde @ terms[-1] - 2 * terms[-2]"),
            ),
            Mistake(
                "terms_swapped",
                "swapping the last term and the one before it",
                r"Which of the two is multiplied by $\tilde L$? If you index by k, does your loop start at k = 2?",
                edit(STEP, "2 * (l_tilde @ terms[-2]) - terms[-1]"),
            ),
            Mistake(
                "stale_term",
                "using the wrong earlier term in the recurrence",
                "At k = 3, which two signals does your code use? Do both move on at each step?",
                edit("terms[-2]", "x"),
                edit("terms[-1]", "terms[1]"),
                edit("terms[-1]", "terms[1]", "terms[-2]", "x"),
                edit("terms[-1]", "x"),
                edit("terms[-2]", "terms[-1]"),
                edit("terms[-2]", "terms[-1 if len(terms) > 2 else 0]"),
                edit("terms[-1]", "terms[-2]"),
            ),
            also(
                "elementwise_product",
                edit(*AS_MATRICES, "l_tilde @ terms", "l_tilde * terms", STACK, f"{STACK} @ x"),
                edit(
                    START,
                    "[torch.ones_like(l_tilde), l_tilde]",
                    "l_tilde @ terms",
                    "l_tilde * terms",
                    STACK,
                    f"{STACK} @ x",
                ),
            ),
            Mistake(
                "signal_as_argument",
                "putting the signal in place of the polynomial's argument",
                "In 2z T(z), what takes the place of z?",
                edit("l_tilde @ terms", "x * terms"),
                edit("l_tilde @ terms", "x * terms", START, "[torch.ones_like(x), x]"),
                edit("l_tilde @ terms", "terms"),
                edit("l_tilde @ terms", "terms[1] * terms"),
            ),
            Mistake(
                "signal_unused",
                r"leaving a term as the matrix $T_k(\tilde L)$, without applying it to x",
                "What shape should each term have?",
                edit(*AS_MATRICES),
                edit(START, f"[{IDENTITY}, l_tilde @ x]"),
                edit(START, "[x, l_tilde]"),
            ),
            Mistake(
                "rescaled_again",
                "rescaling `l_tilde` a second time",
                "What has been done to the matrix before your function gets it?",
                *(edit(*with_l_tilde_as(matrix, "terms = ")) for matrix in RESCALED_AGAIN),
            ),
            also("sign_flipped", edit(*with_l_tilde_as("-l_tilde", "terms = "))),
            also(
                "off_by_one",
                edit(
                    "range(2, order + 1)",
                    "range(2, order)",
                    STACK,
                    f"F.pad({STACK}, (0, 0, 0, 0, 0, int(order > 1)))",
                ),
            ),
            also("off_by_one", edit("range(2, order + 1)", "range(order + 1)", "[: order + 1]", "")),
            Mistake(
                "order_zero",
                "making $T_1$ even when the order is 0",
                "How many terms has order 0?",
                edit("[: order + 1]", ""),
                basis_that_always_writes_t1,
            ),
            Mistake(
                "order_zero_unstacked",
                "returning `x` itself for order 0",
                "How many axes should the result have, whatever the order?",
                edit(STACK, f"{STACK} if order else x"),
            ),
            also("last_item_only", edit(STACK, f"{STACK}.sum(0)")),
            also("order_swapped", edit(STACK, f"{STACK}.flip(0)")),
            Mistake(
                "list_returned",
                "returning the list of terms",
                "Which function makes one tensor of them?",
                edit(STACK, "terms[: order + 1]"),
            ),
            Mistake(
                "one_subtracted",
                "subtracting the number 1 in the recurrence",
                "In 2z² - 1, the 1 is $T_0$. What stands in its place here?",
                edit("terms[-2]", "1"),
                edit(*AS_MATRICES, "terms[-2]", "1", STACK, f"{STACK} @ x"),
            ),
            Mistake(
                "rescaling_undone",
                "turning `l_tilde` back into a Laplacian",
                "Which matrix does the recurrence use?",
                edit(*with_l_tilde_as(f"l_tilde + {IDENTITY}", "terms = ")),
            ),
        ],
    ),
    "richer_filters": Key(
        hints=[r"Multiply out $T_2(2λ/λ_{\max} - 1)$. What kind of function of λ is it?"],
        explanations={
            "a": "Multiply out the Chebyshev terms. No power of λ above 3 appears, so four plain coefficients give the same response.",
            "b": "Both forms give exactly the polynomials of order 3. Chebyshev's terms are better scaled and less alike, "
            "which helps learning, but they add no new filter.",
        },
    ),
    "cheb_layer": Key(
        hints=[
            "You need the terms of `chebyshev_basis`. Each then goes through a weight matrix of its own.",
            "`self.weight[k]` is [in_channels, out_channels], so it goes to the right of term k. There are `self.order + 1` of each.",
            "Get the terms. Add up each term times its weight matrix. Add the bias once, if the layer has one.",
        ],
        right=[LayerWithStackedBasis, LayerByClenshaw],
        mistakes=[
            Mistake(
                "t0_all_ones",
                "reading $T_0 = 1$ as a tensor of ones",
                r"What is $T_0(\tilde L)$ X?",
                edit("[x]", "[torch.ones_like(x)]"),
            ),
            Mistake(
                "t1_doubled",
                r"taking $T_1$ to be $2\tilde L$",
                "From which k on does the recurrence apply?",
                edit("l_tilde @ x", "2 * l_tilde @ x"),
            ),
            Mistake(
                "plain_powers",
                r"taking the plain powers of $\tilde L$",
                r"What does the recurrence do besides multiplying by $\tilde L$?",
                edit(STEP, "l_tilde @ terms[-1]"),
            ),
            Mistake(
                "stale_term",
                "using the wrong earlier term in the recurrence",
                "At k = 3, which two terms does your code use?",
                edit("terms[-2]", "x"),
                edit("terms[-2]", "terms[-1 if k > 2 else 0]"),
                edit(STEP, "2 * (l_tilde @ terms[-2]) - terms[-1]"),
            ),
            also(
                "elementwise_product",
                edit("l_tilde @ x", "l_tilde * x", "l_tilde @ terms", "l_tilde * terms"),
            ),
            also(
                "off_by_one",
                edit("self.order + 1", "self.order", "True", "False"),
                edit("self.order + 1", "max(self.order, 2)", "True", "False"),
            ),
            Mistake(
                "t0_missing",
                "leaving out the term for k = 0",
                "Where do a node's own features come in?",
                edit("zip(terms,", "zip([0 * x, *terms[1:]],"),
            ),
            also(
                "one_weight",
                edit("term @ weight", "term @ self.weight[0]"),
                edit("term @ weight", "term @ self.weight.sum(0)"),
            ),
            also("averaged", edit("term @ weight", "term @ weight / len(terms)")),
            also(
                "not_reduced",
                edit("sum(", "torch.stack([", "True))", "True)])"),
                edit("sum(", "[", "True))", "True)][-1]"),
            ),
            Mistake(
                "rescaled_again",
                "rescaling `l_tilde` a second time",
                "What has been done to the matrix before the layer gets it?",
                *(edit(*with_l_tilde_as(matrix, "terms = ")) for matrix in RESCALED_AGAIN),
            ),
            Mistake(
                "bias_in_every_term",
                "adding the bias once for each term",
                "Is b inside the sum?",
                edit("out + self.bias", "out + len(terms) * self.bias"),
            ),
            Mistake(
                "order_zero",
                "using $T_1$ even when the order is 0",
                "How many weight matrices has a layer of order 0?",
                LayerThatAlwaysUsesT1,
            ),
            also(
                "graph_cached", edit(*with_l_tilde_as("vars(self).setdefault('kept', l_tilde)", "terms = "))
            ),
            Mistake(
                "matrices_formed",
                r"forming the matrices $T_k(\tilde L)$",
                "Can the recurrence start from X in place of the identity matrix?",
                LayerWithMatrices,
            ),
        ],
    ),
}

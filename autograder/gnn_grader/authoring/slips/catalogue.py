"""Slips that can be made in any exercise, with their wording. `patterns.py` says how the rules are read.

Where two kinds give the same results, the earlier one is named. No wording quotes the reference's code: only
the names of arguments and of a skeleton's parameters, which students can see.
"""

import torch
from torch import Tensor


class Kind:
    """`description` and `question` are as in a key's `Mistake`.

    With `singly`, it may be made in one place only. A `vague` one fits so widely that it often gives another
    slip's results, so any other explanation comes first.
    """

    def __init__(
        self,
        name: str,
        description: str,
        question: str,
        *rules: str,
        singly: bool = True,
        vague: bool = False,
    ) -> None:
        self.name, self.description, self.question = name, description, question
        self.rules, self.singly, self.vague = rules, singly, vague


def last_written(values: Tensor, index: Tensor, size: int) -> Tensor:
    return values.new_zeros(size, *values.shape[1:]).index_put((index,), values)


def naive_softmax(scores: Tensor, axis: int) -> Tensor:
    return scores.exp() / scores.exp().sum(axis, keepdim=True)


# What the replacements may use, beside torch.
HELPERS = {"last_written": last_written, "naive_softmax": naive_softmax, "torch": torch}

_F = "torch.nn.functional"
_ACTIVATIONS = ("{}.relu()", "{}.sigmoid()", "{}.tanh()", _F + ".elu({})", _F + ".leaky_relu({})")
_SENDERS = "Which row of `{EDGE_INDEX}` holds the senders?"

_GRAPHS = (
    Kind(
        "edges_reversed",
        "turning the edges of the result round",
        "Which row should hold the senders, or each pair's first node?",
        "return TWO_ROWS -> return TWO_ROWS.flip(0)",
    ),
    Kind(
        "edges_as_rows",
        "giving each edge or pair a row, and not a column",
        "Which axis should have length 2?",
        "return TWO_ROWS -> return TWO_ROWS.T",
        "return TWO_ROWS -> return TWO_ROWS.T.flip(1)",
    ),
    Kind(
        "reshaped",
        "reshaping a list of pairs, which mixes up the ends of different pairs",
        "Which operation turns rows into columns?",
        "return TWO_ROWS -> return TWO_ROWS.T.reshape(2, -1)",
    ),
    Kind(
        "messages_backwards",
        "taking the edges the wrong way round, with the sender as the receiver",
        _SENDERS,
        "EDGE_INDEX -> EDGE_INDEX.flip(0)",
    ),
    Kind(
        "messages_backwards",
        "taking the edges the wrong way round, as `{OPERATOR}.T` does",
        "In `{OPERATOR}[i, j]`, which of the two nodes sends?",
        "OPERATOR -> OPERATOR.T",
        singly=False,
    ),
    Kind(
        "ends_swapped",
        "exchanging the two rows of `{PAIRS}`",
        "Which node of a pair plays which part?",
        "PAIRS -> PAIRS.flip(0)",
        singly=False,
    ),
    Kind(
        "softmax_by_sender",
        "normalizing among the edges out of each sender",
        "Whose weights should add up to 1?",
        "A.edge_softmax(B, RECEIVERS, C) -> A.edge_softmax(B, EDGE_INDEX[0], C)",
    ),
    Kind(
        "softmax_over_all_edges",
        "taking one softmax over all the edges",
        "Which edges should compete with each other?",
        "A.edge_softmax(B, C, D) -> B.softmax(0)",
    ),
    Kind(
        "sent_edges_counted",
        "counting the edges that a node sends",
        "Which edges make up a node's degree here?",
        "RECEIVERS.bincount -> EDGE_INDEX[0].bincount",
        "torch.bincount(RECEIVERS, minlength=A) -> torch.bincount(EDGE_INDEX[0], minlength=A)",
    ),
    Kind(
        "one_end_only",
        "using one end of each edge where the other is needed",
        "At each step, is it the sender that matters, or the receiver?",
        "SENDERS -> EDGE_INDEX[1]",
        "RECEIVERS -> EDGE_INDEX[0]",
        "A.propagate(B, EDGE_INDEX) -> A.propagate(B, EDGE_INDEX[[1, 1]])",
        "A.propagate(B, EDGE_INDEX, C) -> A.propagate(B, EDGE_INDEX[[1, 1]], C)",
    ),
    Kind(
        "same_end_twice",
        "reading the same row of `{PAIRS}` twice",
        "Which two nodes make up a pair?",
        "PAIRS[0] -> PAIRS[1]",
        "PAIRS[1] -> PAIRS[0]",
    ),
    Kind(
        "both_directions",
        "using each edge in both directions",
        "If the graph is undirected, does `{EDGE_INDEX}` not list both already?",
        "EDGE_INDEX -> torch.cat([EDGE_INDEX, EDGE_INDEX.flip(0)], 1)",
        singly=False,
    ),
    Kind(
        "made_undirected",
        "making the graph undirected",
        "Should an edge carry a message in both directions?",
        "ADJACENCY -> ADJACENCY + ADJACENCY.T",
        "ADJACENCY -> ADJACENCY.maximum(ADJACENCY.T)",
        "ADJACENCY -> (ADJACENCY + ADJACENCY.T) / 2",
        singly=False,
    ),
    Kind(
        "weights_ignored",
        "counting every edge as 1, whatever its weight",
        "What may an entry of `{ADJACENCY}` be, beside 0 and 1?",
        "ADJACENCY -> (ADJACENCY != 0).float()",
    ),
    Kind(
        "no_self_loops",
        "leaving the self-loops out",
        "How does a node hear its own features?",
        "ADJACENCY + torch.eye(A) -> ADJACENCY",
    ),
    Kind(
        "identity_as_one",
        "writing the number 1 for the identity matrix",
        "To how many entries of a matrix does torch add a plain number?",
        "torch.eye(A) -> 1",
        "A + OPERATOR @ A -> (1 + OPERATOR) @ A",
    ),
    Kind(
        "self_loops_twice",
        "adding the self-loops twice",
        "How many loops should each node have?",
        "ADJACENCY + torch.eye(A) -> ADJACENCY + 2 * torch.eye(A)",
    ),
    Kind(
        "identity_missing",
        "leaving out the identity matrix",
        "Which term of the formula has no counterpart in your code?",
        "torch.eye(A) -> 0",
        vague=True,
    ),
    Kind(
        "self_loops_added",
        "adding self-loops to `{OPERATOR}`",
        "Does the task ask for them, or does `{OPERATOR}` have all that it needs?",
        "OPERATOR -> OPERATOR + torch.eye(len(OPERATOR))",
        singly=False,
        vague=True,
    ),
    Kind(
        "self_loops_added",
        "adding self-loops to `{EDGE_INDEX}`",
        "Does the task ask for them, or does `{EDGE_INDEX}` have all that it needs?",
        "EDGE_INDEX -> torch.cat([EDGE_INDEX, torch.arange(NODES).expand(2, -1)], 1)",
        singly=False,
        vague=True,
    ),
    Kind(
        "graph_unused",
        "leaving `{OPERATOR}` out of a product",
        "Where do the neighbours come in?",
        "OPERATOR @ A -> A",
    ),
    Kind(
        "graph_unused",
        "leaving the graph out",
        "Where do the neighbours come in?",
        "A.propagate(B, C) -> B",
        "A.propagate(B, C, reduce=D) -> B",
    ),
    Kind(
        "repeated_receivers_lost",
        "adding with `out[index] += ...`, which keeps one value for each index",
        "Which operations add up the rows that share an index?",
        "A.index_add(0, B, C) -> A.index_put((B,), C)",
        "A.scatter(B, C, D, 'sum') -> last_written(B, C, D)",
        "A.scatter(B, C, D) -> last_written(B, C, D)",
        "A.propagate(B, C) -> last_written(B[C[0]], C[1], len(B))",
    ),
    Kind(
        "size_from_edges",
        "taking the number of nodes from the edges",
        "Does `{EDGE_INDEX}` mention a node that has no edges?",
        "NODES -> int(EDGE_INDEX.max()) + 1",
        "torch.zeros_like(TABLE) -> torch.zeros(int(EDGE_INDEX.max()) + 1, TABLE.shape[1])",
        "torch.zeros_like(TABLE) -> torch.zeros(int(EDGE_INDEX[1].max()) + 1, TABLE.shape[1])",
    ),
)

_ACTIVATING = (
    Kind(
        "no_activation",
        "leaving out an activation",
        "Which steps of the formula are not linear?",
        "A.relu() -> A",
        "A.tanh() -> A",
        "A.elu(B) -> B",
    ),
    Kind(
        "other_activation",
        "using another activation than ReLU",
        "Which one does the formula name?",
        *(f"A.relu() -> {form.format('A')}" for form in _ACTIVATIONS[1:]),
        f"A.relu() -> {_F}.leaky_relu(A, 0.2)",
        f"A.relu() -> {_F}.gelu(A)",
        singly=False,
    ),
    Kind(
        "bias_after_activation",
        "adding the bias after the activation",
        "What stands inside the activation's brackets?",
        "(A + BIAS).relu() -> A.relu() + BIAS",
    ),
    Kind(
        "activation_too_early",
        "applying the activation too early",
        "What stands inside the activation's brackets?",
        "(A @ B).relu() -> A.relu() @ B",
        "(A @ B @ C).relu() -> A @ (B @ C).relu()",
        "(A @ B @ C).relu() -> A @ B.relu() @ C",
        "(A @ B + C).relu() -> A.relu() @ B + C",
        "(A + B).relu() -> A.relu() + B",
        "(A + B).relu() -> A + B.relu()",
        "(A + B).relu() -> A.relu() + B.relu()",
    ),
    Kind(
        "leaky_relu_missing",
        "leaving the LeakyReLU out",
        "What should happen to a negative value?",
        "A.leaky_relu(B, C) -> B",
    ),
    Kind(
        "wrong_slope",
        "using another slope for the LeakyReLU, such as torch's default of 0.01",
        "What is the second argument of `F.leaky_relu`?",
        *(f"A.leaky_relu(B, C) -> A.leaky_relu(B, {slope})" for slope in (0.01, 0.1, "-C")),
    ),
    Kind(
        "plain_relu",
        "using ReLU in place of LeakyReLU",
        "Should all negative values count alike?",
        "A.leaky_relu(B, C) -> B.relu()",
    ),
    Kind(
        "softmax_missing",
        "leaving out a softmax, or its division",
        "What should the weights or the probabilities add up to?",
        "A.softmax(B) -> A",
        "A.softmax(B) -> A.exp()",
        "A.edge_softmax(B, C, D) -> B",
        "A.edge_softmax(B, C, D) -> B.exp()",
        "A.log_softmax(B) -> A",
    ),
    Kind(
        "softmax_wrong_axis",
        "taking the softmax along another axis",
        "Which numbers should add up to 1?",
        *(f"A.{name}(B) -> A.{name}({axis})" for name in ("softmax", "log_softmax") for axis in (0, 1, -2)),
        "A.edge_softmax(B, C, D) -> B.softmax(1)",
    ),
    Kind(
        "softmax_over_everything",
        "taking one softmax over the whole tensor",
        "Which numbers should add up to 1?",
        "A.softmax(B) -> A.flatten().softmax(0).view_as(A)",
    ),
    Kind(
        "softmax_twice",
        "applying a softmax before the cross-entropy",
        "What does `F.cross_entropy` do to its input first?",
        "A.cross_entropy(B, C) -> A.cross_entropy(B.softmax(1), C)",
    ),
    Kind(
        "no_softmax",
        "giving logits to `F.nll_loss`",
        "What does `F.nll_loss` expect its input to be?",
        "A.cross_entropy(B, C) -> A.nll_loss(B, C)",
    ),
    Kind(
        "no_logarithm",
        "leaving out a logarithm",
        "Does the formula use the probability, or its logarithm?",
        "A.logsigmoid(B) -> B.sigmoid()",
        "A.log_softmax(B) -> A.softmax(B)",
        "A.log() -> A",
        "A.cross_entropy(B, C) -> A.nll_loss(B.softmax(1), C)",
    ),
    Kind(
        "overflow",
        "forming the exponentials or the probabilities by themselves, which fails for large scores",
        "In float32, $e^{{100}}$ is infinite and $e^{{-200}}$ is 0. Which torch function does both steps safely?",
        "A.softmax(B) -> naive_softmax(A, B)",
        "A.log_softmax(B) -> A.softmax(B).log()",
        "A.log_softmax(B) -> naive_softmax(A, B).log()",
        "A.logsigmoid(B) -> B.sigmoid().log()",
        "A.cross_entropy(B, C) -> A.nll_loss(B.softmax(1).log(), C)",
        "A.cross_entropy(B, C) -> A.nll_loss(naive_softmax(B, 1).log(), C)",
        "A.edge_softmax(B, C, D) -> B.exp() / A.scatter(B.exp(), C, D)[C]",
        singly=False,
    ),
    Kind(
        "activation_on_result",
        "applying an activation to the result",
        "What is the last step of the formula?",
        *(f"return REAL -> return {form.format('REAL')}" for form in _ACTIVATIONS),
        f"return REAL -> return {_F}.leaky_relu(REAL, 0.2)",
        singly=False,
    ),
    Kind(
        "softmax_on_result",
        "applying a softmax or a log-softmax to the result",
        "What is the last step of the formula?",
        "return REAL -> return REAL.softmax(-1)",
        "return REAL -> return REAL.log_softmax(-1)",
        singly=False,
    ),
    Kind(
        "result_normalized",
        "scaling each row of the result to length 1",
        "What is the last step of the formula?",
        f"return TABLE -> return {_F}.normalize(TABLE)",
        singly=False,
        vague=True,
    ),
)

_PARAMETERS = (
    Kind(
        "bias_unused",
        "leaving out a bias",
        "Which parameters have you not used?",
        "A + BIAS -> A",
        "A.Linear(B, C) -> A.Linear(B, C, bias=False)",
    ),
    Kind(
        "bias_of_none",
        "adding the bias even when it is None",
        "What is the bias of a layer made with `bias=False`?",
        "A if BIAS is None else B -> B",
        "A if BIAS is not None else B -> A",
    ),
    Kind(
        "bias_twice",
        "adding the bias twice",
        "How often does it stand in the formula?",
        "A + BIAS -> A + 2 * BIAS",
    ),
    Kind(
        "weight_transposed",
        "transposing a weight matrix, as `F.linear` does",
        "`F.linear` expects [out, in]. What is the shape of the weights here?",
        "WEIGHT -> WEIGHT.mT",
    ),
    Kind(
        "weight_unused",
        "leaving out a weight matrix",
        "Which parameters have you not used?",
        "A @ WEIGHT -> A",
    ),
    Kind(
        "{AMOUNT}_unused",
        "leaving `{AMOUNT}` out, or one of its uses",
        "Where does `{AMOUNT}` stand in the formula?",
        *(f"AMOUNT {sign} A -> A" for sign in "*+@"),
        *(f"A {sign} AMOUNT -> A" for sign in "*+-@/"),
        "AMOUNT[:, None] * A -> A",
        vague=True,
    ),
    Kind(
        "{FUNCTION}_unused",
        "leaving `{FUNCTION}` out, or one of its calls",
        "Where does `{FUNCTION}` come in?",
        "FUNCTION(REAL) -> REAL",
    ),
)

_MASKS = (
    Kind(
        "mask_inverted",
        "reading `{MASK}` the wrong way round",
        "What does True in `{MASK}` mean?",
        "MASK -> ~MASK",
    ),
    Kind(
        "mask_ignored",
        "leaving `{MASK}` out",
        "Which entries should count?",
        "A[MASK] -> A",
        "A.masked_fill(~MASK, B) -> A",
        singly=False,
    ),
    Kind(
        "mask_multiplied",
        "setting the masked entries to 0, where they should not count at all",
        "Does a 0 leave a softmax, a maximum or a mean unchanged?",
        "A.masked_fill(B, -C) -> A.masked_fill(B, 0)",
        "A[MASK] -> (A.movedim(0, -1) * MASK).movedim(-1, 0)",
    ),
    Kind(
        "mask_inverted",
        "turning a mask the wrong way round",
        "Does True mean in, or out?",
        "~A -> A",
        "A.masked_fill(B, C) -> A.masked_fill(~B, C)",
        "torch.where(A, B, C) -> torch.where(A, C, B)",
    ),
    Kind(
        "and_or_confused",
        "mixing up `&` and `|`",
        "Must both conditions hold, or is one enough?",
        "A & B -> A | B",
        "A | B -> A & B",
    ),
    Kind(
        "condition_missing",
        "testing only one of two conditions",
        "Which cases does the task list?",
        "A & B -> A",
        "A & B -> B",
        "A | B -> A",
        "A | B -> B",
        "A and B -> A",
        "A and B -> B",
        vague=True,
    ),
)

_REDUCTIONS = (
    Kind(
        "summed",
        "adding up, where a mean is wanted",
        "Should the result grow with the number of terms?",
        "A.mean -> A.sum",
        "'mean' -> 'sum'",
        "A.cross_entropy(B, C) -> A.cross_entropy(B, C, reduction='sum')",
        "A.mse_loss(B, C) -> A.mse_loss(B, C, reduction='sum')",
    ),
    Kind(
        "averaged",
        "taking a mean, where a sum is wanted",
        "Does the formula divide by the number of terms?",
        "A.sum -> A.mean",
        "'sum' -> 'mean'",
        "A.propagate(B, C) -> A.propagate(B, C, reduce='mean')",
        "A.propagate(B, C, D) -> A.propagate(B, C, D, reduce='mean')",
        "A.index_add(0, B, C) -> A.index_add(0, B, C) / B.bincount(minlength=len(A)).clamp(min=1)[:, None]",
    ),
    Kind(
        "maximum",
        "taking a maximum, where a sum or a mean is wanted",
        "How does the formula combine the terms?",
        "'sum' -> 'max'",
        "'mean' -> 'max'",
        "A.propagate(B, C) -> A.propagate(B, C, reduce='max')",
    ),
    Kind(
        "smallest_for_largest",
        "mixing up the largest and the smallest",
        "Is a high value the good one here, or a low one?",
        "A.argmax -> A.argmin",
        "A.argmin -> A.argmax",
        "A.amax -> A.amin",
        "A.max -> A.min",
        "A.topk(B) -> A.topk(B, largest=False)",
        "A.argsort(B) -> A.argsort(B, descending=True)",
    ),
    Kind(
        "values_for_places",
        "taking the values, where their positions are wanted",
        "Which of the two does the task ask for?",
        "A.indices -> A.values",
        "A.argmax -> A.amax",
        "A.argmin -> A.amin",
    ),
    Kind(
        "wrong_axis",
        "reducing along another axis",
        "Which axis should disappear?",
        *(
            f"A.{name}({axis}) -> A.{name}({other})"
            for name in ("sum", "mean", "amax", "argmax", "argmin")
            for axis, other in ((0, 1), (1, 0), (2, 1), (-1, -2))
        ),
        "A.sum(B, keepdim=True) -> A.sum(1 - B, keepdim=True)",
        "A.norm(dim=B, keepdim=True) -> A.norm(dim=1 - B, keepdim=True)",
    ),
    Kind(
        "all_reduced",
        "reducing the whole tensor to one number, where one axis should go",
        "Which axis should disappear, and which should stay?",
        "A.sum(B) -> A.sum()",
        "A.mean(B) -> A.mean()",
        "A.sum(B, keepdim=True) -> A.sum()",
        "A.norm(dim=B, keepdim=True) -> A.norm()",
    ),
    Kind(
        "not_reduced",
        "leaving out a sum or a mean",
        "How many numbers should be left after each step?",
        "A.sum(B) -> A",
        "A.mean() -> A",
        "A.sum() -> A",
        "A.cross_entropy(B, C) -> A.cross_entropy(B, C, reduction='none')",
        vague=True,
    ),
    Kind(
        "columns_scaled",
        "letting a vector meet the columns, where it should meet the rows",
        "Broadcasting lines shapes up from the right. What do `keepdim=True` and `v[:, None]` change?",
        "A.sum(B, keepdim=True) -> A.sum(B)",
        "A.norm(dim=B, keepdim=True) -> A.norm(dim=B)",
        "REAL[:, None] -> REAL",
    ),
    Kind(
        "order_swapped",
        "joining the parts in the other order",
        "Which part comes first in the task?",
        "torch.cat([A, B], C) -> torch.cat([B, A], C)",
        "torch.cat([A, B]) -> torch.cat([B, A])",
        "torch.stack([A, B], C) -> torch.stack([B, A], C)",
    ),
    Kind(
        "joined_on_wrong_axis",
        "joining the parts along another axis",
        "Which axis should count the parts, or grow?",
        "torch.stack(A) -> torch.stack(A, 1)",
        "torch.stack(A) -> torch.stack(A, -1)",
        "torch.stack(A) -> torch.cat(A)",
        "torch.stack(A) -> torch.cat(A, 1)",
        "torch.cat(A, 1) -> torch.cat(A)",
        "torch.stack(A, 1) -> torch.stack(A)",
    ),
    Kind(
        "results_swapped",
        "returning the results in another order",
        "Which order does the docstring give?",
        "return A, B -> return B, A",
        "return A, B, C -> return A, C, B",
        "return A, B, C -> return C, B, A",
        "return A, B, C -> return B, C, A",
    ),
    Kind(
        "divided_by_n",
        "dividing by $n$ in a variance, and not by $n - 1$",
        "Which does NumPy use unless it is told, and which does torch?",
        "A.std() -> A.std(correction=0)",
        "A.var() -> A.var(correction=0)",
    ),
    Kind(
        "variance_for_deviation",
        "mixing up the variance and the standard deviation",
        "Which of the two has the units of the data?",
        "A.std -> A.var",
        "A.var -> A.std",
    ),
)

_ARITHMETIC = (
    Kind(
        "elementwise_product",
        "multiplying entry by entry, where a matrix product is wanted",
        "Which operator is the matrix product?",
        "A @ B -> A * B",
    ),
    Kind(
        "elementwise_power",
        "raising each entry to the power",
        "`**` and `*` work entry by entry. Which operator is the matrix product?",
        "A.matrix_power(B, C) -> B ** C",
    ),
    Kind(
        "transpose_missing",
        "leaving out a transpose",
        "Which axes should meet in the product?",
        "REAL.T -> REAL",
    ),
    Kind(
        "result_transposed",
        "transposing the result",
        "What does a row of the result stand for?",
        "return TABLE -> return TABLE.mT",
        "return SQUARE -> return SQUARE.T",
        singly=False,
    ),
    Kind(
        "root_missing",
        "leaving out a square root",
        "Which power does the formula have there?",
        "A.sqrt() -> A",
        "math.sqrt(A) -> A",
        "A.rsqrt() -> A.reciprocal()",
        "A ** 0.5 -> A",
        "A ** -0.5 -> A ** -1",
        "A.pow(-0.5) -> A.pow(-1)",
        "A.norm(dim=B, keepdim=True) -> A.square().sum(B, keepdim=True)",
    ),
    Kind(
        "exponent_sign",
        "multiplying by a square root, where the formula divides by it",
        "Should a larger number there make the result larger, or smaller?",
        "A.rsqrt() -> A.sqrt()",
        "A / math.sqrt(B) -> A * math.sqrt(B)",
        "A / B.sqrt() -> A * B.sqrt()",
        "A ** -0.5 -> A ** 0.5",
        "A.pow(-0.5) -> A.pow(0.5)",
    ),
    Kind(
        "exponent_without_brackets",
        "writing `** -1/2` or `** 1/2`, which takes a whole power and then halves it",
        "Which binds more tightly in Python, `**` or `/`?",
        "A.rsqrt() -> A ** -1 / 2",
        "A / math.sqrt(B) -> A / B / 2",
        "math.sqrt(A) -> A / 2",
    ),
    Kind(
        "not_squared",
        "leaving out a square",
        "What is squared, and when?",
        *(f"{square} -> {other}" for square in ("A.square()", "A ** 2") for other in ("A.abs()", "A")),
        "A.square().sum(B) -> A.norm(dim=B)",
        "A.square().mean() -> A.square().mean().sqrt()",
    ),
    Kind(
        "absolute_value_missing",
        "leaving out an absolute value",
        "Should a negative difference count too?",
        "A.abs() -> A",
    ),
    Kind(
        "guard_missing",
        "dividing by zero, or taking its root or logarithm",
        "What should the result be where that number is 0?",
        "A / B.clamp(min=C) -> A / B",
        "A.clamp(min=B)[:, None] -> A[:, None]",
        "torch.where(A > 0, B, C) -> B",
    ),
    Kind(
        "one_added",
        "adding 1 to a count, to keep it from being 0",
        "What does that do to the counts that were not 0?",
        "A.clamp(min=1) -> A + 1",
    ),
    Kind("factor_two_lost", "leaving out a factor of 2", "Where does the formula have a 2?", "2 * A -> A"),
    Kind(
        "not_halved",
        "leaving out a division by 2",
        "How often is each thing counted?",
        "A / 2 -> A",
        "A // 2 -> A",
        "0.5 * A -> A",
    ),
    Kind(
        "not_divided", "leaving out a division", "By what does the formula divide?", "A / B -> A", vague=True
    ),
    Kind(
        "sign_flipped",
        "giving the whole result the other sign",
        "Should the result be positive or negative in the worked example?",
        "return REAL -> return -REAL",
        "return NUMBER -> return -NUMBER",
        singly=False,
    ),
    Kind(
        "halved",
        "halving the result",
        "Is anything counted twice in your sum?",
        "return REAL -> return REAL / 2",
        "return NUMBER -> return NUMBER / 2",
        singly=False,
        vague=True,
    ),
    Kind(
        "doubled",
        "counting everything twice",
        "How often is each thing in your sum?",
        "return REAL -> return REAL * 2",
        "return NUMBER -> return NUMBER * 2",
        singly=False,
        vague=True,
    ),
    Kind(
        "percent",
        "giving a percentage",
        "What range is asked for?",
        "return NUMBER -> return NUMBER * 100",
        singly=False,
    ),
    Kind(
        "wrong_sign",
        "giving one term the wrong sign",
        "Which terms does the formula add, and which does it subtract?",
        "-REAL -> REAL",
        "A - REAL -> A + REAL",
        "A - REAL -> REAL - A",
        "A + REAL -> A - REAL",
        vague=True,
    ),
    Kind(
        "term_missing",
        "leaving out one term of a sum",
        "Can you point to each term of the formula in your code?",
        "A + REAL -> A",
        "REAL + A -> A",
        "A - REAL -> A",
        vague=True,
    ),
    Kind(
        "sum_for_product",
        "mixing up a sum and a product",
        "Which terms does the formula add, and which does it multiply?",
        "REAL1 + REAL2 -> REAL1 * REAL2",
        "REAL1 * REAL2 -> REAL1 + REAL2",
        vague=True,
    ),
    Kind(
        "wrong_side",
        "multiplying two matrices in the other order",
        "Which axes should meet in the product?",
        "A @ B -> B @ A",
        vague=True,
    ),
)

_COUNTING = (
    Kind(
        "input_reused",
        "starting each round from the first value, and not from the latest",
        "What should the second round read?",
        "A[-1] -> A[0]",
    ),
    Kind(
        "first_item_missing",
        "leaving the first item out of the result",
        "How many items should there be, and which is at index 0?",
        "return torch.stack(A) -> return torch.stack(A)[1:]",
    ),
    Kind(
        "last_item_missing",
        "leaving the last item out of the result",
        "How many items should there be, and which is the last?",
        "return torch.stack(A) -> return torch.stack(A)[:-1]",
    ),
    Kind(
        "last_item_only",
        "returning only the last item",
        "How many items should there be?",
        "return torch.stack(A) -> return A[-1]",
    ),
    Kind(
        "off_by_one",
        "being off by one in how `{COUNT}` is used",
        "What should happen for the smallest `{COUNT}`? `range` and a slice leave out their end.",
        "COUNT -> COUNT - 1",
        "COUNT -> COUNT + 1",
    ),
    Kind(
        "boundary_wrong",
        "mixing up `<` and `<=`, or `>` and `>=`",
        "What should happen where the two sides are equal?",
        "A < B -> A <= B",
        "A <= B -> A < B",
        "A > B -> A >= B",
        "A >= B -> A > B",
    ),
    Kind(
        "comparison_reversed",
        "turning a comparison round",
        "Which side should be the larger?",
        "A < B -> A > B",
        "A > B -> A < B",
        "A <= B -> A >= B",
        "A >= B -> A <= B",
    ),
    Kind(
        "numbered_from_one",
        "counting from 1",
        "What is the number of the first one?",
        "torch.arange(A) -> torch.arange(A) + 1",
        "A.cumsum(B) - 1 -> A.cumsum(B)",
    ),
    Kind(
        "cut_gradient",
        "taking a tensor out of the computation graph, with `.detach()`, `.item()` or NumPy",
        "How would the loss reach the parameters?",
        "REAL -> REAL.detach()",
    ),
)

CATALOGUE = (*_GRAPHS, *_ACTIVATING, *_PARAMETERS, *_MASKS, *_REDUCTIONS, *_ARITHMETIC, *_COUNTING)

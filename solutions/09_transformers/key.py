"""Hints, other right answers and named mistakes for 09_transformers."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

import gnn_kit as gk
from gnn_grader.authoring import Key, Mistake, also, edit
from gnn_kit.layers.attention import AttentionSkeleton


def pairs_in_a_loop(num_nodes: int) -> Tensor:
    return torch.tensor([(j, i) for j in range(num_nodes) for i in range(num_nodes)]).T


def attention_row_by_row(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return torch.stack([F.softmax(k @ query * len(query) ** -0.5, dim=0) @ v for query in q])


def window_in_a_loop(num_nodes: int, back: int, ahead: int) -> Tensor:
    mask = torch.zeros(num_nodes, num_nodes)
    for i in range(num_nodes):
        mask[i, max(i - back, 0) : i + ahead + 1] = 1
    return mask


def window_with_a_negative_start(num_nodes: int, back: int, ahead: int) -> Tensor:
    mask = torch.zeros(num_nodes, num_nodes)
    for i in range(num_nodes):
        mask[i, i - back : i + ahead + 1] = 1
    return mask


def window_wrapped(num_nodes: int, back: int, ahead: int) -> Tensor:
    mask = torch.zeros(num_nodes, num_nodes)
    for i in range(num_nodes):
        mask[i, torch.arange(i - back, i + ahead + 1) % num_nodes] = 1
    return mask


def softmax_row_by_row(scores: Tensor, mask: Tensor) -> Tensor:
    out = torch.zeros_like(scores)
    for i, senders in enumerate(mask):
        out[:, i, senders] = scores[:, i, senders].softmax(dim=1)
    return out


def softmax_on_an_edge_list(scores: Tensor, mask: Tensor) -> Tensor:
    dst, src = mask.nonzero().T
    out = torch.zeros_like(scores)
    out[:, dst, src] = gk.edge_softmax(scores[:, dst, src].T, dst, len(mask)).T
    return out


class AttentionHeadByHead(AttentionSkeleton):
    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        penalty = 0 if mask is None else -1e9 * (~mask)
        matrices = (w.chunk(self.heads, dim=1) for w in (self.w_query, self.w_key, self.w_value))
        results = [
            ((x @ query) @ (x @ key).T / self.head_channels**0.5 + penalty).softmax(1) @ (x @ value)
            for query, key, value in zip(*matrices, strict=True)
        ]
        return torch.cat(results, dim=1) @ self.w_out


class AttentionOnAnEdgeList(AttentionSkeleton):
    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        edges = (torch.ones(len(x), len(x)) if mask is None else mask).T.nonzero().T
        q, k, v = ((x @ w).unflatten(1, (self.heads, -1)) for w in (self.w_query, self.w_key, self.w_value))
        scores = torch.einsum("ehp,ehp->eh", q[edges[1]], k[edges[0]]) / math.sqrt(q.shape[2])
        return gk.propagate(v, edges, gk.edge_softmax(scores, edges[1], len(x))).flatten(1) @ self.w_out


def codes_entry_by_entry(num_nodes: int, channels: int) -> Tensor:
    waves = [math.sin, math.cos] * (channels // 2)
    return torch.tensor(
        [
            [wave(t / 10000 ** (2 * (c // 2) / channels)) for c, wave in enumerate(waves)]
            for t in range(num_nodes)
        ]
    )


PAIRS = "torch.stack([nodes.repeat(num_nodes), nodes.repeat_interleave(num_nodes)])"
ONES = "torch.ones(num_nodes, num_nodes)"
PRODUCTS = "(q[dst] * k[src]).sum(dim=1)"
ROOT = "math.sqrt(k.shape[1])"
WEIGHTS = "table.softmax(dim=1)"
BAND = "(offset >= -back) & (offset <= ahead)"
FILLED = "scores.masked_fill(~mask, -torch.inf)"
CLEARED = ".masked_fill(~mask, 0)"
SOFTMAX = f"allowed.softmax(dim=-1){CLEARED}"
SPLIT = ".view(len(x), self.heads, self.head_channels).transpose(0, 1)"
JOINED = "heads.transpose(0, 1).flatten(1)"
HEAD_ROOT = "math.sqrt(self.head_channels)"
INTERLEAVED = "torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)"
EVENS = "torch.arange(0, channels, 2)"


def scale_mistakes(root: str, width: str, *other_widths: str) -> list[Mistake]:
    return [
        Mistake(
            "wrong_width",
            "taking another size for p",
            "How many terms does one dot product add up?",
            *(edit(root, f"math.sqrt({other})") for other in other_widths),
        ),
        also("argument_fixed", edit(root, "2")),
    ]


KEYS = {
    "complete_graph": Key(
        hints=[
            "Write the nine pairs for three nodes as columns. What pattern does each row have?",
            "`repeat` and `repeat_interleave` make the two patterns. `nonzero` or two loops would do as well.",
            "One row counts through the nodes again and again. The other stays on each node for a whole round. Stack them.",
        ],
        right=[
            pairs_in_a_loop,
            edit(PAIRS, f"{ONES}.nonzero().T"),
            edit(PAIRS, "torch.cartesian_prod(nodes, nodes).T"),
        ],
        mistakes=[
            also("no_self_loops", edit(PAIRS, f"({ONES} - torch.eye(num_nodes)).nonzero().T")),
            also(
                "one_direction",
                *(
                    edit(PAIRS, f"{ONES}.{half}.nonzero().T")
                    for half in ("triu()", "tril()", "triu(1)", "tril(-1)")
                ),
            ),
            Mistake(
                "only_loops",
                "giving both rows the same pattern",
                "When one row moves on, what should the other do?",
                edit("repeat_interleave", "repeat"),
                edit(PAIRS, "torch.stack([nodes, nodes])"),
            ),
            Mistake(
                "loops_doubled",
                "listing each self-loop twice",
                "What is the reverse of a loop?",
                edit(PAIRS, f"torch.cat([{PAIRS}, torch.stack([nodes, nodes])], 1)"),
            ),
            Mistake(
                "matrix_returned",
                "returning the adjacency matrix",
                "What do the two rows of an `edge_index` hold?",
                edit(PAIRS, ONES),
            ),
        ],
    ),
    "dot_scores": Key(
        hints=[
            "Each edge pairs its receiver's query with its sender's key.",
            "Indexing gives two tensors [edges, p]. You want the dot product of each row of one with the same row of the other.",
            "Gather the queries and the keys, multiply entry by entry, sum each row, and divide by the root of the width.",
        ],
        right=[
            edit(PRODUCTS, "(q @ k.T)[dst, src]"),
            edit(PRODUCTS, "torch.stack([q[i].dot(k[j]) for j, i in edge_index.T])"),
        ],
        mistakes=[
            *scale_mistakes(ROOT, "k.shape[1]", "len(k)", "len(src)"),
            also(
                "softmax_on_result",
                edit(f"{PRODUCTS} / {ROOT}", f"gk.edge_softmax({PRODUCTS} / {ROOT}, dst, len(q))"),
            ),
        ],
    ),
    "attention": Key(
        hints=[
            "Make a table of scores with a row for each receiver. Turn each row into weights, and mix the values with them.",
            "The table is [receivers, senders]. p is the width of `k`, and not of `v`.",
            "One matrix product, a division, a softmax along the senders, and another matrix product.",
        ],
        right=[
            attention_row_by_row,
            edit(
                f"{WEIGHTS} @ v",
                'torch.einsum("ij,jc->ic", (table - table.logsumexp(1, keepdim=True)).exp(), v)',
            ),
        ],
        mistakes=[
            *scale_mistakes(ROOT, "k.shape[1]", "v.shape[1]", "len(k)"),
            Mistake(
                "ends_swapped",
                "exchanging the queries and the keys, or transposing the weights",
                "What does a row of the table belong to?",
                edit("q @ k.T", "k @ q.T"),
                edit(WEIGHTS, f"{WEIGHTS}.T"),
            ),
            Mistake(
                "scaled_after_softmax",
                "dividing by √p after the softmax",
                "Which numbers is the division meant to keep small?",
                edit(f" / {ROOT}", "", WEIGHTS, f"{WEIGHTS} / {ROOT}"),
            ),
            Mistake(
                "softmax_last",
                "taking the softmax after mixing the values",
                "What does the softmax act on in the formula?",
                edit(f"{WEIGHTS} @ v", "(table @ v).softmax(1)"),
            ),
            Mistake(
                "values_unused",
                "returning the weights, or mixing the keys",
                "What does a sender pass on?",
                edit(" @ v", ""),
                edit("@ v", "@ k"),
            ),
            also(
                "global_maximum",
                edit(
                    WEIGHTS,
                    "((table - table.max()).exp() / (table - table.max()).exp().sum(1, keepdim=True))",
                ),
            ),
        ],
    ),
    "window_mask": Key(
        hints=[
            "Whether j sends to i depends only on j - i. Between which two numbers must that lie?",
            "A row of places minus a column of places broadcasts to a table. `tril` and `triu` with an offset also cut a band.",
            "Make the table of sender minus receiver, compare it with each bound, ends included, and join the two tests with `&`.",
        ],
        right=[window_in_a_loop, edit(BAND, f"{ONES}.tril(ahead).triu(-back).bool()")],
        mistakes=[
            also("mask_transposed", edit(BAND, f"({BAND}).T")),
            also("mask_inverted", edit(BAND, f"~({BAND})")),
            also("off_by_one", edit(">=", ">", "<=", "<")),
            also("no_self_loops", edit(BAND, f"{BAND} & (offset != 0)")),
            Mistake(
                "one_bound_only",
                "using only one of the two bounds",
                "Are `back` and `ahead` always equal?",
                edit(BAND, "offset.abs() <= back"),
                edit(BAND, "offset <= ahead"),
                edit(BAND, "offset >= -back"),
                edit(" & ", " | "),
            ),
            also("wrong_sign", edit("-back", "back")),
            Mistake(
                "wraps_round",
                "letting an index run below 0",
                "What does a negative index mean in Python?",
                window_with_a_negative_start,
                window_wrapped,
            ),
        ],
    ),
    "masked_softmax": Key(
        hints=[
            "Which score gives a weight of exactly 0? And what does a softmax make of a row in which every score is that?",
            "`masked_fill` and `torch.where` broadcast the mask over the heads. `~` inverts booleans. The senders are the last axis.",
            "Overwrite the scores of the missing edges, take the softmax, and then overwrite the weights of the missing edges too.",
        ],
        right=[
            softmax_row_by_row,
            softmax_on_an_edge_list,
            edit(FILLED, "scores - 1e9 * ~mask", CLEARED, " * mask"),
            edit(FILLED, "torch.where(mask, scores, -1e4)"),
            edit(CLEARED, ".nan_to_num()"),
        ],
        mistakes=[
            also("mask_multiplied", edit(FILLED, "scores * mask", CLEARED, "")),
            also("mask_after_softmax", edit(FILLED, "scores"), edit(FILLED, "scores * mask")),
            also("mask_added", edit(FILLED, "scores + mask", CLEARED, "")),
            also(
                "mask_inverted",
                edit("(~mask, -", "(mask, -", CLEARED, ""),
                edit("(~mask, -torch.inf", "(mask, -1e9", CLEARED, ""),
            ),
            also("empty_receiver", edit(CLEARED, ""), edit(FILLED, "scores + mask.float().log()")),
            also("empty_receiver", edit("-torch.inf", "-1e9", CLEARED, "")),
            also("zero_taken_for_no_edge", edit("(~mask, -", "(scores * mask == 0, -")),
            also(
                "overflow",
                *(
                    edit(SOFTMAX, f"{exps} / ({exps}.sum(-1, keepdim=True) + 1e-12)")
                    for exps in ("allowed.exp()", "(scores.exp() * mask)")
                ),
            ),
            Mistake(
                "masked_scores_compete",
                "normalizing again after masking, or masking with too mild a number",
                "What is left of the real edges' weights if a missing edge has a far higher score?",
                edit(SOFTMAX, "F.normalize(scores.softmax(-1) * mask, p=1, dim=-1)"),
                edit("-torch.inf", "-100"),
            ),
        ],
    ),
    "self_attention": Key(
        hints=[
            "Each head runs your `attention`, with the mask, on its own columns of the three projections.",
            "Split the columns first, to [nodes, heads, p], and only then move the heads to the front. The scores are [heads, nodes, nodes].",
            "Project and split three times. Score and scale. Mask, if there is a mask. Softmax, and mix the values. Put the nodes first again, join the heads, and apply the last matrix.",
        ],
        right=[
            AttentionHeadByHead,
            AttentionOnAnEdgeList,
            edit("scores.softmax(dim=-1) @ v", "F.scaled_dot_product_attention(q, k, v, mask)"),
        ],
        mistakes=[
            *scale_mistakes(HEAD_ROOT, "self.head_channels", "self.channels", "self.heads", "len(x)"),
            also(
                "heads_scrambled",
                edit(SPLIT, ".view(self.heads, len(x), -1)"),
                edit(JOINED, "heads.reshape(len(x), -1)"),
                edit(SPLIT, ".view(self.heads, len(x), -1)", JOINED, "heads.reshape(len(x), -1)"),
                edit(SPLIT, ".view(len(x), -1, self.heads).permute(2, 0, 1)"),
                edit(JOINED, "heads.permute(1, 2, 0).flatten(1)"),
            ),
            Mistake(
                "heads_not_split",
                "treating all the channels as one head",
                "How many tables of weights should there be?",
                edit(SPLIT, "[None]"),
                edit(SPLIT, "[None]", HEAD_ROOT, "math.sqrt(self.channels)"),
            ),
            Mistake(
                "attends_across_heads",
                "leaving the nodes as the first axis, so that the heads attend to each other",
                "Which two axes does `@` multiply?",
                edit(SPLIT, ".view(len(x), self.heads, -1)", JOINED, "heads.flatten(1)"),
            ),
            Mistake(
                "wrong_projection",
                "using one of the matrices in another's place",
                "Which of the four matrices have you not used, or used in the wrong role?",
                edit("self.w_key", "self.w_query"),
                edit("self.w_value", "self.w_key"),
                edit("self.w_value", "torch.eye(self.channels)"),
                edit("q, k, v =", "q, v, k ="),
            ),
            also("mask_inverted", edit("~mask, -torch.inf", "mask, -1e9")),
            also("mask_transposed", edit("~mask", "~mask.T")),
            also(
                "mask_after_softmax",
                edit(
                    FILLED,
                    "scores",
                    "scores.softmax(dim=-1)",
                    "(scores.softmax(dim=-1) * (1 if mask is None else mask))",
                ),
            ),
            Mistake(
                "mask_assumed",
                "using the mask without asking whether there is one",
                "What is `mask` for the complete graph?",
                edit("mask is not None", "True"),
            ),
            also("own_term_added", edit("self.w_out", "self.w_out + x")),
            also("weight_transposed", edit("x @ weight", "x @ weight.T", "self.w_out", "self.w_out.T")),
        ],
    ),
    "position_codes": Key(
        hints=[
            "There are half as many frequencies as channels. Each gives two columns that stand side by side.",
            "A column of places times a row of frequencies is a table of angles, [num_nodes, channels / 2].",
            "Compute the frequencies, and then the angles. Write their sines into the even columns, and their cosines into the odd ones.",
        ],
        right=[
            codes_entry_by_entry,
            edit(f"10000 ** (-{EVENS} / channels)", f"torch.exp({EVENS} * -math.log(1e4) / channels)"),
        ],
        mistakes=[
            Mistake(
                "not_interleaved",
                "putting all the sines before all the cosines",
                "Which function is in column 1?",
                edit(INTERLEAVED, "torch.cat([angles.sin(), angles.cos()], 1)"),
            ),
            Mistake(
                "sine_and_cosine_swapped",
                "exchanging the sines and the cosines, or using one for both",
                "What should the row for t = 0 be?",
                edit("angles.sin(), angles.cos()", "angles.cos(), angles.sin()"),
                edit(".cos()", ".sin()"),
            ),
            Mistake(
                "exponent_doubled",
                "doubling an index that is already 2m",
                "What are m and 2m for column 2?",
                edit(EVENS, f"2 * {EVENS}"),
            ),
            Mistake(
                "exponent_halved",
                "using m where the formula has 2m",
                "What are m and 2m for column 2?",
                edit(EVENS, "torch.arange(channels // 2)"),
            ),
            Mistake(
                "pair_not_shared",
                "giving each column a frequency of its own",
                "Which frequency does column 1 have?",
                edit("angles.cos()", "(angles * 10000 ** (-1 / channels)).cos()"),
                edit(EVENS, f"2 * {EVENS}", "angles.cos()", "(angles * 10000 ** (-2 / channels)).cos()"),
            ),
            also("wrong_sign", edit("(-torch", "(torch")),
            also("numbered_from_one", edit(EVENS, f"({EVENS} + 2)")),
            Mistake(
                "wrong_constant",
                "using another base than 10,000, or another divisor than the width",
                "What are the frequencies for 4 channels?",
                edit("10000", "1000"),
                edit("/ channels", "/ num_nodes"),
            ),
            Mistake(
                "integer_division",
                "dividing with `//` in the exponent",
                "What is 2m/c for column 2 of 4?",
                edit(f"-{EVENS} / channels", f"-({EVENS} // channels).float()"),
            ),
        ],
    ),
    "window_reach": Key(
        hints=["One layer is one hop on the mask's graph. How far can a hop go, and in which direction?"],
        explanations={
            "a": "That is the reach of one layer. The words that it reads have been through three layers of their own.",
            "b": "That holds for the causal mask. Here each layer reaches only three places further.",
            "c": "The distance is right, but no edge runs from a later word to an earlier one.",
            "d": "Four hops of up to three places each, all from the past. It is the receptive field of a GNN on the mask's graph.",
        },
    ),
    "word_order": Key(
        hints=['Which words does "today" hear in each sentence? And which does "dog" hear?'],
        explanations={
            "a": "That holds without a mask. With one, what do the earlier words hear in the first layer?",
            "b": "In the first layer, the last word hears the same four vectors both times, and a sum ignores their order.",
            "c": "The last word first meets the same set of vectors. But the earlier words hear different sets, and the second layer reads their results.",
            "d": "In the first layer, the last word hears the same four vectors both times. It is the earlier words whose results change.",
        },
    ),
    "longer_text": Key(
        hints=["In each graph, how many edges go into one word, before and after?"],
        explanations={
            "a": "In the complete graph there are four times the receivers, and each has four times the senders too.",
            "b": "The complete graph has n² edges, and the window about 21n.",
            "c": "A dense mask has n² entries either way, but the question counts edges. In a window, each word keeps its 21.",
            "d": "Those are the factors for the edges into one word. There are also four times as many words.",
        },
    ),
}

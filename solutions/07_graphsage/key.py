"""Hints, other right answers and named mistakes for 07_graphsage."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from gnn_grader.authoring import Key, Mistake, also, edit
from gnn_kit import SAGESkeleton


def mean_as_matrix(h: Tensor, edge_index: Tensor) -> Tensor:
    adj = torch.zeros(len(h), len(h))
    adj[edge_index[1], edge_index[0]] = 1
    return adj @ h / (adj.sum(1, keepdim=True) + 1e-6)


def mean_node_by_node(h: Tensor, edge_index: Tensor) -> Tensor:
    heard = [h[edge_index[0, edge_index[1] == i]] for i in range(len(h))]
    return torch.stack([rows.mean(0) if len(rows) else torch.zeros(h.shape[1]) for rows in heard])


def pool_node_by_node(mlp: nn.Module, h: Tensor, edge_index: Tensor, reduce: str) -> Tensor:
    out = torch.zeros(len(h), mlp(h).shape[1])
    for i in edge_index[1].unique():
        messages = mlp(h[edge_index[0, edge_index[1] == i]])
        out[i] = messages.max(0).values if reduce == "max" else messages.mean(0)
    return out


def pool_with_a_mask(mlp: nn.Module, h: Tensor, edge_index: Tensor, reduce: str) -> Tensor:
    adj = torch.zeros(len(h), len(h))
    adj[edge_index[1], edge_index[0]] = 1
    if reduce == "mean":
        return adj @ mlp(h) / adj.sum(1, keepdim=True).clamp(min=1)
    return torch.where(adj[:, :, None] > 0, mlp(h), -1e9).amax(1) * adj.amax(1, keepdim=True)


def lstm_step_by_step(lstm: nn.LSTM, h: Tensor, neighbors: list[int]) -> Tensor:
    state = torch.zeros(1, 1, lstm.hidden_size), torch.zeros(1, 1, lstm.hidden_size)
    for j in neighbors:
        _, state = lstm(h[j].view(1, 1, -1), state)
    return state[0].flatten()


class LayerThatConcatenates(SAGESkeleton):
    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        src, dst = edge_index
        total = torch.zeros_like(x).index_add_(0, dst, x[src])
        both = torch.cat([x, total / dst.bincount(minlength=len(x)).clamp(min=1)[:, None]], 1)
        return nn.functional.linear(both, torch.cat([self.self_weight, self.neighbor_weight]).T, self.bias)


def sample_with_torch(neighbors: list[list[int]], nodes: list[int], fanout: int) -> Tensor:
    pairs = [(neighbors[i][k], i) for i in nodes for k in torch.randperm(len(neighbors[i]))[:fanout]]
    return torch.tensor(pairs).reshape(-1, 2).T


def sample_with_numpy(neighbors: list[list[int]], nodes: list[int], fanout: int) -> Tensor:
    rng = np.random.default_rng()
    pairs = [(j, i) for i in sorted(nodes) for j in rng.permutation(neighbors[i])[:fanout]]
    return torch.tensor([[j for j, _ in pairs], [i for _, i in pairs]])


def subgraph_node_by_node(
    sample: Callable[[list[int], int], Tensor], targets: list[int], fanouts: list[int]
) -> Tensor:
    depth, queue, pairs = dict.fromkeys(targets, 0), list(targets), []
    for i in queue:
        if depth[i] < len(fanouts):
            for j in sample([i], fanouts[depth[i]])[0].tolist():
                pairs.append((j, i))
                if j not in depth:
                    depth[j] = depth[i] + 1
                    queue.append(j)
    return torch.tensor(pairs).reshape(-1, 2).T


def relabel_with_a_dict(edge_index: Tensor, nodes: Tensor) -> Tensor:
    position = {node: k for k, node in enumerate(nodes.tolist())}
    return torch.tensor([[position[node] for node in row] for row in edge_index.tolist()])


def relabel_in_turn(edge_index: Tensor, nodes: Tensor) -> Tensor:
    out = edge_index.clone()
    for position, node in enumerate(nodes):
        out[out == node] = position
    return out


DIVISOR = "count.clamp(min=1)[:, None]"
JOINED = "torch.cat([h, m], dim=1)"
POOLED = "start.scatter_reduce(0, index, messages, how, include_self=False)"
HEARD = 'gk.propagate(x @ self.neighbor_weight, edge_index, reduce="mean")'
BIASED = "out if self.bias is None else out + self.bias"
DRAW = "random.sample(neighbors[i], min(fanout, len(neighbors[i])))"
FRONTIER = "list(set(edges[0].tolist()) - seen)"
LOOKUP = "position[edge_index]"
VISIBLE = "~(hidden[src] | hidden[dst])"

KEYS = {
    "mean_aggregate": Key(
        hints=[
            "A mean is a total divided by a count. Both are taken for each receiver.",
            "`index_add` adds rows at repeated indices, and `torch.bincount` counts them. The counts must be a column to divide rows.",
            "Add the senders' rows into zeros. Count each node's incoming edges, raise any count of 0 to 1, and divide.",
        ],
        right=[mean_as_matrix, mean_node_by_node],
        mistakes=[
            also("self_loops_added", edit("torch.zeros_like(h)", "h")),
            also("own_vector_when_alone", edit("return total", "return (total + h * (count == 0)[:, None])")),
            Mistake(
                "senders_degree",
                "dividing each message by its sender's degree",
                "Whose neighbourhood is averaged?",
                edit(f"total / {DIVISOR}", f"torch.zeros_like(h).index_add(0, dst, (h / {DIVISOR})[src])"),
            ),
            also("summed", edit(f" / {DIVISOR}", "")),
            also("wrong_count", edit(DIVISOR, "len(h)"), edit(DIVISOR, "len(dst)")),
            also("columns_scaled", edit("[:, None]", "")),
            also(
                "size_from_edges",
                edit(
                    ", minlength=len(h)", "", "torch.zeros_like(h)", "torch.zeros(dst.max() + 1, h.shape[1])"
                ),
            ),
        ],
    ),
    "sage_update": Key(
        hints=[
            "Join each node's two vectors end to end, and apply one linear map and the nonlinearity.",
            "`torch.cat` needs the axis along which to join. The result should have a row for each node.",
            "Concatenate `h` and then `m` along the features, multiply by `weight` on the right, and apply a ReLU.",
        ],
        right=[
            edit(f"{JOINED} @ weight", "h @ weight[: h.shape[1]] + m @ weight[h.shape[1] :]"),
            edit(f"torch.relu({JOINED} @ weight)", "F.linear(torch.hstack((h, m)), weight.T).clamp(min=0)"),
        ],
        mistakes=[
            Mistake(
                "one_part_missing",
                "using only one of the two vectors",
                "What does the ‖ join?",
                edit("[h, m]", "[h, 0 * m]"),
                edit("[h, m]", "[0 * h, m]"),
            ),
            Mistake(
                "equal_widths_assumed",
                "cutting W in the middle",
                "Must `h` and `m` be equally wide?",
                edit(f"{JOINED} @ weight", "h @ weight.chunk(2)[0] + m @ weight.chunk(2)[1]"),
            ),
        ],
    ),
    "pool_aggregate": Key(
        hints=[
            "The MLP comes first, and makes the messages. The maximum or the mean is then taken for each receiver and each feature.",
            '`scatter_reduce` calls the maximum "amax", and wants an index of the same shape as the messages. Look at `include_self`.',
            "Transform, gather by sender, and reduce by receiver into zeros of the MLP's width, without letting those zeros take part.",
        ],
        right=[pool_node_by_node, pool_with_a_mask],
        mistakes=[
            also("max_from_zero", edit("False", 'reduce == "max"'), edit("False", 'reduce == "mean"')),
            Mistake(
                "infinite_without_neighbors",
                "leaving minus infinity, or another filler, where a node receives nothing",
                "What should such a node get?",
                *(
                    edit(
                        "torch.zeros(len(h), messages.shape[1])",
                        f'torch.full((len(h), messages.shape[1]), {filler} if reduce == "max" else 0.0)',
                    )
                    for filler in ("-torch.inf", "-1e9")
                ),
            ),
            also(
                "guard_missing",
                edit(
                    POOLED,
                    f'{POOLED} / (1 if reduce == "max" else dst.bincount(minlength=len(h)).sign()[:, None])',
                ),
            ),
            Mistake(
                "mlp_after_pooling",
                "pooling first and applying the MLP afterwards",
                "Could the MLP still detect one unusual neighbour?",
                edit("mlp(h)[src]", "h[src]", POOLED, f"mlp({POOLED})"),
            ),
            also("activation_again", edit("mlp(h)", "mlp(h).relu()")),
            also("reduce_ignored", edit('"mean"', '"amax"'), edit('"amax"', '"mean"')),
            also("own_vector_when_alone", edit("torch.zeros(len(h), messages.shape[1])", "mlp(h)")),
            Mistake(
                "one_maximum_for_all_features",
                "taking one maximum over all of a node's messages and features",
                "Along which axis should the maximum run?",
                edit(
                    POOLED,
                    f'{POOLED}.amax(1, keepdim=True).expand_as(start) if reduce == "max" else {POOLED}',
                ),
            ),
        ],
    ),
    "lstm_aggregate": Key(
        hints=[
            "The neighbours' rows, in the given order, are one sequence. You want the summary after all of it.",
            "Indexing `h` with the list gives [length, features]. `outputs` is [length, hidden_size], and `hidden` is [1, hidden_size].",
            "Return zeros if the list is empty. Otherwise run the LSTM once, and take its last hidden state as a plain vector.",
        ],
        right=[
            lstm_step_by_step,
            edit(
                "outputs, _ = lstm(h[neighbors])",
                "_, (outputs, _) = lstm(h[neighbors][None])",
                "outputs[-1]",
                "outputs.squeeze()",
            ),
        ],
        mistakes=[
            Mistake(
                "cell_state",
                "returning the cell state",
                "Which of the pair is the hidden state?",
                edit("outputs, _ =", "_, (_, outputs) ="),
            ),
            Mistake(
                "first_output",
                "taking the output of the first step",
                "How many neighbours has the LSTM read by then?",
                edit("[-1]", "[0]"),
            ),
            Mistake(
                "outputs_pooled",
                "combining the outputs of all the steps",
                "Which one step has seen every neighbour?",
                edit("[-1]", ".mean(0)"),
                edit("[-1]", ".sum(0)"),
            ),
            also(
                "order_changed",
                edit("[neighbors]", "[sorted(neighbors)]"),
                edit("[neighbors]", "[neighbors[::-1]]"),
            ),
            Mistake(
                "separate_sequences",
                "feeding each neighbour as a sequence of its own",
                "With `batch_first=True`, which axis is the batch? Is the state carried from one neighbour to the next?",
                edit("h[neighbors]", "h[neighbors[-1:]]"),
            ),
            Mistake(
                "all_nodes",
                "reading every node of the graph",
                "Which rows of `h` does this node hear?",
                edit("h[neighbors]", "h"),
            ),
            Mistake(
                "no_neighbors",
                "running the LSTM on an empty list, or returning zeros of the wrong length",
                "What should a node without neighbours get?",
                edit("not neighbors", "False"),
                edit("lstm.hidden_size", "h.shape[1]"),
            ),
        ],
    ),
    "l2_normalize": Key(
        hints=[
            "Each row is divided by its own length.",
            "The lengths should have the shape [nodes, 1]. A length of 0 needs a guard that leaves all other lengths as they are.",
            "Take the norm along the features, keep that axis, raise the norms to at least a tiny number, and divide.",
        ],
        right=[
            edit("h / length.clamp(min=1e-12)", "F.normalize(h)"),
            edit("h / length.clamp(min=1e-12)", "h / (h.square().sum(1)[:, None] + 1e-8).sqrt()"),
            edit("length.clamp(min=1e-12)", "(length + 1e-6)"),
            edit("length.clamp(min=1e-12)", "torch.where(length > 0, length, 1)"),
        ],
        mistakes=[
            Mistake(
                "floor_too_high",
                "using a guard that also changes lengths which are not 0",
                "Should a row of length 0.1 stay short?",
                edit("1e-12", "1"),
                edit("length.clamp(min=1e-12)", "(length + 1)"),
            ),
            Mistake(
                "l1_norm",
                "dividing by the sum of the entries, or of their sizes",
                "What length has (3, 4)?",
                edit("dim=1", "p=1, dim=1"),
                edit("length.clamp(min=1e-12)", "h.sum(1, keepdim=True)"),
            ),
            Mistake(
                "nan_gradient",
                "guarding against 0 only after the division or the square root",
                "The backward pass goes through that step too. What is its slope at 0?",
                edit("h / length.clamp(min=1e-12)", "(h / length).nan_to_num()"),
            ),
        ],
    ),
    "sage_layer": Key(
        hints=[
            "There are two terms, one for the node and one for the mean of its neighbours, and each has its own matrix.",
            "Both matrices go to the right of the features. `gk.propagate` adds up unless you tell it otherwise.",
            "Project `x` with the neighbours' matrix and average that over the edges. Add the node's own projection, and then the bias, if there is one.",
        ],
        right=[
            LayerThatConcatenates,
            edit(HEARD, 'gk.propagate(x, edge_index, reduce="mean") @ self.neighbor_weight'),
            edit(HEARD, 'gk.scatter(x[edge_index[0]] @ self.neighbor_weight, edge_index[1], len(x), "mean")'),
        ],
        mistakes=[
            also(
                "guard_missing",
                edit(', reduce="mean")', ") / edge_index[1].bincount(minlength=len(x))[:, None]"),
            ),
            also("own_term_missing", edit("x @ self.self_weight + ", "")),
            also(
                "bias_before_aggregation",
                edit(
                    "x @ self.neighbor_weight",
                    "F.linear(x, self.neighbor_weight.T, self.bias)",
                    BIASED,
                    "out",
                ),
            ),
            also("activation_on_result", edit(BIASED, f"F.normalize(({BIASED}).relu())")),
            also("graph_cached", edit("edge_index,", "vars(self).setdefault('kept', edge_index),")),
        ],
    ),
    "sample_neighbors": Key(
        hints=[
            "Treat each node by itself: choose some of its neighbours, and make an edge from each of them to it.",
            "`random.sample(items, k)` draws k different items, and fails if there are fewer. `torch.randperm` can do the same job.",
            "Keep a list of senders and a list of receivers. For each node, extend both by the same number of entries. Make them the two rows.",
        ],
        right=[sample_with_torch, sample_with_numpy],
        mistakes=[
            Mistake(
                "with_replacement",
                "drawing with replacement",
                "Which function never picks the same item twice?",
                edit(DRAW, "random.choices(neighbors[i], k=min(fanout, len(neighbors[i])))"),
                edit(
                    DRAW,
                    "random.choices(neighbors[i], k=fanout) if len(neighbors[i]) > fanout else neighbors[i]",
                ),
            ),
            Mistake(
                "padded_with_repeats",
                "repeating neighbours to fill the fan-out",
                "How many edges should a node with one neighbour get?",
                edit(DRAW, f"{DRAW} if len(neighbors[i]) >= fanout else (neighbors[i] * fanout)[:fanout]"),
            ),
            also("not_random", edit(DRAW, "neighbors[i][:fanout]")),
            also(
                "not_uniform",
                edit(DRAW, "neighbors[i][random.randint(0, max(len(neighbors[i]) - fanout, 0)) :][:fanout]"),
            ),
            also("messages_backwards", edit("[src, dst]", "[dst, src]")),
            Mistake(
                "positions_returned",
                "returning positions in the list of neighbours",
                "What do you get by looking those positions up?",
                edit("sample(neighbors[i]", "sample(range(len(neighbors[i]))"),
            ),
            also("edges_as_rows", edit("torch.long)", "torch.long).T")),
            Mistake(
                "all_nodes_sampled",
                "sampling for every node of the graph",
                "Which argument says whose neighbours are wanted?",
                edit("in nodes", "in range(len(neighbors))"),
            ),
            Mistake(
                "fanout_ignored",
                "keeping all the neighbours",
                "What limits the cost?",
                edit(DRAW, "neighbors[i]"),
            ),
            Mistake(
                "too_few_neighbors",
                "mishandling the nodes that have fewer than `fanout` neighbours",
                "What should a node with one neighbour get? Does it change what the next node gets?",
                edit("min(fanout, len(neighbors[i]))", "fanout"),
                edit(DRAW, f"{DRAW} if len(neighbors[i]) >= fanout else []"),
            ),
            Mistake(
                "coin_for_each_edge",
                "tossing a coin for each edge, or merging repeats after the draw",
                "Is the number of edges then always the same?",
                edit(DRAW, "list(set(random.choices(neighbors[i], k=fanout))) if neighbors[i] else []"),
                edit(DRAW, "[j for j in neighbors[i] if random.random() < fanout / len(neighbors[i])]"),
            ),
            Mistake(
                "receivers_by_position",
                "numbering the receivers by their position in `nodes`",
                "Should the edges use the graph's own numbers at both ends?",
                edit("[i] * len", "[nodes.index(i)] * len"),
            ),
            Mistake(
                "one_fanout_for_all",
                "drawing `fanout` edges in all",
                "Is the fan-out for the batch, or for each node?",
                edit(
                    "return torch.tensor([src, dst], dtype=torch.long)",
                    "return torch.tensor([src, dst], dtype=torch.long)[:, torch.randperm(len(src))[:fanout]]",
                ),
            ),
            also("reshaped", edit("torch.long)", "torch.long).T.reshape(2, -1)")),
            Mistake(
                "empty_without_rows",
                "making a tensor from an empty list of pairs",
                "What shape has `torch.tensor([])`? What shape has an `edge_index` without edges?",
                edit("[src, dst], dtype=torch.long)", "list(zip(src, dst)), dtype=torch.long).t()"),
            ),
        ],
    ),
    "sampled_on_average": Key(
        hints=["There are three possible samples. Work out each aggregation on each, and average."],
        explanations={
            "a": "The sample means are 1.5, 5 and 5.5, which average 4, the full mean. The sum and the maximum both come out too low.",
            "b": "A sum of two terms misses the third. It averages 8, against 12.",
            "c": "A sample's maximum can never be too high, and it is too low whenever the 9 is left out.",
            "d": "No single sample is exact for the mean, but its errors cancel: 1.5, 5 and 5.5 average 4.",
        },
    ),
    "sample_subgraph": Key(
        hints=[
            "Keep track of the nodes that you have seen. Each hop samples for the frontier, and its new senders are the next frontier.",
            "Row 0 of what `sample` returns holds the senders. `.tolist()` and a Python `set` remove repeats. Edge lists join along axis 1.",
            "Start with the targets, as frontier and as seen. For each fan-out: sample, keep the edges, find the senders not yet seen, and mark them.",
        ],
        right=[
            subgraph_node_by_node,
            edit(
                FRONTIER,
                "[j for j in edges[0].unique().tolist() if j not in seen]",
                "hops, dim",
                "hops[::-1], dim",
            ),
        ],
        mistakes=[
            Mistake(
                "sampled_again",
                "sampling again for nodes that have had their turn",
                "Which of a hop's senders are new? A set of tensors does not merge equal numbers, so use `.tolist()`.",
                edit(" - seen", ""),
                edit(FRONTIER, "list(set(edges[0].tolist()) | seen)"),
                edit(FRONTIER, "edges[0].tolist()"),
                edit(FRONTIER, "edges.unique().tolist()"),
            ),
            Mistake(
                "repeats_in_frontier",
                "putting a sender into the frontier once for each node that chose it",
                "How many edges does that sender then receive?",
                edit(FRONTIER, "[j for j in edges[0].tolist() if j not in seen]"),
            ),
            Mistake(
                "seen_not_updated",
                "remembering only the targets, or only the last frontier, as seen",
                "Could a node from an earlier hop come back later?",
                edit("seen.update(frontier)", "pass"),
                edit("seen.update(frontier)", "seen = set(frontier)"),
            ),
            Mistake(
                "targets_not_seen",
                "forgetting that the targets have been seen",
                "What if a neighbour picks a target?",
                edit("set(targets)", "set()"),
            ),
            Mistake(
                "frontier_from_receivers",
                "stopping after one hop, as when the next frontier is taken from the receivers",
                "Which row holds the nodes that the hop has found? Are they marked as seen too early?",
                edit("edges[0]", "edges[1]"),
            ),
            also("input_reused", edit("sample(frontier", "sample(targets")),
            also("order_changed", edit("in fanouts", "in fanouts[::-1]")),
            Mistake(
                "one_fanout_for_all",
                "using the first fan-out at every hop",
                "What has `fanouts` one entry for?",
                edit("frontier, fanout)", "frontier, fanouts[0])"),
            ),
            also("last_item_only", edit("torch.cat(hops, dim=1)", "edges")),
            Mistake(
                "edges_from_seen_dropped",
                "dropping the edges whose sender has been seen",
                "A seen node does not pick again. May it still send?",
                edit("append(edges)", "append(edges[:, [j not in seen for j in edges[0].tolist()]])"),
            ),
        ],
    ),
    "batch_bound": Key(
        hints=[
            "Count the targets, the first hop and the second hop separately, supposing that no node is found twice."
        ],
        explanations={
            "a": "That adds the fan-outs. Each of the 5 neighbours picks 3 of its own, so they multiply.",
            "b": "That is the second hop alone. The targets and the first hop have features too.",
            "c": "10 targets, 50 nodes at the first hop and 150 at the second. The billion plays no part.",
            "d": "That counts the 10 targets twice in the product. The second hop has 10 · 5 · 3 nodes.",
        },
    ),
    "relabel": Key(
        hints=[
            "`nodes` answers 'which node is at this position?'. You need the opposite question.",
            "A dict, or a tensor indexed by node number, can hold each node's position.",
            "Build the table from node to position, and look up every entry of both rows.",
        ],
        right=[relabel_with_a_dict, edit(LOOKUP, "(edge_index[:, :, None] == nodes).int().argmax(2)")],
        mistakes=[
            Mistake(
                "sorted_positions",
                "numbering the nodes in sorted order",
                "Which node's features are in row 0 of `x[nodes]`?",
                edit("position[nodes]", "position[nodes.sort().values]"),
                edit(LOOKUP, "edge_index.unique(return_inverse=True)[1]"),
            ),
            Mistake(
                "table_backwards",
                "looking the edges up in `nodes`, which goes from position to node",
                "Which way round do you need the table?",
                edit(LOOKUP, "nodes[edge_index]"),
            ),
            also("not_renumbered", edit(LOOKUP, "edge_index")),
            also(
                "one_end_only",
                edit(LOOKUP, "torch.stack([position[edge_index[0]], edge_index[1]])"),
                edit(LOOKUP, "torch.stack([edge_index[0], position[edge_index[1]]])"),
            ),
            Mistake(
                "table_too_short",
                "making the table as long as `nodes`",
                "Is it indexed by position, or by the big graph's numbers?",
                edit("int(nodes.max()) + 1", "len(nodes)"),
            ),
            Mistake(
                "replaced_in_turn",
                "replacing one number after another, so that a new number is replaced again",
                "Can your code tell a position from a node that is still to be renumbered?",
                relabel_in_turn,
            ),
        ],
    ),
    "hide_nodes": Key(
        hints=[
            "An edge stays only if both of its ends stay.",
            "Indexing `hidden` with a row of `edge_index` gives one Boolean for each edge. `~`, `&` and `|` combine such tensors.",
            "Make a mask of the edges with no hidden end, and use it to select columns.",
        ],
        right=[
            edit(VISIBLE, "~hidden[edge_index].any(0)"),
            edit(
                f"edge_index[:, {VISIBLE}]",
                "torch.tensor([e for e in edge_index.T.tolist()[::-1] if not hidden[e].any()]).view(-1, 2).T",
            ),
        ],
        mistakes=[
            also(
                "renumbered",
                edit(f"edge_index[:, {VISIBLE}]", f"((~hidden).cumsum(0) - 1)[edge_index[:, {VISIBLE}]]"),
            ),
            Mistake(
                "mask_returned",
                "returning the mask on the edges",
                "What should it be used to select?",
                edit(f"edge_index[:, {VISIBLE}]", VISIBLE),
            ),
            Mistake(
                "mask_as_numbers",
                "reading `hidden` as a list of nodes' numbers",
                "It has a Boolean for each node. How do you look up the ends of an edge in it?",
                edit(VISIBLE, "~torch.isin(edge_index, hidden.long()).any(0)"),
            ),
        ],
    ),
    "needs_retraining": Key(
        hints=["For each model, ask what its parameters are, and whether their number depends on the graph."],
        explanations={
            "a": "You have just done this: its weights act on features, and the new paper has features.",
            "b": "The LSTM reads any list of neighbours' vectors, including a new paper's.",
            "c": "GCN's paper trains on one fixed graph, but its weights act on features too. Compute Â again, and they apply.",
            "d": "Its parameters are a table with a row for each node. A new node has no row until one is trained.",
        },
    ),
}

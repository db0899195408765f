"""Hints, other right answers and named mistakes for 04_message_passing."""

from collections.abc import Callable
from typing import Any

import networkx as nx
import torch
from torch import Tensor, nn

from gnn_grader.authoring import Key, Mistake, edit
from gnn_kit.layers.message_passing import MessagePassingSkeleton


def sum_edge_by_edge(h: Tensor, edge_index: Tensor, edge_weight: Tensor) -> Tensor:
    out = torch.zeros(h.shape)
    for (j, i), weight in zip(edge_index.T.tolist(), edge_weight, strict=True):
        out[i] += weight * h[j]
    return out


def sum_as_sparse_product(h: Tensor, edge_index: Tensor, edge_weight: Tensor) -> Tensor:
    return torch.sparse_coo_tensor(edge_index.flip(0), edge_weight, (len(h), len(h))) @ h


def sum_with_indexed_add(h: Tensor, edge_index: Tensor, edge_weight: Tensor) -> Tensor:
    out = torch.zeros_like(h)
    out[edge_index[1]] += edge_weight[:, None] * h[edge_index[0]]
    return out


def kernel_edge_by_edge(kernel: Tensor, pixel: Tensor, edge_index: Tensor) -> Tensor:
    offsets = [(pixel[j] - pixel[i]).tolist() for j, i in edge_index.T]
    return torch.tensor([kernel[1 + down, 1 + right].item() for down, right in offsets])


def mean_in_a_loop(h: Tensor, node: int, neighbors: list[int], weight: Tensor) -> Tensor:
    total = h[node] @ weight
    for j in neighbors:
        total = total + h[j] @ weight
    return (total / (len(neighbors) + 1)).clamp(min=0)


class LayerThatProjectsLast(MessagePassingSkeleton):
    def message(self, x_i: Tensor, x_j: Tensor) -> Tensor:
        return x_j

    def aggregate(self, messages: Tensor, dst: Tensor, num_nodes: int) -> Tensor:
        total = torch.zeros(num_nodes, messages.shape[1]).index_add_(0, dst, messages)
        return total / (torch.bincount(dst, minlength=num_nodes)[:, None] + 1e-8)

    def update(self, x: Tensor, aggregated: Tensor) -> Tensor:
        return (torch.cat([x, aggregated], 1) @ torch.cat([self.self_weight, self.neighbor_weight])).relu()


def field_from_matrix_power(edge_index: Tensor, num_nodes: int, node: int, layers: int) -> Tensor:
    looped = torch.eye(num_nodes)
    looped[edge_index[1], edge_index[0]] = 1
    return (torch.linalg.matrix_power(looped, layers)[node] > 0).float()


def field_from_networkx(edge_index: Tensor, num_nodes: int, node: int, layers: int) -> Tensor:
    backwards = nx.DiGraph(edge_index.flip(0).T.tolist())
    backwards.add_node(node)
    near = nx.single_source_shortest_path_length(backwards, node, cutoff=layers)
    return torch.tensor([i in near for i in range(num_nodes)])


def field_of_walk_counts(edge_index: Tensor, num_nodes: int, node: int, layers: int) -> Tensor:
    looped = torch.eye(num_nodes)
    looped[edge_index[1], edge_index[0]] = 1
    return torch.linalg.matrix_power(looped, layers)[node]


def field_that_grows_within_a_round(edge_index: Tensor, num_nodes: int, node: int, layers: int) -> Tensor:
    field = torch.arange(num_nodes) == node
    for _ in range(layers):
        for j, i in edge_index.T.tolist():
            field[j] |= bool(field[i])
    return field


def best_of_all_checkpoints(
    model: nn.Module, step: Callable[[], object], accuracy: Callable[[str], float], epochs: int
) -> float:
    seen: list[tuple[float, float, dict[str, Any]]] = []
    for _ in range(epochs):
        step()
        seen.append(
            (accuracy("val"), accuracy("test"), {k: v.clone() for k, v in model.state_dict().items()})
        )
    _, test, weights = max(seen, key=lambda epoch: epoch[0])
    model.load_state_dict(weights)
    return test


CUT = "taking a tensor out of the computation graph, with `.detach()`, `.item()`, `torch.tensor` or NumPy"
SCATTERED = "torch.zeros_like(h).index_add(0, dst, messages)"
OFFSET = "pixel[src] - pixel[dst]"
EYE = "torch.eye(len(adj))"
ROW_SUMS = "a_tilde.sum(dim=1, keepdim=True)"
HEARD = "[node, *neighbors]"
MEAN = 'gk.scatter(messages, dst, num_nodes, "mean")'
TOTAL = "gk.scatter(messages, dst, num_nodes)"
COUNT = "dst.bincount(minlength=num_nodes)[:, None]"
UPDATE = "torch.relu(aggregated + x @ self.self_weight)"
GROW = "field[src[field[dst]]] = True"
SENDERS = "torch.isin(torch.arange(num_nodes), src[field[dst]])"
SQUARED = "errors[mask].square().mean()"
LOSS = "F.cross_entropy(logits[mask], y[mask])"
TRUE_CLASS = ".gather(1, y[:, None])[mask]"
COPY = "copy.deepcopy(model.state_dict())"


def layer_mistakes(matrix: str) -> list[Mistake]:
    """The slips that the sum and the mean layer share. `matrix` is the name of the one that multiplies `h`."""
    product = f"{matrix} @ h @ weight"
    return [
        Mistake(
            "one_added_everywhere",
            "adding 1 to every entry of A",
            "Which entries does I change?",
            edit(EYE, "1"),
        ),
        Mistake(
            "messages_backwards",
            "multiplying by the transpose of the matrix",
            "In `adj[receiver, sender]`, which index should be summed over?",
            edit("adj + ", "adj.T + "),
        ),
        Mistake(
            "made_undirected",
            "sending messages both ways along each edge",
            "May a receiver answer along a directed edge?",
            edit("adj + ", "torch.maximum(adj, adj.T) + "),
        ),
        Mistake(
            "weights_ignored",
            "giving every edge the weight 1",
            "What does A hold in a weighted graph?",
            edit("adj + ", "(adj > 0) + "),
            edit(f"adj + {EYE}", f"(adj + {EYE}).clamp(max=1)"),
        ),
        Mistake(
            "no_activation",
            "leaving out the ReLU",
            "What would two such layers in a row amount to?",
            edit("torch.relu", ""),
        ),
        Mistake(
            "other_activation",
            "using another activation than ReLU",
            "Which one does the exercise name?",
            edit("relu", "sigmoid"),
            edit("relu", "tanh"),
        ),
        Mistake(
            "activation_too_early",
            "applying the ReLU before the last product",
            "What is inside the brackets of σ?",
            edit(f"torch.relu({product})", f"{matrix} @ torch.relu(h @ weight)"),
            edit(f"torch.relu({product})", f"torch.relu({matrix} @ h) @ weight"),
        ),
        Mistake(
            "graph_unused",
            "leaving the graph out, which gives a layer of an MLP",
            "Where do the neighbours come in?",
            edit(f"{matrix} @ ", ""),
        ),
        Mistake(
            "weight_unused", "leaving W out", "What turns `in` features into `out`?", edit(" @ weight", "")
        ),
        Mistake(
            "weight_transposed",
            "multiplying by the transpose of W",
            "What is the shape of `weight`?",
            edit("@ weight", "@ weight.T"),
        ),
        Mistake(
            "elementwise_product",
            "multiplying by the matrix entry by entry",
            "Which operator adds up a row's messages?",
            edit(f"{matrix} @", f"{matrix} *"),
        ),
        Mistake(
            "changed_argument",
            "adding the self-loops to the caller's own matrix",
            "`+=` and `fill_diagonal_` work in place. What would a second call return?",
            edit(f"adj + {EYE}", "adj.fill_diagonal_(1)"),
        ),
    ]


KEYS = {
    "unfit_aggregation": Key(
        hints=["Take three messages, such as 1, 2 and 7. Shuffle them, and see which results change."],
        explanations={
            "a": "Neighbours have no first or last. Store the edges in another order, and this result changes.",
            "b": "The largest and the smallest message are the same in any order, so their difference is too.",
            "c": "The median sorts the messages by value, so the order in which they arrive plays no part.",
            "d": "A product is the same in any order. It would be hard to train, but it is a valid aggregation.",
        },
    ),
    "sum_messages": Key(
        hints=[
            "Make one message for each edge first. Then add each message to the row of its receiver.",
            "Indexing `h` with the senders gives [edges, features]. `index_add` adds rows at given indices, even repeated ones.",
            "Gather the senders' rows and scale each by its edge's weight, as a column. Add them into zeros shaped like `h`.",
        ],
        right=[
            sum_edge_by_edge,
            sum_as_sparse_product,
            edit(SCATTERED, "F.one_hot(dst, len(h)).T.float() @ messages"),
        ],
        mistakes=[
            Mistake(
                "messages_backwards",
                "sending each message from the receiver to the sender",
                "Which row of `edge_index` holds the senders?",
                edit("src, dst =", "dst, src ="),
            ),
            Mistake(
                "repeated_receivers_lost",
                "writing to `out[dst]`, which keeps one message for each receiver",
                "With an index that repeats, `+=` does not add up. Which torch function does?",
                sum_with_indexed_add,
            ),
            Mistake(
                "own_features_sent",
                "gathering and scattering at the same end of each edge",
                "Whose vector does a message carry, and who gets it?",
                edit("h[src]", "h[dst]"),
                edit("0, dst", "0, src"),
            ),
            Mistake(
                "weights_ignored",
                "leaving out the edge weights",
                "What scales each message?",
                edit("edge_weight[:, None] * ", ""),
            ),
            Mistake(
                "features_scaled",
                "scaling the columns of the messages",
                "A vector of shape [edges] lines up with the last axis. What shape scales the rows?",
                edit("[:, None]", ""),
            ),
            Mistake(
                "own_vector_added",
                "starting each sum from the node's own vector",
                "Is i in its own neighbourhood?",
                edit("torch.zeros_like(h)", "h"),
            ),
            Mistake(
                "both_directions",
                "sending a message both ways along each edge",
                "An undirected edge is listed twice already. What about a directed one?",
                edit(SCATTERED, f"{SCATTERED}.index_add(0, src, edge_weight[:, None] * h[dst])"),
            ),
            Mistake(
                "averaged",
                "averaging the messages",
                "Does the formula divide by anything?",
                edit(SCATTERED, f"{SCATTERED} / dst.bincount(minlength=len(h)).clamp(min=1)[:, None]"),
            ),
            Mistake(
                "not_aggregated",
                "returning the messages themselves",
                "Should a row of the result be an edge, or a node?",
                edit(SCATTERED, "messages"),
            ),
            Mistake(
                "size_from_edges",
                "counting the nodes from `edge_index`",
                "What if the last node has no edges?",
                edit("torch.zeros_like(h)", "torch.zeros(edge_index.max() + 1, h.shape[1])"),
            ),
            Mistake(
                "cut_gradient",
                CUT,
                "How would the loss reach the layer below?",
                edit("h[src]", "h.detach()[src]"),
            ),
            Mistake(
                "result_dropped",
                "returning the zeros that you started from",
                "`index_add` returns a new tensor, and `index_add_` works in place. Which did you mean?",
                edit(SCATTERED, f"0 * {SCATTERED}"),
            ),
            Mistake(
                "weight_by_node",
                "looking up an edge's weight by the number of a node",
                "What does an entry of `edge_weight` belong to?",
                edit("edge_weight[:,", "edge_weight[src,"),
                edit("edge_weight[:,", "edge_weight[dst,"),
            ),
        ],
    ),
    "kernel_weights": Key(
        hints=[
            "For each edge, find how many rows down and how many columns right the sender is from the receiver.",
            "`pixel[src]` is [edges, 2]. The offsets are -1, 0 or 1, and the kernel's indices are 0, 1 or 2.",
            "Subtract the receivers' positions from the senders', shift the result into the range of indices, and look up the kernel.",
        ],
        right=[kernel_edge_by_edge, edit("kernel[row, column]", "kernel.flatten()[3 * row + column]")],
        mistakes=[
            Mistake(
                "kernel_flipped",
                "measuring where the receiver lies from the sender",
                "Which entry should a sender one row up get?",
                edit(OFFSET, "pixel[dst] - pixel[src]"),
            ),
            Mistake(
                "not_centred",
                "using the offsets as indices",
                "Which entry does the offset (0, 0) belong to? What does the index -1 pick?",
                edit(" + 1", ""),
                edit(f"{OFFSET} + 1", "pixel[dst] - pixel[src]"),
            ),
            Mistake(
                "kernel_transposed",
                "swapping rows and columns",
                "Which comes first, in `pixel` and in `kernel`?",
                edit("row, column =", "column, row ="),
            ),
            Mistake(
                "rows_upwards",
                "counting the rows upwards",
                "Is the row above a smaller number or a larger one?",
                edit("kernel[row", "kernel[2 - row"),
            ),
            Mistake(
                "direction_lost",
                "taking the size of each offset",
                "Do left and right share an entry?",
                edit(f"{OFFSET} + 1", f"({OFFSET}).abs() + 1"),
                edit(f"{OFFSET} + 1", f"({OFFSET}).abs()"),
            ),
            Mistake(
                "whole_rows_picked",
                "indexing the kernel with one tensor, which picks whole rows",
                "How many indices does one entry need?",
                edit("kernel[row, column]", "kernel[torch.stack([row, column], 1)]"),
                edit("kernel[row, column]", "kernel[row][column]"),
            ),
        ],
    ),
    "sum_layer": Key(
        hints=[
            "Add the self-loops, take two matrix products, and apply the nonlinearity.",
            "`torch.eye` makes I. The matrix that mixes nodes goes to the left of `h`, and the one that mixes features to the right.",
            "Make A + I as a new matrix. Multiply it by `h` and then by `weight`, and pass all of that through a ReLU.",
        ],
        right=[
            edit("a_tilde @ h", "(adj @ h + h)"),
            edit("a_tilde @ h @ weight", 'torch.einsum("ij,jf,fo->io", a_tilde, h, weight)'),
        ],
        mistakes=[
            Mistake(
                "no_self_loops",
                "leaving the self-loops out",
                "How does a node hear its own features?",
                edit(f" + {EYE}", ""),
            ),
            Mistake(
                "averaged",
                "dividing by the degrees",
                "Does this layer's formula divide by anything?",
                edit("a_tilde @", f"a_tilde / {ROW_SUMS} @"),
            ),
            *layer_mistakes("a_tilde"),
            Mistake(
                "brackets_missing",
                "writing A + I H W without brackets",
                "Which binds more tightly, `+` or `@`?",
                edit("a_tilde @ h", "adj + h"),
            ),
        ],
    ),
    "mean_layer": Key(
        hints=[
            "This is `sum_layer`, with each node's result divided by the total weight that it receives, its self-loop included.",
            "The totals are the row sums of A + I. To divide rows, they must have the shape [nodes, 1].",
            "Add the self-loops, divide each row by its sum, multiply by `h` and `weight`, and apply the ReLU.",
        ],
        right=[
            edit(f"a_tilde / {ROW_SUMS}", "torch.linalg.inv(a_tilde.sum(1).diag()) @ a_tilde"),
            edit(
                "torch.relu(shares @ h @ weight)",
                "F.relu(a_tilde @ (h @ weight)) / (adj.sum(1)[:, None] + 1 + 1e-8)",
            ),
        ],
        mistakes=[
            Mistake(
                "no_self_loops",
                "leaving the self-loops out",
                "How does a node hear its own features?",
                edit(f" + {EYE}", ""),
            ),
            Mistake(
                "degree_before_self_loops",
                "taking the degrees before adding the self-loops",
                "How many messages does a node average, counting its own?",
                edit("a_tilde.sum", "adj.sum"),
                edit(ROW_SUMS, "adj.sum(1, keepdim=True).clamp(min=1)"),
            ),
            Mistake(
                "loops_only_in_degrees",
                "counting the self-loop in the degree, but not sending its message",
                "Which matrix is divided?",
                edit("a_tilde / ", "adj / "),
            ),
            Mistake(
                "self_loops_afterwards",
                "adding the node's own vector after averaging the neighbours",
                "What should each row of weights sum to?",
                edit(f"a_tilde / {ROW_SUMS}", f"adj / adj.sum(1, keepdim=True).clamp(min=1e-9) + {EYE}"),
            ),
            Mistake(
                "columns_divided",
                "dividing each column, so that a message is split by its sender's degree",
                "A vector of shape [nodes] divides the columns. What shape divides the rows?",
                edit(", keepdim=True", ""),
                edit("dim=1", "dim=0"),
            ),
            Mistake(
                "out_degree",
                "dividing by the weight that a node sends",
                "In `adj[receiver, sender]`, along which axis lies what a node receives?",
                edit(ROW_SUMS, "a_tilde.sum(0)[:, None]"),
            ),
            Mistake(
                "edges_counted",
                "dividing by the number of edges, and not by their total weight",
                "What is d~ in a weighted graph?",
                edit("a_tilde.sum", "(a_tilde > 0).sum"),
            ),
            Mistake(
                "divided_by_all_nodes",
                "dividing by the number of nodes in the graph",
                "How many of them send to this one?",
                edit(ROW_SUMS, "len(adj)"),
            ),
            Mistake(
                "not_averaged",
                "adding up without dividing, or multiplying by the degrees",
                "What does the exponent -1 ask for?",
                edit(f" / {ROW_SUMS}", ""),
                edit("a_tilde / ", "a_tilde * "),
            ),
            Mistake(
                "symmetric_weights",
                "dividing by the roots of both degrees",
                "That layer comes in lesson 06. Whose degree does a mean use?",
                edit(ROW_SUMS, f"({ROW_SUMS} * a_tilde.sum(1)).sqrt()"),
            ),
            *layer_mistakes("shares"),
            Mistake(
                "power_of_diagonal_matrix",
                "taking 1 over every entry of the diagonal matrix, zeros included",
                "`** -1` and `1 /` work entry by entry. Can you invert the degrees before you make a matrix of them?",
                edit(f"a_tilde / {ROW_SUMS}", "a_tilde.sum(1).diag() ** -1 @ a_tilde"),
            ),
        ],
    ),
    "mean_at_node": Key(
        hints=[
            "The node hears its neighbours and itself, and the list holds only the neighbours.",
            "Indexing `h` with a list of nodes gives their rows. The mean should leave one vector of length `in`.",
            "Make a new list with the node and its neighbours. Average those rows, multiply by `weight`, and apply the ReLU.",
        ],
        right=[
            mean_in_a_loop,
            edit("heard.mean(dim=0)", "(h[neighbors].sum(0) + h[node]) / (1 + len(neighbors))"),
        ],
        mistakes=[
            Mistake(
                "own_vector_missing",
                "averaging the neighbours without the node itself",
                "Is the node in the list that you were given?",
                edit(HEARD, "neighbors"),
                edit("heard.mean(dim=0)", "heard[1:].sum(0) / len(heard)"),
            ),
            Mistake(
                "count_without_node",
                "dividing by the number of neighbours",
                "How many vectors have you added up?",
                edit("heard.mean(dim=0)", "heard.sum(0) / len(neighbors)"),
            ),
            Mistake(
                "own_vector_outside",
                "adding the node's own vector after averaging",
                "What weight should each member of the neighbourhood get?",
                edit("heard.mean(dim=0)", "(h[node] + heard[1:].mean(0))"),
                edit("heard.mean(dim=0)", "(h[node] + heard[1:].mean(0)) / 2"),
            ),
            Mistake(
                "summed",
                "adding up without dividing",
                "What stands in front of the sum?",
                edit(".mean", ".sum"),
            ),
            Mistake(
                "all_nodes",
                "averaging over the whole graph",
                "Which rows of `h` does this node hear?",
                edit("heard.mean", "h.mean"),
            ),
            Mistake(
                "wrong_axis",
                "averaging over the features",
                "Which axis counts the senders?",
                edit("dim=0", "dim=1"),
                edit("heard.mean(dim=0) @ weight", "(heard @ weight).mean(1)"),
                edit("heard.mean(dim=0) @ weight", "(heard @ weight).mean()"),
            ),
            Mistake("no_activation", "leaving out the ReLU", "What is σ here?", edit("torch.relu", "")),
            Mistake(
                "activation_too_early",
                "applying the ReLU to each message",
                "What is inside the brackets of σ?",
                edit("heard.mean(dim=0) @ weight", "(heard @ weight).relu().mean(0)"),
            ),
            Mistake(
                "changed_argument",
                "appending the node to the caller's own list",
                "`append` changes a list in place. How can you make a longer copy?",
                edit(HEARD, "neighbors.append(node) or neighbors"),
            ),
        ],
    ),
    "same_features": Key(
        hints=["Give every node the number 1, take W = 1, and work out both layers at both nodes."],
        explanations={
            "a": "The mean of eleven equal vectors is the same as the mean of three.",
            "b": "Dividing by the degree is just what removes it from the result.",
            "c": "The sum is 11 times the vector at one node and 3 times at the other. The mean is the same vector at both.",
            "d": "The messages are all alike, but their number differs, and one of the two layers keeps that.",
        },
    ),
    "average_layer": Key(
        hints=[
            "Match each part of the formula to a stage: what is inside the sum, the sum with its divisor, and the rest.",
            "`x_j` holds the senders. Both weight matrices go to the right of the features. `gk.scatter` has a `reduce` argument.",
            "Message: the sender times W. Aggregate: the mean by receiver. Update: add the node's own features times B, then ReLU.",
        ],
        right=[
            LayerThatProjectsLast,
            edit(
                MEAN,
                "torch.stack([messages[dst == i].sum(0) / max(int((dst == i).sum()), 1) for i in range(num_nodes)])",
            ),
        ],
        mistakes=[
            Mistake(
                "receiver_sent",
                "putting the receiver's features in the message",
                "Which of i and j is the sender?",
                edit("x_j @", "x_i @"),
                edit("x_j @", "(x_i + x_j) @"),
            ),
            Mistake(
                "summed",
                "adding up the messages",
                "What stands in front of the sum? What is the default of `reduce`?",
                edit(MEAN, TOTAL),
            ),
            Mistake(
                "maximum",
                "taking the largest message",
                "Which aggregation does the formula show?",
                edit('"mean"', '"max"'),
            ),
            Mistake(
                "node_counted",
                "dividing by one more than the number of messages",
                "This layer has no self-loops. How many messages arrive?",
                edit(MEAN, f"{TOTAL} / ({COUNT} + 1)"),
            ),
            Mistake(
                "divided_by_total",
                "dividing by the number of all nodes, or of all edges",
                "How many messages does this one node receive?",
                edit(MEAN, f"{TOTAL} / num_nodes"),
                edit(MEAN, f"{TOTAL} / len(dst)"),
                edit(MEAN, "messages.mean(0)"),
            ),
            Mistake(
                "nan_without_neighbors",
                "dividing by 0 where a node receives nothing",
                "What should the mean of no messages be?",
                edit(MEAN, f"{TOTAL} / {COUNT}"),
            ),
            Mistake(
                "repeated_receivers_lost",
                "writing to `out[dst]`, which keeps one message for each receiver",
                "With an index that repeats, `+=` does not add up. What does?",
                *(
                    edit(MEAN, f"torch.zeros(num_nodes, self.out_channels).index_put((dst,), messages){tail}")
                    for tail in ("", f" / {COUNT}.clamp(min=1)")
                ),
            ),
            Mistake(
                "own_term_missing",
                "leaving out the node's own features",
                "Where does B come in?",
                edit(" + x @ self.self_weight", ""),
            ),
            Mistake(
                "messages_unused",
                "leaving the aggregated messages out of the update",
                "Where do the neighbours come in?",
                edit("aggregated + ", ""),
            ),
            Mistake(
                "weights_swapped",
                "giving W to the node and B to its neighbours",
                "Which parameter is named for which?",
                edit("x_j @ self.neighbor", "x_j @ self.self", "x @ self.self", "x @ self.neighbor"),
            ),
            Mistake(
                "one_weight_for_both",
                "using one matrix for the node and for its neighbours",
                "How many parameters has the skeleton?",
                edit("self.neighbor", "self.self"),
                edit("self.self", "self.neighbor"),
            ),
            Mistake(
                "weight_missing_or_twice",
                "applying a weight matrix twice, or not at all",
                "In which one of your methods does each matrix appear?",
                edit("aggregated +", "aggregated @ self.neighbor_weight +"),
                edit(" @ self.neighbor_weight", ""),
                edit(" @ self.self_weight", ""),
            ),
            Mistake(
                "weight_transposed",
                "multiplying by the transposes of the weights",
                "What shape have the skeleton's matrices?",
                edit("neighbor_weight", "neighbor_weight.T", "self_weight", "self_weight.T"),
            ),
            Mistake(
                "no_activation", "leaving out the ReLU", "Which stage applies it?", edit("torch.relu", "")
            ),
            Mistake(
                "activation_too_early",
                "applying a ReLU before the two terms are added",
                "What is inside the ReLU's brackets?",
                edit("x_j @ self.neighbor_weight", "(x_j @ self.neighbor_weight).relu()"),
                edit(UPDATE, "aggregated.relu() + x @ self.self_weight"),
                edit(UPDATE, "aggregated + (x @ self.self_weight).relu()"),
            ),
            Mistake(
                "own_term_in_messages",
                "putting the node's own term in the messages",
                "How many times should it count? And what does a node get that receives no message?",
                edit("x_j @", "x_i @ self.self_weight + x_j @"),
                edit(" + x @ self.self_weight", "", "x_j @", "x_i @ self.self_weight + x_j @"),
            ),
        ],
    ),
    "parameter_count": Key(
        hints=["List the layer's parameters and their shapes."],
        explanations={
            "a": "That is one matrix of 16 by 8. The node's own vector has a matrix too.",
            "b": "W and B are 16 by 8 each, and all nodes share them. The size of the graph does not enter.",
            "c": "That would be a matrix for each node. Would such a layer survive renumbering the nodes?",
            "d": "That would be a W and a B for each node. All nodes use the same functions.",
        },
    ),
    "receptive_field": Key(
        hints=[
            "Start with the node alone. Each layer adds whoever sends to a node that is in the field already.",
            "If `field` is a Boolean vector, indexing it with the receivers marks the edges that lead into the field.",
            "Repeat `layers` times: find all the edges into the field, and only then mark their senders.",
        ],
        right=[field_from_matrix_power, field_from_networkx],
        mistakes=[
            Mistake(
                "messages_backwards",
                "marking the nodes that this one sends to",
                "Is the field who hears the node, or whom the node hears?",
                edit("src, dst =", "dst, src ="),
            ),
            Mistake(
                "direction_ignored",
                "following the edges in both directions",
                "Can a message travel against an edge?",
                edit("= edge_index", "= torch.cat([edge_index, edge_index.flip(0)], 1)"),
            ),
            Mistake(
                "exactly_k_hops",
                "keeping only the ends of walks of exactly that many hops",
                "A node keeps its own vector in each layer. Can anything leave the field?",
                edit(GROW, f"field = {SENDERS}"),
                edit(
                    GROW,
                    f"field = {SENDERS}",
                    "return field",
                    "return field | (torch.arange(num_nodes) == node)",
                ),
            ),
            Mistake(
                "node_missing",
                "leaving out the node itself",
                "Do a node's own features affect its result?",
                edit("return field", "return field & (torch.arange(num_nodes) != node)"),
            ),
            Mistake(
                "one_hop_short",
                "going one hop too few",
                "What does one layer see?",
                edit("(layers)", "(layers - 1)"),
            ),
            Mistake(
                "one_hop_too_many",
                "going one hop too many",
                "What does a node see with no layers?",
                edit("(layers)", "(layers + 1)"),
            ),
            Mistake(
                "neighbors_only",
                "adding only the node's own neighbours, however many layers there are",
                "Whose senders join in the second round? If you use a matrix power, mind that `**` works entry by entry.",
                edit("field[dst]", "dst == node"),
            ),
            Mistake(
                "several_hops_a_round",
                "adding nodes to the field while you are still going through the edges",
                "Should a node added in this round bring in its own senders at once?",
                field_that_grows_within_a_round,
            ),
            Mistake(
                "walks_counted",
                "returning the number of walks from each node",
                "Which entries should be True?",
                field_of_walk_counts,
            ),
            Mistake(
                "indices_returned",
                "returning the numbers of the nodes",
                "What shape and type should the result have?",
                edit("return field", "return field.nonzero()[:, 0]"),
            ),
            Mistake(
                "size_from_edges",
                "counting the nodes from `edge_index`",
                "What if the last node has no edges?",
                edit("num_nodes", "edge_index.max() + 1"),
            ),
        ],
    ),
    "l2_loss": Key(
        hints=[
            "Only the masked nodes count, in the sum and in the divisor.",
            "Check the shape of prediction minus label. It should be [nodes].",
            "Drop the prediction's second axis, subtract the labels, keep the masked entries, square them and take the mean.",
        ],
        right=[
            edit(SQUARED, "F.mse_loss(prediction[mask], y[mask].unsqueeze(1))"),
            edit(SQUARED, "(errors**2 * mask).sum() / mask.sum()"),
        ],
        mistakes=[
            Mistake(
                "shapes_broadcast",
                "subtracting [nodes] from [nodes, 1], which pairs every prediction with every label",
                "What shape has your difference?",
                edit(SQUARED, "(prediction[mask] - y[mask]).square().mean()"),
                edit("[:, 0]", ""),
            ),
            Mistake(
                "mask_ignored",
                "taking the loss over all nodes",
                "Whose labels may training see?",
                edit("[mask]", ""),
            ),
            Mistake(
                "mask_inverted",
                "taking the loss over the nodes outside the mask",
                "Which nodes does True mark?",
                edit("[mask]", "[~mask]"),
            ),
            Mistake(
                "divided_by_all_nodes",
                "zeroing the other nodes, but still counting them in the mean",
                "What is |T|?",
                edit("errors[mask]", "(errors * mask)"),
            ),
            Mistake(
                "summed",
                "adding up without dividing",
                "What stands in front of the sum?",
                edit(".mean", ".sum"),
            ),
            Mistake(
                "root_taken",
                "taking a square root",
                "Has the formula one?",
                edit(".mean()", ".mean().sqrt()"),
                edit(".square().mean()", ".norm()"),
            ),
            Mistake(
                "not_squared",
                "averaging the errors, or their sizes, before any squaring",
                "What is squared, and when?",
                edit(".square()", ".abs()"),
                edit(".square().mean()", ".mean().square()"),
                edit(".square()", ""),
            ),
            Mistake(
                "halved",
                "halving the loss",
                "Some books do. Does this formula?",
                edit(".mean()", ".mean() / 2"),
            ),
            Mistake(
                "cut_gradient",
                CUT,
                "What could `backward` do with a plain number?",
                edit(".mean()", ".mean().item()"),
            ),
        ],
    ),
    "class_loss": Key(
        hints=[
            "Keep the masked rows of the logits and of the labels. The rest is a standard loss.",
            "`F.cross_entropy` wants raw logits. By hand, `log_softmax` is safe where `exp` and then `log` is not.",
            "For each masked node, take the log-probability of its true class. Average those, and change the sign.",
        ],
        right=[
            edit(LOSS, f"-logits.log_softmax(1){TRUE_CLASS}.mean()"),
            edit(LOSS, "(logits.logsumexp(1) - logits[torch.arange(len(y)), y])[mask].mean()"),
        ],
        mistakes=[
            Mistake(
                "softmax_twice",
                "applying a softmax before the cross-entropy",
                "What does `F.cross_entropy` do to its input first?",
                edit("logits[mask]", "logits[mask].softmax(1)"),
            ),
            Mistake(
                "mask_ignored",
                "taking the loss over all nodes",
                "Whose labels may training see?",
                edit("logits[mask], y[mask]", "logits, y"),
            ),
            Mistake(
                "mask_inverted",
                "taking the loss over the nodes outside the mask",
                "Which nodes does True mark?",
                edit("logits[mask], y[mask]", "logits[~mask], y[~mask]"),
            ),
            Mistake(
                "divided_by_all_nodes",
                "zeroing the other nodes, but still counting them in the mean",
                "What is |T|?",
                edit(LOSS, '(F.cross_entropy(logits, y, reduction="none") * mask).mean()'),
                edit("logits[mask], y[mask]", "logits * mask[:, None], y"),
            ),
            Mistake(
                "summed",
                "adding up without dividing",
                "What stands in front of the sum?",
                edit("y[mask]", 'y[mask], reduction="sum"'),
            ),
            Mistake(
                "sign_lost",
                "leaving out the minus",
                "Should a better model have a higher loss or a lower one?",
                edit("F.cross", "-F.cross"),
            ),
            Mistake(
                "no_softmax",
                "treating the logits as log-probabilities",
                "Which step makes them sum to 1?",
                edit("cross_entropy", "nll_loss"),
            ),
            Mistake(
                "no_logarithm",
                "averaging the probabilities themselves",
                "What is applied to p in the formula?",
                edit(LOSS, f"-logits.softmax(1){TRUE_CLASS}.mean()"),
            ),
            Mistake(
                "softmax_over_nodes",
                "taking the softmax down the columns",
                "What should sum to 1: a node's classes, or a class's nodes?",
                edit(LOSS, f"-logits.log_softmax(0){TRUE_CLASS}.mean()"),
                edit(LOSS, "F.nll_loss(logits[mask].log_softmax(0), y[mask])"),
            ),
            Mistake(
                "overflow",
                "forming the probabilities and then taking their logarithm",
                "In float32, e^300 is infinite and e^-300 is 0. Which function does both steps safely?",
                edit(LOSS, f"-logits.softmax(1){TRUE_CLASS}.log().mean()"),
                *(
                    edit(LOSS, f"-(logits.softmax(1) + 1e-{n}){TRUE_CLASS}.log().mean()")
                    for n in (8, 9, 10, 12)
                ),
                edit(LOSS, f"-(logits.exp() / logits.exp().sum(1, keepdim=True)){TRUE_CLASS}.log().mean()"),
            ),
            Mistake(
                "cut_gradient",
                CUT,
                "What could `backward` do with a plain number?",
                edit(LOSS, f"{LOSS}.item()"),
            ),
            Mistake(
                "every_label_for_every_node",
                "indexing with `[:, y]`, which pairs every node with every label",
                "What shape has that result? Each row needs just one entry.",
                edit(LOSS, "-logits[mask].log_softmax(1)[:, y[mask]].mean()"),
                edit(LOSS, "-logits.log_softmax(1)[:, y][mask].mean()"),
            ),
        ],
    ),
    "train_step": Key(
        hints=[
            "This is the usual PyTorch step. The one new thing is that the model sees all nodes, and the loss only some.",
            "You need `model.train()`, the optimizer's two methods, and `backward()` on the loss. Gradients add up until they are cleared.",
            "Set the mode, clear the gradients, run the model, take the masked loss, go backward, step, and return the loss.",
        ],
        right=[
            edit(
                "optimizer.zero_grad()",
                "pass",
                "optimizer.step()",
                "optimizer.step(); model.zero_grad()",
                "loss.item()",
                "loss",
            ),
            edit(
                "zero_grad()",
                "zero_grad(set_to_none=False)",
                LOSS,
                "F.nll_loss(logits.log_softmax(1)[mask], y[mask])",
            ),
        ],
        mistakes=[
            Mistake(
                "gradients_not_cleared",
                "leaving the last step's gradients in place",
                "Does `backward` replace the stored gradients, or add to them?",
                edit("optimizer.zero_grad()", "pass"),
            ),
            Mistake(
                "weights_not_moved",
                "taking a step that leaves the weights where they were",
                "Do `backward()` and `step()` both run, in that order, with no `zero_grad()` between them?",
                edit("optimizer.step()", "pass"),
            ),
            Mistake(
                "step_before_backward",
                "stepping before the gradients are there",
                "Which gradients does your `step()` use?",
                edit(
                    "optimizer.zero_grad()",
                    "pass",
                    "optimizer.step()",
                    "pass",
                    "loss.backward()",
                    "optimizer.step(); optimizer.zero_grad(); loss.backward()",
                ),
            ),
            Mistake(
                "mask_ignored",
                "taking the loss over all nodes",
                "Whose labels may training see?",
                edit("logits[mask], y[mask]", "logits, y"),
            ),
            Mistake(
                "mask_inverted",
                "taking the loss over the nodes outside the mask",
                "Which nodes does True mark?",
                edit("logits[mask], y[mask]", "logits[~mask], y[~mask]"),
            ),
            Mistake(
                "masked_before_model",
                "giving the model only the training nodes",
                "Who would send them their messages?",
                edit("model(x,", "model(x[mask],", "logits[mask]", "logits"),
            ),
            Mistake(
                "softmax_twice",
                "applying a softmax before the cross-entropy",
                "What does `F.cross_entropy` do to its input first?",
                edit("logits[mask]", "logits[mask].softmax(1)"),
            ),
            Mistake(
                "no_softmax",
                "treating the logits as log-probabilities",
                "What does `nll_loss` expect?",
                edit("cross_entropy", "nll_loss"),
            ),
            Mistake(
                "summed",
                "adding up the nodes' losses without dividing",
                "What stands in front of the sum?",
                edit("y[mask]", 'y[mask], reduction="sum"'),
            ),
            Mistake(
                "evaluation_mode",
                "leaving the model in evaluation mode",
                "Dropout is off in that mode. Which method turns it on?",
                edit("model.train()", "pass"),
            ),
            Mistake(
                "loss_after_step",
                "computing the loss again after the step",
                "Which loss does the exercise ask for?",
                edit("loss.item()", "F.cross_entropy(model(x, edge_index)[mask], y[mask])"),
            ),
        ],
    ),
    "train_best": Key(
        hints=[
            "Remember the best validation accuracy so far, and the weights that reached it.",
            "`state_dict()` shares its tensors with the model. `copy.deepcopy` makes ones that training cannot change.",
            "In each epoch: step, measure on validation, and copy the weights if that is a record. Then load the copy, and measure on test.",
        ],
        right=[
            best_of_all_checkpoints,
            edit(
                "best = -1.0", f'best, checkpoint = accuracy("val"), {COPY}', "score > best", "score >= best"
            ),
        ],
        mistakes=[
            Mistake(
                "chosen_on_test",
                "choosing the checkpoint by its test accuracy",
                "Would that number still be a fair estimate for new nodes?",
                edit('"val"', '"test"'),
            ),
            Mistake(
                "kept_by_reference",
                "leaving `model` with the last epoch's weights",
                "The optimizer changes the tensors of `state_dict()` in place, so is your checkpoint a deep copy? "
                "Do you update the best score, and load the checkpoint into `model` itself?",
                edit(COPY, "model.state_dict()"),
            ),
            Mistake(
                "not_restored",
                "noting the best epoch's test accuracy, but not its weights",
                "Which weights should `model` hold at the end? Is your checkpoint a deep copy, and is it loaded?",
                edit(
                    COPY,
                    'accuracy("test")',
                    "model.load_state_dict(checkpoint)",
                    "pass",
                    'return accuracy("test")',
                    "return checkpoint",
                ),
            ),
            Mistake(
                "validation_returned",
                "returning the validation accuracy",
                "It was used for choosing, so it flatters the model. Which split was not?",
                edit('return accuracy("test")', "return best"),
            ),
            Mistake(
                "tested_before_loading",
                "measuring the test accuracy before loading the checkpoint",
                "Whose accuracy should be returned?",
                edit(
                    "model.load_state_dict(checkpoint)",
                    'last = accuracy("test"); model.load_state_dict(checkpoint)',
                    'return accuracy("test")',
                    "return last",
                ),
            ),
            Mistake(
                "best_test_returned",
                "returning the highest test accuracy of any epoch",
                "Is that the accuracy of the weights that you keep?",
                edit(
                    "best = -1.0",
                    "best, tests = -1.0, []",
                    "step()",
                    'step(); tests.append(accuracy("test"))',
                    'return accuracy("test")',
                    "return max(tests)",
                ),
            ),
            Mistake(
                "worst_kept",
                "keeping the lowest validation accuracy",
                "Is lower better for an accuracy, as it is for a loss?",
                edit("-1.0", "2.0", "score > best", "score < best"),
            ),
            Mistake(
                "compared_with_last",
                "comparing each epoch with the one before it",
                "When should the record change?",
                edit("if score > best:", "last, best = best, score\n        if score > last:"),
            ),
            Mistake(
                "measured_before_step",
                "measuring before each epoch's step",
                "Which weights does each score belong to? Is the last epoch ever measured?",
                edit("step()", "pass", 'accuracy("val")', 'accuracy("val"); step()'),
                edit("step()", "pass", COPY, f"{COPY}\n        step()"),
            ),
            Mistake(
                "epochs_miscounted",
                "training for one epoch too few",
                "How many times should `step` run?",
                edit("range(epochs)", "range(1, epochs)"),
            ),
            Mistake(
                "restored_every_epoch",
                "loading the checkpoint inside the loop",
                "Training may get worse before it gets better. When should the weights be put back?",
                edit("model.load_state_dict(checkpoint)", "    model.load_state_dict(checkpoint)"),
            ),
        ],
    ),
}

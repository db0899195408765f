"""Slips in loops, indices and comparisons."""

from gnn_grader.authoring.slips.catalogue.kind import Kind

KINDS = (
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
        "off_by_one",
        "being off by one in a count or at a boundary",
        "What are the first and the last step? `range` and a slice leave out their end.",
        "range(A) -> range(A - 1)",
        "range(A, B) -> range(A, B - 1)",
        "range(A, B) -> range(A - 1, B - 1)",
        "range(A, B) -> range(A + 1, B + 1)",
        "A[1:] -> A[1:-1]",
        "enumerate(A) -> enumerate(A[:-1])",
    ),
    Kind(
        "negative_index",
        "letting an index go below 0, which Python counts from the end",
        "Where should a window start that would begin before the first place?",
        "max(A, 0) -> A",
    ),
    Kind(
        "only_yes_or_no",
        "marking whether there is any, where a count is wanted",
        "What should two of them give?",
    ),
    Kind(
        "counted_not_marked",
        "returning counts, where only yes or no is wanted",
        "What should an entry be if there are two ways to get there?",
        "(A > 0).float() -> A",
    ),
    Kind(
        "returned_early",
        "returning inside the loop, after its first round",
        "How far is your `return` indented?",
    ),
    Kind(
        "order_changed",
        "going through the items in another order than the given one",
        "Does the result depend on the order here?",
    ),
    Kind("unchanged", "returning the input as it came", "Which variable holds the result of your work?"),
    Kind(
        "chosen_on_test",
        "choosing by the test data",
        "Would the test accuracy still be a fair estimate for new data?",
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

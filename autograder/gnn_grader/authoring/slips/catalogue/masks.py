"""Slips with masks and conditions."""

from gnn_grader.authoring.slips.catalogue.kind import Kind

KINDS = (
    Kind(
        "mask_inverted",
        "reading a mask the wrong way round",
        "Does True mean in, or out?",
        "MASK -> ~MASK",
        "~A -> A",
        "A.masked_fill(B, C) -> A.masked_fill(~B, C)",
        "torch.where(A, B, C) -> torch.where(A, C, B)",
    ),
    Kind(
        "mask_ignored",
        "leaving the mask out",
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
        "mask_after_softmax", "masking after the softmax", "Do the weights that are left still add up to 1?"
    ),
    Kind(
        "mask_added",
        "adding the mask itself to the scores, as ones and zeros",
        "Which score gives an edge no weight at all?",
        "A.masked_fill(~MASK, -B) -> A + MASK",
    ),
    Kind(
        "mask_transposed",
        "reading the mask as [sender, receiver]",
        "Does a row of the mask belong to a sender, or to a receiver?",
        "MASK -> MASK.mT",
        singly=False,
    ),
    Kind("zero_taken_for_no_edge", "masking every score that is 0", "Can a real edge have a score of 0?"),
    Kind(
        "indices_returned",
        "returning a list of numbers, where a mask or a matrix is wanted",
        "Which shape and type does the docstring give?",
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

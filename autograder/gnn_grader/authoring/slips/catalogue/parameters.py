"""Slips with parameters, arguments, dropout and random draws."""

from gnn_grader.authoring.slips.catalogue.kind import Kind

KINDS = (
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
        "bias_before_aggregation",
        "sending the bias along with the messages",
        "Should the bias be scaled by the weights of the edges?",
    ),
    Kind(
        "one_weight", "using the same weight matrix for every layer or term", "Which matrix belongs to which?"
    ),
    Kind(
        "argument_fixed",
        "using the worked example's number in place of the argument",
        "The check tries other values. Where can you read the right one?",
    ),
    Kind(
        "dropout_in_evaluation",
        "leaving dropout on in evaluation",
        "`F.dropout` drops unless it is told otherwise. What says whether the model is being trained?",
    ),
    Kind("dropout_missing", "leaving out a dropout", "Where does the task ask for dropout?"),
    Kind(
        "keeps_p",
        "keeping a share p, and dropping the rest",
        "Is p the chance of being kept, or of being dropped?",
    ),
    Kind(
        "not_random",
        "returning the same result in every call, as after fixing a seed",
        "What should two calls have in common?",
    ),
    Kind("not_uniform", "favouring some of the possible draws", "Is every one of them equally likely?"),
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

"""One kind of slip: its wording, and the rules that make it. `patterns.py` says how those are read."""


class Kind:
    """`description` and `question` are as in a key's `Mistake`. A kind without rules only lends its wording.

    Args:
        singly: It may be made in just one of the places where it fits.
        vague: It fits so widely that it often gives another slip's results, so any other explanation comes first.
        sign: A regular expression. The slip is named only if the student's code has a match.
    """

    def __init__(
        self,
        name: str,
        description: str,
        question: str,
        *rules: str,
        singly: bool = True,
        vague: bool = False,
        sign: str = "",
    ) -> None:
        self.name, self.description, self.question = name, description, question
        self.rules, self.singly, self.vague, self.sign = rules, singly, vague, sign

"""nbgrader's solution and hidden-test regions, and what each edition puts in their place."""

import re

SOLUTION = re.compile(r"^([ \t]*)### BEGIN SOLUTION\n(.*?)^[ \t]*### END SOLUTION$", re.MULTILINE | re.DOTALL)
_MEND = "# This code has faults. Mend it here.\n"
# What the student starts from, where the solution below it replaces it.
_STARTER = re.compile(rf"(^\w+ = None  # .*\n|\A{_MEND}[\s\S]*?\n)(?=### BEGIN SOLUTION)", re.MULTILINE)


def clear_solutions(source: str) -> str:
    """Put nbgrader's stub in each solution region.

    A value to fill in, such as a poll's letter, has its own `name = None` line, and code to mend stands
    above its solution too. A `raise` after either would only be something for the student to delete, so there is none.
    """

    def stub(region: re.Match[str]) -> str:
        return f"{region[1]}# YOUR CODE HERE\n{region[1]}raise NotImplementedError()"

    blank = _STARTER.search(source)
    return source[: blank.end()].rstrip() if blank else SOLUTION.sub(stub, source)


def show_solutions(source: str) -> str:
    """The solution as a student would have written it, without the markers."""
    return SOLUTION.sub(lambda region: region[2].rstrip("\n"), _STARTER.sub("", source))


def mark_to_mend(source: str) -> str:
    """The answer cell for code that is given with faults, and then whole in a solution region."""
    return _MEND + source


def mark_value(name: str, source: str, prompt: str) -> str:
    """The answer cell for a value, from the author's plain `name = value`."""
    return f"{name} = None  # {prompt}\n### BEGIN SOLUTION\n{source}\n### END SOLUTION"

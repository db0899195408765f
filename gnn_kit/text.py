"""Small helpers for the text of messages."""

import unicodedata


def printable(text: str, keep: str = "") -> str:
    """With "?" for each control character and lone surrogate, which upset terminals and files."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in keep or unicodedata.category(c) == "Zs" else "?" for c in text
    )


def count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def listed(items: list[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))

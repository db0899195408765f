"""The names of the nodes of several graphs, once they are one graph."""

from collections.abc import Hashable, Sequence


def joined_node_names(parts: Sequence[Sequence[Hashable]]) -> tuple[Hashable, ...]:
    """Each name as it is, or as (graph number, name) if the graphs share names."""
    names = tuple(name for part in parts for name in part)
    if len(set(names)) == len(names):
        return names
    return tuple((number, name) for number, part in enumerate(parts) for name in part)

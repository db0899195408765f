"""Finds the ways in which a layer's own parameters can hold those that an exercise describes.

A parameter may be transposed, may have axes merged or of length 1, may hold several of the described ones side
by side, or may be one of several that hold a described one between them, such as one for each head.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from torch import Tensor

from gnn_kit.checks.outcome import BadAnswerError

Shape = tuple[int, ...]
# Views of parameters. Stacked, or the only one by itself, they have a described shape.
Slot = list[Tensor]

_MAX_WAYS = 120


def arrangements(parameters: Mapping[str, Tensor], described: Mapping[str, Shape]) -> list[dict[str, Slot]]:
    """Each way to give the described parameters their slots. One that the layer lacks gets none."""
    shapes = {name: _squeezed(shape) for name, shape in described.items()}
    slots = _slots(parameters, described, list(dict.fromkeys(shapes.values())))
    choices = []
    for shape, found in slots.items():
        names = [name for name in shapes if shapes[name] == shape]
        # Two biases that are added up act as one, so a spare vector is left at 0.
        if len(found) > len(names) and len(shape) > 1:
            raise BadAnswerError(
                f"Your layer has {len(found)} matrices of shape {list(shape)}, or transposed. {_wanted(described)}"
            )
        choices.append(list(itertools.islice(_pairings(names, found), _MAX_WAYS + 1)))
    if math.prod(map(len, choices)) > _MAX_WAYS:
        raise BadAnswerError(
            f"Your layer has too many parameters of one shape to tell them apart. {_wanted(described)}"
        )
    return [{name: slot for part in parts for name, slot in part} for parts in itertools.product(*choices)]


def fill(slot: Slot, values: Tensor) -> None:
    for view, part in zip(slot, values.reshape(len(slot), *slot[0].shape), strict=True):
        view.copy_(part)


def _pairings(names: Sequence[str], slots: Sequence[Slot]) -> Iterator[list[tuple[str, Slot]]]:
    if len(slots) >= len(names):
        return (list(zip(names, order, strict=True)) for order in itertools.permutations(slots, len(names)))
    return (list(zip(order, slots, strict=True)) for order in itertools.permutations(names, len(slots)))


def _slots(
    parameters: Mapping[str, Tensor], described: Mapping[str, Shape], shapes: Sequence[Shape]
) -> dict[Shape, list[Slot]]:
    slots: dict[Shape, list[Slot]] = defaultdict(list)
    pieces: dict[Shape, Slot] = defaultdict(list)
    for name, parameter in parameters.items():
        whole = (
            (shape, views)
            for count in range(1, 9)
            for shape in shapes
            if (views := _cut(parameter, shape, count))
        )
        parts = (
            (shape, views)
            for count in (1, 2)
            for shape in shapes
            if len(shape) > 1 and (views := _cut(parameter, shape[1:], count))
        )
        if found := next(whole, None):
            slots[found[0]] += [[view] for view in found[1]]
        elif found := next(parts, None):
            for place, view in enumerate(found[1]):
                pieces[(*found[0], place)].append(view)
        else:
            raise BadAnswerError(
                f"Your parameter `{name}` has the shape {list(parameter.shape)}, which fits no part of this layer. "
                + _wanted(described)
            )
    for key, views in pieces.items():
        shape, length = key[:-1], key[0]
        if len(views) % length:
            raise BadAnswerError(
                f"Your layer has {len(views)} parameters of shape {list(shape[1:])}. {_wanted(described)}"
            )
        slots[shape] += [views[start : start + length] for start in range(0, len(views), length)]
    return slots


def _cut(parameter: Tensor, shape: Shape, count: int) -> list[Tensor]:
    """`count` views of that shape, which lie side by side along one axis. None if it cannot be cut so."""
    tensor = parameter.data
    if tensor.numel() != count * math.prod(shape):
        return []
    if count == 1:
        return _viewed(tensor, shape)
    cuts = [tensor.chunk(count, axis) for axis, length in enumerate(tensor.shape) if length % count == 0]
    # The likeliest cut leaves most axes whole, and the input channels among them.
    cuts.sort(
        key=lambda chunks: (-len({*chunks[0].shape} & {*shape}), not {*shape[-2:-1]} <= {*chunks[0].shape})
    )
    return next(
        filter(None, ([view for chunk in chunks for view in _viewed(chunk, shape)] for chunks in cuts)), []
    )


def _viewed(tensor: Tensor, shape: Shape) -> list[Tensor]:
    """A view with the axes of `shape`, if it has those in any order, some of them merged in their own order."""
    tensor = tensor.squeeze()
    for order in itertools.permutations(range(len(shape))):
        lengths = [shape[axis] for axis in order]
        ends = list(itertools.accumulate(lengths, lambda a, b: a * b))
        own_ends = set(itertools.accumulate(tensor.shape, lambda a, b: a * b))
        if own_ends <= set(ends) and all(
            end in own_ends or a < b for end, a, b in zip(ends, order, order[1:], strict=False)
        ):
            return [tensor.view(lengths).permute([order.index(axis) for axis in range(len(shape))])]
    return []


def _squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def _wanted(described: Mapping[str, Shape]) -> str:
    return (
        "In this case, it should have: "
        + ", ".join(f"{name} {list(shape)}" for name, shape in described.items())
        + "."
    )

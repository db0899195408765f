"""The probe for a whole `nn.Module`, whose parameters the student declares, names and initializes."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from gnn_kit.checks import fingerprints
from gnn_kit.checks.exercise import Case, Probe
from gnn_kit.checks.layouts import Shape, Slot, arrangements, fill
from gnn_kit.checks.outcome import BadAnswerError
from gnn_kit.checks.probes import construct, fixed_values, name_results, track, with_gradients
from gnn_kit.checks.tracing import unlisted

# Glorot's, He's and `nn.Linear`'s weights all lie well within this factor of 1 / √(length of an axis).
_SCALE_SLACK = 4
_FEWEST_WEIGHTS = 100


def initialization_case(**arguments: Any) -> Case:
    """Checks how a layer starts out. Give it hundreds of channels, so that the statistics are steady."""
    return Case("a layer that has just been made", arguments)


def call_module(
    *,
    forward: Sequence[str],
    parameters: Callable[..., Mapping[str, Shape]],
    grad: Sequence[str] = ("x",),
    outputs: Sequence[str] = ("result",),
) -> Probe:
    """Build the student's layer, find its parameters by their shapes, set them, and call it in evaluation mode.

    Where several have one shape, it tries each way to match them, and takes the one whose result has the lowest
    fingerprint. Every right answer has the same set of results, so all choose as the reference does.

    Args:
        forward: The inputs that go to `forward`, in order. The others go to the constructor.
        parameters: Takes the constructor's arguments, and gives a name and a shape for each parameter.
        grad: The inputs whose gradients are compared.
        outputs: A name for each value that `forward` returns.
    """

    def probe(answer: Any, case: Case) -> dict[str, Any]:
        if not (isinstance(answer, type) and issubclass(answer, nn.Module)):
            raise BadAnswerError("The answer should be a class that extends `nn.Module`.")
        arguments = {name: value for name, value in case.inputs.items() if name not in forward}
        if len(arguments) == len(case.inputs):
            return _initialization(lambda: construct(answer, arguments))
        layer, described = construct(answer, arguments), parameters(**arguments)
        own = dict(layer.named_parameters())
        if not own:
            raise BadAnswerError(
                "Your layer has no parameters. Wrap a tensor in `nn.Parameter`, and a list in `nn.ModuleList`."
            )
        values = {name: _values(f"{case.salt} {name}", shape) for name, shape in described.items()}

        def call(way: Mapping[str, Slot], inputs: Sequence[Any]) -> dict[str, Any]:
            for parameter in own.values():
                parameter.data.zero_()
            for name, slot in way.items():
                fill(slot, values[name])
            return name_results(layer(*inputs), outputs)

        def rank(way: Mapping[str, Slot]) -> float:
            inputs = [
                item.clone() if type(item) is Tensor else item for item in map(case.inputs.get, forward)
            ]
            results = {
                name: torch.as_tensor(value).numpy(force=True) for name, value in call(way, inputs).items()
            }
            return fingerprints.fingerprint(results)

        ways = arrangements(own, described)
        with unlisted(), torch.no_grad():
            chosen = min(ways, key=rank) if len(ways) > 1 else ways[0]
        sources = track(case, grad)
        results = call(chosen, [case.inputs[name] for name in forward])
        return {"every parameter gets a gradient": _all_learn(results, own)} | with_gradients(
            results, sources
        )

    return probe


def _values(key: str, shape: Shape) -> Tensor:
    """A square matrix is symmetric, since its shape does not tell whether it is stored transposed."""
    values = fixed_values(key, tuple(shape))
    is_square = len(shape) > 1 and shape[-1] == shape[-2]
    return values.triu() + values.triu(1).mT if is_square else values


def _all_learn(results: Mapping[str, Any], own: Mapping[str, Tensor]) -> bool:
    terms = [value.sum() for value in results.values() if isinstance(value, Tensor) and value.requires_grad]
    if not (terms and all(parameter.requires_grad for parameter in own.values())):
        return False
    gradients = torch.autograd.grad(terms, list(own.values()), retain_graph=True, allow_unused=True)
    return all(gradient is not None for gradient in gradients)


def _initialization(make: Callable[[], nn.Module]) -> dict[str, bool]:
    def made(seed: int) -> list[Tensor]:
        torch.default_generator.manual_seed(seed)
        return [parameter.data for parameter in make().parameters()]

    seed = torch.initial_seed()
    first, again, other = made(seed), made(seed), made(seed + 1)
    # What `torch.empty` leaves in memory is the same twice only by accident.
    is_set = all(
        one.isfinite().all() and torch.equal(one, two) for one, two in zip(first, again, strict=True)
    )
    if not is_set:
        return {"every parameter is given its values, by torch's own random numbers or as a constant": False}
    weights = [pair for pair in zip(first, other, strict=True) if pair[0].squeeze().dim() > 1]
    large = [one for one, _ in weights if one.numel() >= _FEWEST_WEIGHTS]
    is_random = bool(weights) and not any(torch.equal(*pair) for pair in weights)
    return {
        "every parameter is given its values, by torch's own random numbers or as a constant": True,
        "each weight matrix starts with random values": is_random,
        "the weights start around 0, with both signs": not is_random or all(map(_is_centred, large)),
        "the weights start at a scale of about 1 / √channels": not is_random or all(map(_is_scaled, large)),
    }


def _is_centred(weights: Tensor) -> bool:
    return bool(weights.mean().abs() < 7 * weights.std() / math.sqrt(weights.numel()))


def _is_scaled(weights: Tensor) -> bool:
    lengths = weights.squeeze().shape
    # The shorter axes of a stack of matrices count heads or orders, and not channels.
    fan = sorted(lengths)[-2:]
    return 1 / _SCALE_SLACK / math.sqrt(fan[1]) < float(weights.std()) < _SCALE_SLACK / math.sqrt(fan[0])

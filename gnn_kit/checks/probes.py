"""Ways to run an answer on a case and collect its outputs and gradients."""

import functools
import inspect
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnn_kit.checks.exercise import Case, Probe
from gnn_kit.checks.outcome import GRADIENT_PREFIX, BadAnswerError, NoGradient

# NumPy has frozen RandomState's stream, so stored outputs hold under every later version.
_STREAM = np.random.RandomState()


def call_function(*, grad: Sequence[str] = (), outputs: Sequence[str] = ("result",)) -> Probe:
    """Call the answer with the case's inputs, in order.

    Args:
        grad: The inputs whose gradients are compared too.
        outputs: A name for each value that the answer returns.
    """

    def probe(answer: Any, case: Case) -> dict[str, Any]:
        if not callable(answer):
            raise BadAnswerError(f"The answer should be a function, and is of type {type(answer).__name__}.")
        sources = track(case, grad)
        return with_gradients(name_results(answer(*case.inputs.values()), outputs), sources)

    return probe


def call_layer(
    *, forward: Sequence[str], grad: Sequence[str] = ("x",), outputs: Sequence[str] = ("result",)
) -> Probe:
    """Build the student's layer, load its parameters by name, and call it in evaluation mode.

    Args:
        forward: The inputs that go to `forward`, in order. The others go to the constructor, by name.
        grad: The inputs whose gradients are compared, beside those of all the parameters.
        outputs: A name for each value that `forward` returns.
    """

    def probe(answer: Any, case: Case) -> dict[str, Any]:
        if not (isinstance(answer, type) and issubclass(answer, nn.Module)):
            raise BadAnswerError("The answer should be a class that extends the lesson's skeleton.")
        layer = construct(answer, {name: value for name, value in case.inputs.items() if name not in forward})
        sources = track(case, grad) | load_parameters(layer, case)
        returned = layer(*(case.inputs[name] for name in forward))
        return with_gradients(name_results(returned, outputs), sources)

    return probe


def construct(layer: type[nn.Module], arguments: Mapping[str, Any]) -> nn.Module:
    """The layer in evaluation mode. An argument that its `__init__` calls otherwise is matched by its place."""
    own = _argument_names(layer.__init__)
    if arguments.keys() <= set(own):
        return layer(**arguments).eval()
    # The skeleton has the order of the arguments. Without one, the case has.
    inherited = (
        _argument_names(vars(base)["__init__"]) for base in layer.__mro__ if "__init__" in vars(base)
    )
    order = next((names for names in inherited if arguments.keys() <= set(names)), list(arguments))
    renamed = {
        name: other for name, other in zip(order, own, strict=False) if name not in own and other not in order
    }
    return layer(**{renamed.get(name, name): value for name, value in arguments.items()}).eval()


@functools.lru_cache(maxsize=64)
def _argument_names(constructor: Callable[..., None]) -> list[str]:
    parameters = list(inspect.signature(constructor).parameters.values())[1:]
    return [item.name for item in parameters if item.kind in (item.POSITIONAL_OR_KEYWORD, item.KEYWORD_ONLY)]


def track(case: Case, names: Sequence[str]) -> dict[str, Tensor]:
    """Make gradients flow to these inputs, and return the tensors to give `with_gradients`."""
    sources = {}
    for name in names:
        if name not in case.sparse:
            # A leaf would refuse an in-place change with an autograd error; this way the change is named.
            sources[name] = torch.zeros_like(case.inputs[name], requires_grad=True)
            case.inputs[name].add_(sources[name])
    return sources


def load_parameters(layer: nn.Module, case: Case) -> dict[str, Tensor]:
    """Give each parameter signed, non-zero values that depend on its name and the case, and return them."""
    parameters: dict[str, Tensor] = dict(layer.named_parameters())
    with torch.no_grad():
        for name, parameter in parameters.items():
            parameter.copy_(fixed_values(f"{case.salt} {name}", parameter.shape))
    return parameters


def with_gradients(results: Mapping[str, Any], sources: Mapping[str, Tensor]) -> dict[str, Any]:
    """Add to `results` the gradient of a fixed weighted sum of them, for each source: zeros if it is cut."""
    terms = {
        name: value for name, value in results.items() if isinstance(value, Tensor) and value.requires_grad
    }
    gradients: Sequence[Tensor | NoGradient]
    if not (terms and sources):
        gradients = [torch.zeros_like(source) for source in sources.values()]
    else:
        # Weights given as `grad_outputs` would make torch import SymPy, which takes half a second.
        sums = [(value * fixed_values(name, value.shape)).sum() for name, value in terms.items()]
        try:
            gradients = torch.autograd.grad(sums, list(sources.values()), materialize_grads=True)
        except RuntimeError as error:
            gradients = [NoGradient(f"{str(error).split(' Hint:')[0]:.500}")] * len(sources)
    return {**results, **{GRADIENT_PREFIX + name: g for name, g in zip(sources, gradients, strict=True)}}


def name_results(returned: Any, outputs: Sequence[str]) -> dict[str, Any]:
    if returned is None:
        raise BadAnswerError("Your code returned None. Is a `return` missing?")
    if len(outputs) == 1:
        return {outputs[0]: returned}
    if not isinstance(returned, tuple | list | Tensor) or len(returned) != len(outputs):
        raise BadAnswerError(f"Your code should return {len(outputs)} values: {', '.join(outputs)}.")
    return dict(zip(outputs, returned, strict=True))


@functools.lru_cache(maxsize=4096)
def fixed_values(key: str, shape: tuple[int, ...]) -> Tensor:
    """Signed values with magnitudes from 0.2 to 1, the same for the same key."""
    _STREAM.seed(zlib.crc32(key.encode()))
    values = _STREAM.uniform(0.2, 1.0, shape) * (2 * _STREAM.randint(2, size=shape) - 1)
    return torch.tensor(values, dtype=torch.float32)

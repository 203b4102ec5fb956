"""Building blocks with the initial weights that we use everywhere."""

from collections.abc import Callable, Sequence
from functools import partial

from torch import nn

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": partial(nn.ReLU, inplace=True),
    "mish": nn.Mish,
    "tanh": nn.Tanh,
}


def linear(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / inputs**0.5)
    nn.init.zeros_(layer.bias)
    return layer


def convolution(inputs: int, outputs: int, size: int, stride: int = 1, padding: int = 0) -> nn.Conv2d:
    """It has no bias, so that an empty place gives no features and the objects stand out from the start."""
    layer = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
    nn.init.kaiming_normal_(layer.weight)
    return layer


def dense_layers(inputs: int, widths: Sequence[int], activation: str) -> nn.Sequential:
    layers = nn.Sequential()
    for width in widths:
        layers.extend([linear(inputs, width), ACTIVATIONS[activation]()])
        inputs = width
    return layers

"""A small perceptron that is trained with PyTorch and run with NumPy. The last row of each layer is its bias."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

Layers = Sequence[Any]  # tensors in training, and arrays in play
_BLOCK, _FOLDS = 40, 6  # steps, and one block in so many is held out


def forward(layers: Layers, inputs: Any) -> Any:
    for layer in layers[:-1]:
        inputs = (inputs @ layer[:-1] + layer[-1]).clip(0)
    return inputs @ layers[-1][:-1] + layers[-1][-1]


def random_layers(widths: Sequence[int], rng: np.random.Generator) -> list[NDArray[np.float32]]:
    return [(rng.uniform(-1, 1, (wide + 1, out)) / wide**0.5).astype(np.float32) for wide, out in pairwise(widths)]


def held_out(steps: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which steps are kept for testing. They come in blocks, since neighbours are much alike."""
    return steps // _BLOCK % _FOLDS == 0


def train(
    start: Layers, loss: Callable[[Layers, torch.Tensor], torch.Tensor], batches: NDArray[np.int64]
) -> list[NDArray[np.float32]]:
    """The layers after one step of AdamW on the `loss` of each batch."""
    layers = [torch.tensor(layer, requires_grad=True) for layer in start]
    optimiser = torch.optim.AdamW(layers, 2e-2, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, len(batches))
    for batch in torch.from_numpy(batches):
        optimiser.zero_grad()
        loss(layers, batch).backward()
        optimiser.step()
        schedule.step()
    return [layer.detach().numpy() for layer in layers]

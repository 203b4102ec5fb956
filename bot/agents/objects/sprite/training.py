"""Training the sprite's detector on a path through a clip, and then on its own confirmed findings."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from bot.agents.objects.motion import Floats
from bot.agents.objects.sprite.clip import Clip
from bot.agents.objects.sprite.detector import FIELD, LAYERS, STRIDE, Sprite, SpriteDetector, forward, unflatten
from bot.agents.objects.sprite.discovery import crops_at

_CELLS = 4  # outputs across a crop
_SIDE = FIELD + (_CELLS - 1) * STRIDE
_UPDATES, _BATCH = 150, 48
_SEARCHED = 100  # pictures in which mistakes are looked for
_MISTAKES = 6  # in each


class Examples(NamedTuple):
    """Crops, and where the sprite's middle is from the first output of each."""

    crops: NDArray[np.uint8]
    places: Floats

    def joined(self, other: "Examples") -> "Examples":
        return Examples(np.concatenate([self.crops, other.crops]), np.concatenate([self.places, other.places]))


def new_sprite(size: Floats, rng: np.random.Generator) -> Sprite:
    layers = [
        (rng.normal(0, (1.5 / inputs) ** 0.5 / side, out * inputs * side**2), np.zeros(out))
        for out, inputs, side, _ in LAYERS
    ]
    return Sprite(
        np.concatenate([part for layer in layers for part in layer], dtype=np.float32), size, np.zeros((0, 0), bool)
    )


def follow(clip: Clip, sprite: Sprite) -> Floats:
    """The sprite's path, as the detector finds it."""
    detector = SpriteDetector(sprite)
    places = [detector.find(picture) for picture in clip.pictures]
    return np.array([(np.nan, np.nan) if place is None else place for place in places], np.float32)


def examples_along(
    clip: Clip, path: Floats, sprite: Sprite, rng: np.random.Generator
) -> tuple[Examples, NDArray[np.bool_]]:
    """Crops of the sprite, and of the places that the detector likes best elsewhere. Also the places to be blind to."""
    known, detector = np.flatnonzero(np.isfinite(path[:, 0])), SpriteDetector(sprite)
    searched = rng.choice(known, _SEARCHED)
    logits = np.array([detector.outputs(clip.pictures[step])[..., 0] for step in searched])
    cells = np.moveaxis(np.indices(logits.shape[1:])[::-1], 0, -1) * STRIDE
    logits[np.abs(cells - path[searched, None, None]).max(3) < max(2 * STRIDE, sprite.size.max() / 2)] = -99
    blind = (logits > -1).mean(0) > 0.2
    noisy = logits + rng.gumbel(size=logits.shape)
    worst = np.argpartition(-noisy.reshape(_SEARCHED, -1), min(_MISTAKES, blind.size - 1))[:, :_MISTAKES]
    own = rng.choice(known, worst.size)
    steps = np.concatenate([own, searched.repeat(worst.shape[1])])
    firsts = np.concatenate([path[own].round(), cells.reshape(-1, 2)[worst.ravel()]])
    firsts -= rng.integers(0, (_CELLS - 1) * STRIDE + 1, firsts.shape)
    return Examples(crops_at(clip.pictures, steps, firsts - FIELD // 2, _SIDE), path[steps] - firsts), blind


def train(sprite: Sprite, examples: Examples, rng: np.random.Generator) -> Sprite:
    weights = torch.tensor(sprite.weights, requires_grad=True)
    optimiser = torch.optim.Adam([weights], 4e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, _UPDATES)
    cells = np.moveaxis(np.indices((_CELLS, _CELLS))[::-1], 0, -1)
    offsets = torch.tensor(examples.places[:, None, None] / STRIDE - cells, dtype=torch.float32)
    for batch in rng.integers(len(offsets), size=(_UPDATES, _BATCH)):
        outputs, distances = forward(unflatten(weights), examples.crops[batch]), offsets[batch].abs().amax(3)
        # An output a little way off is neither right nor wrong.
        near, far = distances < 0.8, distances > 1.4
        errors = functional.binary_cross_entropy_with_logits(outputs[..., 0], near.float(), reduction="none")
        misses = functional.smooth_l1_loss(outputs[..., 1:], offsets[batch], reduction="none", beta=0.2).sum(3)
        optimiser.zero_grad()
        (errors * (2 * near + far) + misses * ~far).mean().backward()
        optimiser.step()
        schedule.step()
    return sprite._replace(weights=weights.detach().numpy())

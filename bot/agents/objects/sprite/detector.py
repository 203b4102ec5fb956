"""A small convolutional network that finds the player's sprite in a picture."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from bot.agents.objects.motion import Floats
from bot.core.pixels import Picture

# The outputs, inputs, kernel and stride of each layer. The last gives a logit, and the offset to the sprite's middle.
LAYERS = ((16, 3, 4, 2), (24, 16, 3, 2), (24, 24, 4, 1), (3, 24, 1, 1))
STRIDE, FIELD = 4, 20  # pixels between two outputs, and across what each of them sees
_SURE, _LIKELY = 0.5, -2.0  # the least logit anywhere, and near where the sprite just was
_NEAR = 1 / 8  # of the picture's longer side
_PATIENCE = 3  # steps for which the sprite's last place is worth searching


class Sprite(NamedTuple):
    """What is known of the player's sprite."""

    weights: Floats  # of the network, flattened
    size: Floats
    blind: NDArray[np.bool_]  # the outputs at which something else looks like it, such as a spare life


def unflatten(weights: torch.Tensor) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Each layer's kernels and biases."""
    parts = weights.split([size for out, inputs, side, _ in LAYERS for size in (out * inputs * side**2, out)])
    return [
        (kernels.view(out, side, side, inputs).permute(0, 3, 1, 2), biases)
        for (out, inputs, side, _), kernels, biases in zip(LAYERS, parts[::2], parts[1::2], strict=True)
    ]


def forward(layers: list[tuple[torch.Tensor, torch.Tensor]], pictures: NDArray[np.uint8]) -> torch.Tensor:
    """Pictures by rows by columns by 3."""
    values = torch.from_numpy(pictures).permute(0, 3, 1, 2).float().sub_(100).div_(64)
    for index, ((kernels, biases), (*_, stride)) in enumerate(zip(layers, LAYERS, strict=True)):
        values = functional.conv2d(values.relu() if index else values, kernels, biases, stride)
    return values.permute(0, 2, 3, 1)


class SpriteDetector:
    """Follows the sprite from picture to picture. It looks near the last place first, which costs far less."""

    def __init__(self, sprite: Sprite) -> None:
        self.sprite, self._layers = sprite, unflatten(torch.tensor(sprite.weights))
        self._place, self._unseen = np.zeros(2, np.float32), _PATIENCE

    def outputs(self, picture: Picture, rows: slice = slice(0, 9999), columns: slice = slice(0, 9999)) -> Floats:
        """The network's outputs, of which the one at a row and column is centred on `STRIDE` times those."""
        margin = FIELD // 2
        padded = np.asarray(cv2.copyMakeBorder(picture, margin, margin, margin, margin, cv2.BORDER_CONSTANT), np.uint8)
        part = tuple(slice(each.start * STRIDE, (each.stop - 1) * STRIDE + FIELD) for each in (rows, columns))
        return forward(self._layers, padded[part][None])[0].numpy()

    def find(self, picture: Picture) -> Floats | None:
        """The middle of the sprite."""
        found = None
        if self._unseen < _PATIENCE:
            reach = int(max(picture.shape) * _NEAR / STRIDE) + 1
            x, y = (slice(max(each - reach, 0), each + reach + 1) for each in (self._place // STRIDE).astype(int))
            found = self._peak(picture, y, x)
        if found is None or found[0] < _SURE:
            anywhere = self._peak(picture, slice(0, 9999), slice(0, 9999))
            found = anywhere if anywhere[0] > _SURE else found
        if found is None or found[0] < _LIKELY:
            self._unseen += 1
            return None
        self._place, self._unseen = found[1].clip(0, np.array(picture.shape[1::-1]) - 1), 0
        return self._place

    def box(self, picture: Picture) -> Floats | None:
        """The middle and size of the sprite, as the tracker takes them."""
        return None if (place := self.find(picture)) is None else np.concatenate([place, self.sprite.size])

    def _peak(self, picture: Picture, rows: slice, columns: slice) -> tuple[float, Floats]:
        outputs = self.outputs(picture, rows, columns)
        logits = outputs[..., 0]
        if self.sprite.blind[rows, columns].shape == logits.shape:
            logits[self.sprite.blind[rows, columns]] = -99
        row, column = np.unravel_index(logits.argmax(), logits.shape)
        y, x = np.mgrid[
            max(row - 1, 0) : min(row + 2, len(logits)), max(column - 1, 0) : min(column + 2, logits.shape[1])
        ]
        votes = (np.dstack([x + columns.start, y + rows.start]) + outputs[y, x, 1:]) * STRIDE
        weights = 1 / (1 + np.exp(-logits[y, x].clip(-30, 30)))
        return float(logits[row, column]), np.average(votes.reshape(-1, 2), 0, weights.ravel()).astype(np.float32)

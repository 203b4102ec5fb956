"""A pointer head whose logits are read off the feature map, so that one lesson serves every position."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bot.core.spec import GameSpec, PointerHead
from bot.nets.attention import cell_places
from bot.nets.encoders import PictureEncoder
from bot.nets.layers import linear

REACH = 5  # cells to the side that a whole column or row takes in
DENSE_SHARE = 0.1


class GridAxis(nn.Module):
    """Resamples one axis of the map to one axis of the grid. Grid cells outside the view take the nearest edge."""

    centres: Tensor
    positions: Tensor
    fixed: Tensor

    def __init__(self, count: int, start: float, length: float, cells: int) -> None:
        """`start` and `length` are in the map's cells."""
        super().__init__()
        step = length / count
        self.parts = min(4, max(1, math.ceil(1 / step - 0.25)))  # of a map cell, when the grid is the finer
        self._radius = max(step * 0.75, 1 / self.parts)
        self.register_buffer("centres", start + (torch.arange(count) + 0.5) * step, persistent=False)
        self.register_buffer("positions", (torch.arange(cells * self.parts) + 0.5) / self.parts, persistent=False)
        self.register_buffer("fixed", self._weights(self.centres), persistent=False)

    def forward(self, shifts: Tensor | None) -> Tensor:
        """A (count, cells * parts) matrix, or one for each shift."""
        return self.fixed if shifts is None else self._weights(self.centres + shifts[:, None])

    def _weights(self, centres: Tensor) -> Tensor:
        centres = centres.clamp(self.positions[0], self.positions[-1])
        weights = (self._radius - (centres[..., None] - self.positions).abs()).relu()
        return weights / weights.sum(-1, keepdim=True)


class PointerLayer(nn.Module):
    """A cell's logit adds up what is near it, what is in its column and row, and a little of the whole picture."""

    places: Tensor

    def __init__(self, head: PointerHead, spec: GameSpec, encoder: PictureEncoder, inputs: int) -> None:
        super().__init__()
        self.turns = head.rotate // 90 % 4
        self._stride = encoder.stride
        channels, height, width = encoder.channels, encoder.height, encoder.width
        # Padding lies right of and below the view, and turns with it.
        view_height, view_width = (pixels / encoder.stride for pixels in spec.frame_shape[1:])
        left = top = 0.0
        for _ in range(self.turns):
            left, top = top, width - left - view_width
            height, width, view_height, view_width = width, height, view_width, view_height
        x, y, area_width, area_height = head.area
        self.across = GridAxis(head.columns, left + x * view_width, area_width * view_width, width)
        self.down = GridAxis(head.rows, top + y * view_height, area_height * view_height, height)
        self.register_buffer("places", cell_places(height, width), persistent=False)
        self.grid = (head.rows, head.columns)
        self.dense = linear(inputs, head.rows + head.columns, gain=0)
        self.readouts = nn.ModuleDict()
        if head.columns > 1:
            self.readouts["column"] = nn.Linear(height * channels, REACH * self.across.parts, bias=False)
        if head.rows > 1:
            self.readouts["row"] = nn.Linear(width * channels, REACH * self.down.parts, bias=False)
        if head.columns > 1 and head.rows > 1:
            self.readouts["near"] = nn.Conv2d(channels, self.down.parts * self.across.parts, 3, padding=1, bias=False)
            self.context = linear(inputs, 3 * channels, gain=0)
        for weight in self.readouts.parameters():
            nn.init.zeros_(weight)

    def forward(self, features: Tensor, cells: Tensor, shifts: Tensor | None) -> Tensor:
        """`shifts` is (batch, 2): the pixels by which augmentation moved each picture right and down."""
        shift_x, shift_y = (None, None) if shifts is None else self._turned(shifts / self._stride)
        across, down = self.across(shift_x), self.down(shift_y)
        if self.turns:
            cells = cells.rot90(self.turns, (2, 3))
        cells = cells.permute(0, 2, 3, 1)
        by_row, by_column = (DENSE_SHARE * self.dense(features))[:, :, None].split(self.grid, 1)
        if "column" in self.readouts:
            by_column = by_column + across @ spread_votes(self.readouts["column"](cells.transpose(1, 2).flatten(2)))
        if "row" in self.readouts:
            by_row = by_row + down @ spread_votes(self.readouts["row"](cells.flatten(2)))
        if "near" not in self.readouts:
            return (by_row + by_column.mT).flatten(1)
        return (DENSE_SHARE * (by_row + by_column.mT) + down @ self._near(features, cells) @ across.mT).flatten(1)

    def output_layers(self) -> list[nn.Module]:
        return [self.dense, self.readouts]

    def _near(self, features: Tensor, cells: Tensor) -> Tensor:
        # The whole picture and a cell's place decide how much each feature counts: "the lowest one", say.
        context = (DENSE_SHARE * self.context(features)).unflatten(1, (3, -1))
        emphasis = 1 + context[:, :1] + self.places @ context[:, 1:]
        parts = self.readouts["near"]((cells * emphasis.view(cells.shape)).permute(0, 3, 1, 2))
        batch, _, height, width = parts.shape
        parts = parts.unflatten(1, (self.down.parts, self.across.parts)).permute(0, 3, 1, 4, 2)
        return 4 * parts.reshape(batch, height * self.down.parts, width * self.across.parts)

    def _turned(self, shifts: Tensor) -> tuple[Tensor, Tensor]:
        x, y = shifts.unbind(1)
        for _ in range(self.turns):
            x, y = y, -x
        return x, y


def spread_votes(votes: Tensor) -> Tensor:
    """Each line of cells votes for itself and its neighbours: (batch, lines, REACH * parts) to (batch, places, 1)."""
    lines = votes.shape[1]
    padded = F.pad(votes.unflatten(2, (REACH, -1)), (0, 0, 0, 0, REACH // 2, REACH // 2))
    return padded.unfold(1, lines, 1).diagonal(dim1=1, dim2=2).sum(-1).mT.reshape(len(votes), -1, 1)

"""What the Q-function sees: the player, its last actions, and the things nearest to it."""

from typing import NamedTuple

import numpy as np
import torch

from bot.agents.objects.following import PlayerState
from bot.agents.objects.motion import Floats, Motion
from bot.tracking.table import APPEARANCE, POSITION, SIZE, VELOCITY, Objects, picture_size, present

PAST = 3  # actions that it is told of, since they may still be taking effect
THING_INPUTS, PLAYER_INPUTS = 17, 6
_NEAREST = 8
_SOON = 10  # steps
_USUAL_APPEARANCE = np.array([2, 2, 2, 0, 2, 2, 4], np.float32)


class Surroundings(NamedTuple):
    """The Q-function's inputs at each of many steps."""

    things: torch.Tensor  # steps by things by inputs. The first input says how near each is, and is 0 for none
    player: torch.Tensor  # its place, speed, size and last actions

    def at(self, steps: torch.Tensor | slice) -> "Surroundings":
        return Surroundings(self.things[steps], self.player[steps])


def surroundings(objects: Objects, player: PlayerState, past: Floats, motion: Motion) -> Surroundings:
    """For each of many steps. `past` holds the `ActionSet.codes` of the `PAST` actions, each for all the steps."""
    steps = np.arange(len(objects))
    offsets = objects[..., POSITION] - player.position[:, None]
    reach = (objects[..., SIZE] + player.size[:, None]) / 2
    gaps = np.abs(offsets) - reach
    # What keeps out of the player's area, such as a score, would only help the network to learn its memory by heart.
    beyond = np.abs(objects[..., POSITION] - (motion.low + motion.high) / 2) - (motion.high - motion.low) / 2 - reach
    near = beyond < 2 + _SOON * (np.abs(objects[..., VELOCITY]) - 0.5).clip(0)
    matters = present(objects) & near[..., 0] & near[..., 1]
    gaps = np.where(matters, np.maximum(gaps[..., 0], gaps[..., 1]).clip(0), np.inf)
    gaps[steps, player.slot] = np.inf
    nearest = steps[:, None], np.argpartition(gaps, _NEAREST, axis=1)[:, :_NEAREST]
    rows, offsets = objects[nearest].astype(np.float32), offsets[nearest]
    nearness = 1 / (1 + gaps[nearest][..., None] / np.array([50, 8], np.float32))
    # Offsets come at several scales, so that both a pixel and half the picture can matter.
    movement = np.concatenate([offsets / 12, offsets / 50, np.abs(offsets) / 25, rows[..., VELOCITY] / 4], 2)
    things = np.concatenate([nearness, 2 * np.tanh(movement), (rows[..., APPEARANCE] - _USUAL_APPEARANCE) / 2], 2)
    place = 4 * player.position / picture_size(objects) - 2
    own = np.column_stack([place, 2 * np.tanh(player.velocity / 4), np.log(player.size / 10), *past])
    return Surroundings(*(torch.as_tensor(each, dtype=torch.float32) for each in (things, own)))

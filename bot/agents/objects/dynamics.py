"""A small network that predicts the player's next move among solid things, where a small error misses a landing.

It holds what the linear model cannot, such as a jump that goes higher while its key is held.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, Motion, followed_steps
from bot.agents.objects.solids import SLACK, within_room

_WIDTH, _BATCH, _UPDATES = 32, 256, 800
_FEWEST_STEPS = 400


class Dynamics(NamedTuple):
    """A perceptron with two hidden layers. The last row of each layer is its bias."""

    first: Floats
    second: Floats
    last: Floats

    def move(self, motion: Motion, player: PlayerState, codes: Floats) -> Floats:
        """From many states. `codes` are of the action before the acting one, of that one, and of the next if sent."""
        return within_room(player.velocity + _forward(self, _inputs(motion, player, codes)) * motion.speed, player)


def fit_dynamics(
    history: History, player: PlayerState, motion: Motion, actions: ActionSet, rng: np.random.Generator
) -> Dynamics | None:
    """None while there is too little play to learn from."""
    if len(steps := followed_steps(history, player)) < _FEWEST_STEPS:
        return None
    sent = np.array([history.actions[history.earlier(max(int(motion.delay) + age, 0))[steps]] for age in (1, 0, -1)])
    inputs = torch.from_numpy(_inputs(motion, player.at(steps), actions.codes[actions.combination_of(sent)]))
    moved = player.position[steps + 1] - player.position[steps] - player.scroll[steps + 1]
    targets = torch.tensor((moved - player.velocity[steps]) / motion.speed, dtype=torch.float32)
    layers = [
        torch.tensor(rng.uniform(-1, 1, (wide + 1, out)) / wide**0.5, dtype=torch.float32, requires_grad=True)
        for wide, out in pairwise((inputs.shape[1], _WIDTH, _WIDTH, 2))
    ]
    optimiser = torch.optim.AdamW(layers, 2e-2, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, _UPDATES)
    for batch in torch.from_numpy(rng.integers(len(steps), size=(_UPDATES, _BATCH))):
        optimiser.zero_grad()
        torch.nn.functional.smooth_l1_loss(_forward(layers, inputs[batch]), targets[batch], beta=0.2).backward()
        optimiser.step()
        schedule.step()
    return Dynamics(*(layer.detach().numpy() for layer in layers))


def _forward(layers: Sequence[Any], inputs: Any) -> Any:
    """With tensors in training, and with arrays in play."""
    for layer in layers[:-1]:
        inputs = (inputs @ layer[:-1] + layer[-1]).clip(0)
    return inputs @ layers[-1][:-1] + layers[-1][-1]


def _inputs(motion: Motion, player: PlayerState, codes: Floats) -> Floats:
    room = np.minimum(player.room, np.concatenate([player.position - motion.low, motion.high - player.position], 1))
    state = np.concatenate([player.velocity, player.drift, room], 1) / np.tile(motion.speed, 4)
    return np.concatenate([state.clip(-1.5, 1.5), room <= SLACK, *codes], 1, dtype=np.float32)

"""The Q-function's network, and the advice that it gives in play."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import PlayerState
from bot.agents.objects.motion import Floats, Motion
from bot.agents.objects.q_function.inputs import PAST, PLAYER_INPUTS, THING_INPUTS, Surroundings, surroundings
from bot.tracking.table import Objects

_WIDTH, _HIDDEN = 48, 96


class QFunction(NamedTuple):
    """A trained network, and how well it has foreseen steps that it had not been trained on yet."""

    weights: Floats  # flattened. Checkpoints hold them, so a change of the layers needs a migration
    record: Floats  # running sums: of foreseen advantages times the real ones, and times themselves
    trust: Floats  # how much its advice counts, from 0 to 1


class QNetwork:
    """A deep set with a dueling head. The advantage of a combination of keys is the sum of one term for each key."""

    def __init__(self, actions: ActionSet, weights: Floats) -> None:
        self._actions, self._codes = actions, torch.tensor(actions.codes - actions.codes.mean(0))
        shapes = _shapes(actions)
        parts = torch.tensor(weights).split([out * inputs for out, inputs in shapes])
        self.layers = [part.view(shape).clone() for part, shape in zip(parts, shapes, strict=True)]

    def __call__(self, inputs: Surroundings) -> tuple[torch.Tensor, torch.Tensor]:
        """The value of each step, and the advantage of each combination at it."""
        thing, context, second, hidden, last = self.layers
        own = functional.pad(inputs.player, (0, 1), value=1)  # the 1 gives the layers that take it a bias
        things = (functional.linear(inputs.things, thing) + functional.linear(own, context)[:, None]).relu()
        things = functional.linear(things, second).relu() * inputs.things[..., :1]
        features = functional.linear(torch.cat([things.amax(1), things.mean(1), own], 1), hidden)
        outputs = functional.linear(functional.layer_norm(features, (_HIDDEN,)).relu(), last) / 4
        return outputs[:, 0], outputs @ self._codes.T

    def advantages(self, objects: Objects, player: PlayerState, past: NDArray[np.int64], motion: Motion) -> Floats:
        """Of each combination, at one step. `past` ends with the last action."""
        codes = self._actions.codes[self._actions.combination_of(past[-PAST:])]
        one_step = PlayerState._make(each[None] for each in player)  # type: ignore[index]
        return self(surroundings(objects[None], one_step, codes[:, None], motion))[1][0].numpy()

    def weights(self) -> Floats:
        return torch.cat([layer.detach().ravel() for layer in self.layers]).numpy()


def new_q_function(actions: ActionSet, rng: np.random.Generator) -> QFunction:
    layers = [rng.uniform(-1, 1, out * inputs) / inputs**0.5 for out, inputs in _shapes(actions)]
    layers[-1] *= 0
    return QFunction(np.concatenate(layers, dtype=np.float32), np.zeros(2, np.float32), np.zeros((), np.float32))


def _shapes(actions: ActionSet) -> list[tuple[int, int]]:
    """The outputs and inputs of each layer."""
    codes = actions.codes.shape[1]
    own = PLAYER_INPUTS + PAST * codes + 1
    return [(_WIDTH, THING_INPUTS), (_WIDTH, own), (_WIDTH, _WIDTH), (_HIDDEN, 2 * _WIDTH + own), (codes, _HIDDEN)]

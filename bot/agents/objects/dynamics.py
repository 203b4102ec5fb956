"""A small network that predicts the player's moves, trained on its own roll-outs.

It holds what the linear model cannot, such as a jump that goes higher while its key is held, or a key that takes
effect partway through a step.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import FAR, PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, Motion, acting, followed_steps
from bot.agents.objects.perceptron import Layers, forward, held_out, random_layers, train
from bot.agents.objects.solids import SLACK, within_room

# The actions that it sees, in steps before the acting one. Networks of earlier releases have only the first three.
LAGS = np.array([1, 0, -1, 2, 3, -2])
_WIDTH = 32
_FEWEST_STEPS = 400
_TESTED = 8  # steps of a roll-out
_BETTER = 0.8  # of the linear model's error
_LEAP = 4  # brisk moves


class _Training(NamedTuple):
    updates: int
    batch: int
    steps: int  # of a roll-out
    give: float  # the share of a move through a wall that is kept, so that it has a gradient


# One step's error is mostly the jitter of frames, and a few in a row show the physics.
# But among solid things, a roll-out that strays meets other things than the player did.
_IN_THE_OPEN, _AMONG_SOLIDS = _Training(400, 128, 4, 0.1), _Training(800, 256, 1, 1)


class Dynamics(NamedTuple):
    """A perceptron with two hidden layers."""

    first: Floats
    second: Floats
    last: Floats

    def move(self, motion: Motion, player: PlayerState, codes: Floats) -> Floats:
        """From many states. `codes` are of the actions at `LAGS`, or of the newest where one was not yet sent."""
        state = np.concatenate([player.velocity, player.drift, _room(motion, player)], 1)
        inputs = _inputs(np, state, np.tile(motion.speed, 4), codes)[:, : len(self.first) - 1]
        return within_room(player.velocity + forward(self, inputs.astype(np.float32)) * motion.speed, player)


def fit_dynamics(
    history: History,
    player: PlayerState,
    motion: Motion,
    actions: ActionSet,
    rng: np.random.Generator,
    had_one: bool = False,
) -> Dynamics | None:
    """None while there is too little play to learn from, or if the linear model foresees about as well.

    Among solid things it is always kept, since a small error there misses a landing. If the last model `had_one`,
    any lead is enough: good play avoids the very moves that the linear model gets wrong.
    """
    moved = np.roll(player.position - player.scroll, -1, axis=0) - player.position
    sent = np.array([history.actions[history.earlier(max(int(motion.delay) + lag, 0))] for lag in LAGS])
    codes, steps = actions.codes[actions.combination_of(sent)], followed_steps(history, player)
    if (player.room < FAR).any():
        return _train(motion, player, codes, moved, steps, _AMONG_SOLIDS, rng) if len(steps) >= _FEWEST_STEPS else None
    starts = _smooth_starts(steps, np.abs(moved).max(1) / motion.speed.max())
    tested = held_out(starts)
    if len(starts) < _FEWEST_STEPS or tested.all() or not tested.any():
        return None
    dynamics = _train(motion, player, codes, moved, starts[~tested], _IN_THE_OPEN, rng)
    keys, targets = acting(history, actions, int(motion.delay))
    error = partial(_error, motion, player, moved, starts[tested])
    learnt = error(lambda state, at: dynamics.move(motion, state, codes[:, at]))
    linear = error(lambda state, at: motion.move(state, keys[:, at], targets[:, at]))
    return dynamics if learnt < (1 if had_one else _BETTER) * linear else None


def _smooth_starts(followed: NDArray[np.int64], lengths: Floats) -> NDArray[np.int64]:
    """The steps from which the player was `followed` through a whole roll-out, and did not lie still throughout."""
    smooth = np.isin(np.arange(len(lengths)), followed) & (lengths < _LEAP)
    ahead = (np.arange(len(lengths)) + np.arange(-1, _TESTED)[:, None]).clip(0, len(lengths) - 1)
    return np.flatnonzero(smooth[ahead].all(0) & lengths[ahead].any(0))


def _train(
    motion: Motion,
    player: PlayerState,
    codes: Floats,
    moved: Floats,
    starts: NDArray,
    training: _Training,
    rng: np.random.Generator,
) -> Dynamics:
    speed, units, velocities, drifts, rooms, keys, moves = (
        torch.tensor(each, dtype=torch.float32)
        for each in (
            motion.speed,
            np.tile(motion.speed, 4),
            player.velocity,
            player.drift,
            _room(motion, player),
            codes,
            moved,
        )
    )

    def loss(layers: Layers, batch: torch.Tensor) -> torch.Tensor:
        velocity, drift, astray, errors = velocities[batch], drifts[batch], torch.zeros(len(batch), 2), []
        for steps in batch + torch.arange(training.steps)[:, None]:
            room = rooms[steps] + torch.cat([astray, -astray], 1)
            inputs = _inputs(torch, torch.cat([velocity, drift, room], 1), units, keys[:, steps])
            wanted = velocity + forward(layers, inputs) * speed
            velocity = torch.lerp(wanted.clip(-room[:, :2], room[:, 2:]), wanted, training.give)
            drift, astray = (drift + velocity) / 2, astray + velocity - moves[steps]
            errors.append(astray / speed.clip(speed.max() / 3))
        error = torch.stack(errors)
        return torch.nn.functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.2)

    start = random_layers((12 + len(LAGS) * codes.shape[-1], _WIDTH, _WIDTH, 2), rng)
    return Dynamics(*train(start, loss, rng.choice(starts, (training.updates, training.batch))))


def _error(
    motion: Motion, player: PlayerState, moved: Floats, starts: NDArray, move: Callable[[PlayerState, NDArray], Floats]
) -> float:
    """How far roll-outs from the `starts` end from where the player went, in pixels."""
    state, astray = player.at(starts), np.zeros_like(moved[starts])
    for steps in starts + np.arange(_TESTED)[:, None]:
        state = state._replace(position=player.position[steps] + astray)
        velocity = (state.position + move(state, steps)).clip(motion.low, motion.high) - state.position
        state = state._replace(velocity=velocity, drift=(state.drift + velocity) / 2)
        astray += velocity - moved[steps]
    return float(np.abs(astray).sum(1).mean())


def _room(motion: Motion, player: PlayerState) -> Floats:
    """To the nearest solid thing or edge, each way."""
    return np.minimum(player.room, np.concatenate([player.position - motion.low, motion.high - player.position], 1))


def _inputs(library: Any, state: Any, units: Any, codes: Any) -> Any:
    """`library` is NumPy or PyTorch. `state` is the velocity, the drift and the room."""
    return library.concatenate([(state / units).clip(-1.5, 1.5), state[:, 4:] <= SLACK, *codes], 1)

"""What the shots fired along each plan would hit. Points and velocities are complex numbers here."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import WALKING, PlayerState
from bot.agents.objects.motion import Floats, Motion, as_complex
from bot.agents.objects.shots import Shots
from bot.tracking.table import POSITION, SIZE, VELOCITY, Objects

_MOST_TARGETS = 8

Pointing = NDArray[np.complex64]  # which way a player that turns would point, at each step of each plan


def choose_targets(
    rows: Objects, values: Floats, shots: Shots, motion: Motion, player: PlayerState, path: Floats, is_steered: bool
) -> NDArray[np.int64]:
    """The few `rows` that are most worth a shot, for their distance."""
    if not shots.turns and not is_steered:  # what it cannot line up must not crowd out the rest
        ahead = rows[:, POSITION] @ shots.velocity > (path @ shots.velocity).min()
        values = values * (ahead & shots.may_hit(rows, motion))
    distances = np.abs(rows[:, POSITION] - player.position).sum(1)
    return np.argsort(-values / (40 + distances), kind="stable")[: min(_MOST_TARGETS, (values > 0).sum())]


def hit_chances(
    targets: Objects,
    strays: Floats,
    shots: Shots,
    player: PlayerState,
    path: Floats,
    pointing: Pointing | None,
    steps: NDArray[np.int64],
) -> Floats:
    """Of a shot fired at each of these `steps`, as steps by targets by plans. A late hit counts for less.

    `strays` are how far each target will be from a straight course, at each step from now.
    """
    velocities, times = as_complex(targets[:, VELOCITY])[:, None], (steps[:, None, None] + 1).astype(np.float32)
    offsets = as_complex(targets[:, POSITION])[:, None] + velocities * times - as_complex(path[steps])[:, None]
    closing = _flights(shots, player, path, pointing, steps) - velocities + np.complex64(1e-3)
    seen_from_shot = offsets / closing  # the time to pass the target, and the miss in the same units
    if strays.any():
        passing = (times + seen_from_shot.real).clip(0, len(strays) - 1).astype(np.int64)
        seen_from_shot += as_complex(strays)[passing, np.arange(len(targets))[:, None]] / closing
    flown, misses = seen_from_shot.real, np.abs(seen_from_shot.imag) * np.abs(closing)
    sideways = np.abs(shots.velocity[::-1]) / np.abs(shots.velocity).sum()
    widths = ((targets[:, SIZE] + shots.size) @ sideways / 2)[:, None]
    return np.asarray(widths / (widths + 2 * (misses - widths / 2).clip(0)) * (flown > 0) / (1 + np.abs(flown) / 20))


def _flights(
    shots: Shots, player: PlayerState, path: Floats, pointing: Pointing | None, steps: NDArray[np.int64]
) -> NDArray[np.complex64]:
    """The velocities of the shots."""
    flight = as_complex(shots.velocity[None])
    if pointing is not None:
        return (flight * pointing + np.diff(as_complex(path), axis=0, prepend=as_complex(path[:1])))[steps, None]
    if shots.follows:
        return flight * _ways(path, player)[steps, None]
    if shots.turns:
        across = np.diff(path[..., 0], axis=0, prepend=player.position[0]) + 0.5 * player.facing
        latest = np.maximum.accumulate((np.abs(across) > WALKING) * np.arange(1, len(path) + 1)[:, None])
        facing = np.where(latest > 0, np.sign(np.take_along_axis(across, latest - 1, 0)), player.facing)
        return (flight.real * facing[steps, None] + 1j * flight.imag).astype(np.complex64)
    return flight


def _ways(path: Floats, player: PlayerState) -> Pointing:
    """The way that the player last moved, at each step of each plan."""
    starts = np.array([player.position - 2 * WALKING * player.way, player.position])[:, None].repeat(path.shape[1], 1)
    moves = np.diff(as_complex(np.concatenate([starts, path])), axis=0)
    latest = np.maximum.accumulate((np.abs(moves) > WALKING) * np.arange(len(moves))[:, None])
    ways = np.take_along_axis(moves, latest[1:], 0)
    return np.asarray(ways / np.abs(ways))

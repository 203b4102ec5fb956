"""Lost lives that the game does not report. They show in how the player goes and comes back."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, followed_steps
from bot.tracking.table import picture_size

_FEWEST, _MOST_CENTRES = 3, 200
_LEAST_SHARE = 0.4  # of the player's leaps or absences, which must be alike
_LONG_GONE = 20  # steps
_ALIKE = 0.12  # of their length: absences that differ by less
_WON = 2  # steps: a gain so near the player's going may have ended the level
_AT_EDGE = 0.15  # of the picture


def with_respawns(history: History, player: PlayerState) -> History:
    """Marks a lost life before each respawn, if the game tells of no loss but its end."""
    if history.lives_lost.any() or (history.rewards[~history.terminated] < 0).any() or not player.velocity.any():
        return history
    lives_lost = history.lives_lost.copy()
    lives_lost[_respawns(history, player) - 1] = True
    return history._replace(lives_lost=lives_lost)


def _respawns(history: History, player: PlayerState) -> NDArray[np.int64]:
    """The steps at which the player came back at the usual place, or after the usual long time."""
    speed = np.quantile(np.abs(player.velocity[player.velocity.any(1)]), 0.9, axis=0)
    near, size = np.median(player.size[player.slot >= 0], axis=0) / 2 + speed, picture_size(history.objects[-1])
    went, came = _breaks(history, player, speed)
    departures, arrivals, gaps = player.position[went], player.position[came], came - went
    distances = np.abs(arrivals - departures)
    wraps = (distances > (1 - 2 * _AT_EDGE) * size).any(1) & (distances < near).any(1)
    outside = [np.column_stack([each, size - each]) < np.tile(near, 2) for each in (departures, arrivals)]
    gone = (gaps > _LONG_GONE) & ~(outside[0] & outside[1]).any(1)  # a high jump may leave the picture
    leapt = (distances > near + 1.5 * speed * gaps[:, None] * ~gone[:, None]).any(1) & ~wraps
    respawned = _usual(leapt, arrivals, near) | _usual(gone, np.log(gaps)[:, None], _ALIKE)
    won = np.convolve(history.rewards > 0, np.ones(2 * _WON + 1), "same")[went] > 0
    return np.asarray(came[respawned & ~won])


def _breaks(history: History, player: PlayerState, speed: Floats) -> tuple[NDArray[np.int64], ...]:
    """The steps before and after each break in the player's smooth path."""
    steps = followed_steps(history, player)
    moves = np.abs(player.position[np.column_stack([steps - 1, steps + 1])] - player.position[steps, None])
    steps = steps[(moves < 2 * speed + 3).all((1, 2))]
    went, came = steps[:-1] + 1, steps[1:] - 1
    broken = (came > went) & (history.stretch[came] == history.stretch[went])
    return went[broken], came[broken]


def _usual(among: NDArray[np.bool_], points: NDArray, reach: Floats | float) -> NDArray[np.bool_]:
    """The largest cluster `among` the points, if it holds enough of them."""
    alike = (np.abs(points[among][-_MOST_CENTRES:, None] - points[among]) < reach).all(2)
    usual = np.zeros_like(among)
    if alike.sum(1).max(initial=0) >= max(_FEWEST, _LEAST_SHARE * among.sum()):
        usual[among] = alike[alike.sum(1).argmax()]
    return usual

"""Where it pays to be, and which way it pays to go."""

import numpy as np

from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats
from bot.agents.objects.outcomes import Outcomes
from bot.tracking.table import picture_size

_FEWEST_GAINS = 6


def fit_home(player: PlayerState, outcomes: Outcomes, good_touches: Floats) -> Floats:
    """The mean place of its good touches, or of its gains where those do not come from touching.

    There is none while nothing pays, or the player would wait for ever where it was once lucky.
    """
    gains = (outcomes.gains - np.median(outcomes.gains)).clip(0)
    weights = good_touches if good_touches.sum() > 0.3 * gains.sum() else gains * (player.slot >= 0)
    if not weights.any() or outcomes.is_barren:
        return np.zeros(3, np.float32)
    home = np.average(player.position, 0, weights)
    distances = np.abs(player.position - home).sum(1)
    nearer = 1 - np.average(distances, 0, weights) / (distances[player.slot >= 0].mean() + 1)
    return np.array([*home, max(0.1, nearer * (1 - 1 / np.count_nonzero(weights)))], np.float32)


def fit_progress(history: History, player: PlayerState, scrolling: Floats, gains: Floats) -> Floats:
    """What a pixel of travel along each axis is worth, in a game that pays for climbing or for getting further.

    It is nothing unless the ground scrolls, and the player has gone the same way from nearly every gain to the next.
    """
    paid = np.flatnonzero((gains > np.median(gains)) & (player.slot >= 0))
    in_one_game = np.diff(history.stretch[paid]) == 0
    travel = np.diff((player.position - scrolling.cumsum(0))[paid], axis=0)[in_one_game]
    if len(travel) < _FEWEST_GAINS:
        return np.zeros(2, np.float32)
    steady = np.abs(np.sign(np.round(travel / 4)).mean(0)) > 0.6 + 1 / len(travel) ** 0.5
    steady &= np.abs(scrolling.sum(0)) > 0.5 * np.abs(scrolling).sum(0)
    typical = np.median(travel, axis=0)
    most = 1 / picture_size(history.objects[-1])  # or it would give a life to get a little further
    return np.asarray((steady * gains[paid].mean() * typical / (typical**2 + 1)).clip(-most, most), np.float32)

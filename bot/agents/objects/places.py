"""Where it pays to be, where it is dangerous, and which way it pays to go."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.contacts import EDGES
from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats
from bot.agents.objects.outcomes import Outcomes

_FEWEST_GAINS = 6
HAZARD_BANDS = 16  # across the picture, on each axis
_UNKNOWN_HAZARD, _PRIOR_LOSSES = 0.7, 2  # of the mean: what is expected of a new place, and how firmly


def fit_home(player: PlayerState, outcomes: Outcomes, good_touches: Floats) -> Floats:
    """The mean place of its good touches, or of its gains where those do not come from touching."""
    gains = (outcomes.gains - np.median(outcomes.gains)).clip(0)
    weights = good_touches if good_touches.sum() > 0.3 * gains.sum() else gains * (player.slot >= 0)
    if not weights.any():
        return np.zeros(3, np.float32)
    home = np.average(player.position, 0, weights)
    distances = np.abs(player.position - home).sum(1)
    nearer = 1 - np.average(distances, 0, weights) / (distances[player.slot >= 0].mean() + 1)
    return np.array([*home, max(0.1, nearer * (1 - 1 / np.count_nonzero(weights)))], np.float32)


def fit_hazards(player: PlayerState, outcomes: Outcomes, kinds: int, size: Floats) -> Floats:
    """The losses a step that nothing in sight explains, as a factor for each band of x and for each band of y.

    They come from things that appear too near to be dodged, or that the tracker does not show.
    """
    shares = outcomes.blame.shares
    unexplained = 1 - shares.sum(1) + shares[:, kinds : kinds + EDGES].sum(1)
    mean = unexplained.sum() / len(player.slot)
    bands = hazard_bands(player.position, size)
    near = np.exp(-np.square(np.subtract.outer(*[np.arange(HAZARD_BANDS)] * 2)) / 2)
    losses = [near @ np.bincount(each[outcomes.blame.causes], unexplained, HAZARD_BANDS) for each in bands.T]
    steps = [near @ np.bincount(each, ~outcomes.dying, HAZARD_BANDS) for each in bands.T]
    ratios = (np.array(losses) + _UNKNOWN_HAZARD * _PRIOR_LOSSES) / (mean * np.array(steps) + _PRIOR_LOSSES)
    return np.asarray(ratios * np.sqrt(mean), np.float32)


def hazard_bands(places: Floats, size: Floats) -> NDArray[np.int64]:
    return (places * (HAZARD_BANDS / size)).astype(np.int64).clip(0, HAZARD_BANDS - 1)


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
    return np.asarray(steady * gains[paid].mean() * typical / (typical**2 + 1), np.float32)

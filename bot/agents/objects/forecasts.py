"""A small network that forecasts how far each object will stray from its plain course.

It learns what `Courses` cannot hold: things that swerve or turn back, and sprites that seem to move as they change
their pose.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from bot.agents.objects.courses import Courses
from bot.agents.objects.following import PlayerState
from bot.agents.objects.kinds import MAX_KINDS
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats
from bot.agents.objects.perceptron import Layers, forward, held_out, random_layers, train
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import AGE, POSITION, SIZE, TRACK, VELOCITY, Objects, picture_size

LOOK_BACK = (1, 2, 4, 8)  # the steps ago at which it sees where a thing was
_AHEAD = np.array([1, 2, 4, 7, 10, 15, 21])  # the steps that it forecasts. Those between are interpolated
FORECAST_STEPS = 26  # beyond the end of any plan
_SHARES = np.array([np.interp(range(FORECAST_STEPS + 1), [0, *_AHEAD], [0, *each]) for each in np.eye(len(_AHEAD))])
_WIDTH, _UPDATES, _BATCH = 48, 400, 256
_SAMPLES, _FEWEST_SIGHTINGS, _FEWEST_TESTS = 12_000, 60, 20  # the last two are of a kind
_FEWEST_STEPS = 800
_STRAYING = 0.1  # of a brisk move, for each step: the mean error of plain courses that is worth any training
_BETTER = 0.85  # of the plain course's error


class Forecaster(NamedTuple):
    """A perceptron with two hidden layers."""

    first: Floats
    second: Floats
    last: Floats
    speed: Floats  # a brisk move, in pixels: the unit of its inputs and outputs
    trusted: NDArray[np.bool_]  # the kinds for which it clearly beat the plain course, on play that it had not seen

    def strays(self, rows: Objects, kinds: NDArray[np.int64], tables: Sequence[Objects]) -> Floats:
        """Steps by objects by 2, beginning with now. `tables` are the latest, from the one that `rows` are of."""
        earlier = [tables[min(lag, len(tables) - 1)][None] for lag in LOOK_BACK]
        outputs = forward(self[:3], _inputs(rows, kinds, earlier, self.speed)) * self.trusted[kinds, None]
        strays = outputs.reshape(len(rows), len(_AHEAD), 2) * _units(self.speed)
        return np.tensordot(_SHARES, strays, (0, 1)).astype(np.float32)


def fit_forecaster(
    history: History,
    sightings: Sightings,
    player: PlayerState,
    courses: Courses,
    interest: Floats,
    rng: np.random.Generator,
) -> Forecaster | None:
    """`interest` says how much each kind matters. None if the plain courses do about as well for all that do."""
    if len(history.stretch) < _FEWEST_STEPS:
        return None
    rows, kinds, steps = sightings.rows, sightings.kinds, sightings.steps
    apart = np.abs(rows[:, POSITION] - player.position[steps]) - (rows[:, SIZE] + player.size[steps]) / 2
    # What follows a touch depends on what the player did.
    free = (apart.max(1) > 2) & (player.slot >= 0)[steps] & (sightings.next >= 0) & ~_leaps(sightings)
    counts = np.bincount(kinds[free], minlength=len(interest))
    chances = free * (interest * (counts >= _FEWEST_SIGHTINGS) / np.sqrt(counts + 1.0))[kinds]
    if not chances.any():
        return None
    chosen = rng.choice(len(rows), _SAMPLES, p=chances / chances.sum())
    rows, kinds, steps = rows[chosen], kinds[chosen], steps[chosen]
    speed = np.array(max(1, np.quantile(np.abs(rows[:, VELOCITY]).max(1), 0.75)), np.float32)
    strays = _later_places(sightings, chosen, free, courses) - courses.predict(rows, kinds, _AHEAD[-1])[_AHEAD]
    targets = (strays.swapaxes(0, 1) / _units(speed)).reshape(_SAMPLES, -1).astype(np.float32)
    if (tested := held_out(steps)).all() or np.abs(targets).mean() < _STRAYING:
        return None
    inputs = _inputs(rows, kinds, [history.objects[history.earlier(lag)[steps]] for lag in LOOK_BACK], speed)

    def loss(layers: Layers, batch: torch.Tensor) -> torch.Tensor:
        return (forward(layers, torch.from_numpy(inputs)[batch]) - torch.from_numpy(targets)[batch]).abs().mean()

    start = random_layers((inputs.shape[1], _WIDTH, _WIDTH, targets.shape[1]), rng)
    start[-1] *= 0
    first, second, last = layers = train(start, loss, rng.choice(np.flatnonzero(~tested), (_UPDATES, _BATCH)))
    learnt, plain = (
        np.bincount(kinds[tested], np.abs(errors).sum(1), len(interest))
        for errors in (forward(layers, inputs[tested]) - targets[tested], targets[tested])
    )
    trusted = (learnt < _BETTER * plain) & (np.bincount(kinds[tested], minlength=len(interest)) >= _FEWEST_TESTS)
    return Forecaster(first, second, last, speed, trusted) if trusted.any() else None


def _leaps(sightings: Sightings) -> NDArray[np.bool_]:
    """Which things are next seen somewhere else with no speed, as a new ball is. No course leads there."""
    rows, after = sightings.rows, sightings.rows[sightings.next]
    is_far = (np.abs(after[:, POSITION] - rows[:, POSITION]) > rows[:, SIZE]).any(1)
    return np.asarray(is_far & ~after[:, VELOCITY].any(1))


def _later_places(sightings: Sightings, chosen: NDArray[np.int64], free: NDArray[np.bool_], courses: Courses) -> Floats:
    """Of the `chosen`, at each step `_AHEAD`. A thing keeps its course from where it was last `free`.

    Leaving those out would teach that nothing ever goes out of view, or reaches the player.
    """
    last, lost_for, places = chosen, np.zeros(len(chosen), np.int64), []
    for step in range(1, _AHEAD[-1] + 1):
        last, lost_for = np.where(free[last], sightings.next[last], last), lost_for + ~free[last]
        if step in _AHEAD:
            onwards = courses.predict(sightings.rows[last], sightings.kinds[last], step)
            places.append(onwards[lost_for, np.arange(len(chosen))])
    return np.array(places)


def _units(speed: Floats) -> Floats:
    return np.asarray(speed * _AHEAD[:, None] ** 0.9 / 2, np.float32)


def _inputs(rows: Objects, kinds: NDArray[np.int64], earlier: Sequence[Objects], speed: Floats) -> Floats:
    """`earlier` has the tables at each of `LOOK_BACK`: one for every row, or one for all."""
    position, age, paces = rows[:, POSITION], rows[:, AGE, None], [rows[:, VELOCITY]]
    for lag, tables in zip(LOOK_BACK, earlier, strict=True):
        same = tables[..., TRACK] == rows[:, TRACK, None]
        before = np.take_along_axis(tables[..., POSITION], same.argmax(1)[:, None, None], 1)[:, 0]
        paces.append(np.where(same.any(1, keepdims=True) & (age >= lag), (position - before) / lag, paces[-1]))
    columns = (
        np.eye(MAX_KINDS)[kinds],
        4 * position / picture_size(earlier[0][0]) - 2,
        (np.concatenate(paces, 1) / speed).clip(-3, 3),
        np.tanh(2 * paces[0]),
        3 / (2 + age),
        np.log1p(age.clip(0, 200)) / 3,
    )
    return np.concatenate(columns, 1, dtype=np.float32)

"""Kinds of object: clusters of appearance."""

import numpy as np
from numpy.typing import NDArray

from bot.tracking.table import AGE, APPEARANCE, Objects, present, squared_distances

MAX_KINDS = 32
RADIUS, FINE_RADIUS = 0.65, 0.25
_SAMPLES = 1500


def find_kinds(objects: Objects, rng: np.random.Generator, radius: float = RADIUS) -> NDArray[np.float32]:
    """The typical appearance of each kind: the densest ball of appearances, then the densest of the rest, and so on."""
    rows = objects[present(objects) & (objects[..., AGE] > 0)]
    # A thing that stays for ever must not crowd out those that come and go.
    chances = 1 / (20 + rows[:, AGE].astype(np.float64)) ** 0.5
    if not len(rows):
        return np.zeros((1, APPEARANCE.stop - APPEARANCE.start), np.float32)
    samples = rows[rng.choice(len(rows), _SAMPLES, p=chances / chances.sum()), APPEARANCE].astype(np.float32)
    near = squared_distances(samples, samples) < radius**2
    left, density = np.ones(_SAMPLES, bool), near.sum(1)
    kinds: list[NDArray[np.float32]] = []
    while len(kinds) < MAX_KINDS and left.any():
        members = near[(density * left).argmax()] & left
        kinds.append(samples[members].mean(0))
        left &= ~members
        density -= near[members].sum(0)
    return np.array(kinds, np.float32)


def kind_of(rows: Objects, kinds: NDArray[np.float32]) -> NDArray[np.int64]:
    return np.asarray(squared_distances(rows[..., APPEARANCE], kinds).argmin(-1))


def likeness(kinds: NDArray[np.float32]) -> NDArray[np.float64]:
    """The prior correlation of the kinds' values: those that look alike are expected to be worth much the same."""
    return np.asarray(0.3 * np.eye(len(kinds)) + 0.6 * similarity(kinds, 1) + 0.1)


def similarity(kinds: NDArray[np.float32], variance: float) -> NDArray[np.float32]:
    """A Gaussian kernel on the kinds' appearances."""
    return np.asarray(np.exp(-squared_distances(kinds, kinds) / (2 * variance)))

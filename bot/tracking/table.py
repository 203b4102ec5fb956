"""The table of objects that the tracker makes of each picture."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_OBJECTS = 64

# A row for each object, in pixels and steps. Fixtures follow, with negative tracks. The other rows are all zeros.
# One more row, at the end, has the size of the picture, and the velocity at which it scrolls.
# Its position is the ground's last move by optical flow. Its age is 1 if the view is known to follow the player, and
# all the velocities are then measured against the ground.
POSITION, SIZE, VELOCITY = slice(0, 2), slice(2, 4), slice(4, 6)
APPEARANCE = slice(6, 13)  # colour and size, scaled so that things about 1 apart look different
TRACK, AGE = 13, 14  # a number from 1 that stays with the object; the steps for which it has been followed
COLUMNS = 15
LAST_TRACK = 2047  # whole numbers up to here are exact in float16, in which tables are stored
FIXTURE_TRACKS = 255  # so many below the last are kept for fixtures
SPRITE_APPEARANCE = np.full(7, -2, np.float32)  # of the row that a detector gave. No blob looks like it

Objects = NDArray[Any]  # (..., MAX_OBJECTS + 1, COLUMNS)


def make_table(rows: Objects, width: int, height: int, scroll: ArrayLike = (0, 0)) -> Objects:
    table = np.zeros((MAX_OBJECTS + 1, COLUMNS), np.float16)
    table[: min(len(rows), MAX_OBJECTS)] = rows[:MAX_OBJECTS]
    table[-1, SIZE], table[-1, VELOCITY] = (width, height), scroll
    return table


def picture_size(objects: Objects) -> NDArray[np.float32]:
    return objects[..., -1, SIZE].astype(np.float32)


def picture_scroll(objects: Objects) -> NDArray[np.float32]:
    return objects[..., -1, VELOCITY].astype(np.float32)


def camera_move(objects: Objects) -> NDArray[np.float32]:
    return objects[..., -1, POSITION].astype(np.float32)


def view_follows(objects: Objects) -> NDArray[np.bool_]:
    return np.asarray(objects[..., -1, AGE] > 0)


def with_fixtures(objects: Objects) -> Objects:
    """A copy in which the fixtures are objects too."""
    objects = objects.copy()
    objects[..., TRACK] += LAST_TRACK * (objects[..., TRACK] < 0)
    return objects


def present(objects: Objects) -> NDArray[np.bool_]:
    return np.asarray(objects[..., TRACK] > 0)


def squared_distances(these: NDArray[Any], those: NDArray[Any]) -> NDArray[np.float32]:
    """From each row of the one to each row of the other."""
    these, those = these.astype(np.float32), those.astype(np.float32)
    return np.maximum((these**2).sum(-1)[..., None] - 2 * these @ those.T + (those**2).sum(-1), 0)

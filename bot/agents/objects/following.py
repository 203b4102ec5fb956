"""Following the player from step to step, once its appearance is known."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.memory import History
from bot.agents.objects.player import WORST_COST, PlayerAppearance
from bot.tracking.table import POSITION, SIZE, TRACK, VELOCITY, Objects, picture_size, present

FAR = 1e4  # pixels
WALKING = 1.5  # pixels a step. Less may be a change of pose
_DUCKED = 0.75  # of its height
_STILL = np.zeros(2, np.float32)
_IDLE = 10  # steps. What has not moved in so many, since it was first picked, may be an icon


class PlayerState(NamedTuple):
    """The player at one step, or at each of many. While it is not seen, it is where it last was."""

    slot: NDArray[np.int64]  # its row in the table, or -1
    position: NDArray[np.float32]
    size: NDArray[np.float32]
    velocity: NDArray[np.float32]  # its last move
    drift: NDArray[np.float32]  # a running mean of its moves
    facing: NDArray[np.float32]  # 1 if it last went right, and -1 if left
    room: NDArray[np.float32] = np.full(4, FAR, np.float32)  # to solid things on its left, top, right and bottom
    scroll: NDArray[np.float32] = _STILL  # the ground's last move across the picture
    way: NDArray[np.float32] = np.array([1, 0], np.float32)  # a unit vector along its own last move

    def at(self, steps: NDArray[np.int64]) -> "PlayerState":
        columns: list[Any] = [column[steps] for column in self]
        return PlayerState(*columns)


def without_player(objects: Objects, player: PlayerState) -> Objects:
    """The rows of everything else that shows."""
    others = present(objects)
    others[player.slot] = False
    return objects[others].astype(np.float32)


class PlayerFollower:
    """Picks the player out of each table in turn, with a liking for the track and the place that it had."""

    def __init__(self) -> None:
        zero = np.zeros(2, np.float32)
        self.state = PlayerState(np.int64(-1), zero, zero + 1, zero, zero, np.float32(1))  # type: ignore[arg-type]
        self._track, self._unseen, self._table, self._repeated = 0.0, 99, b"", False
        self._idle_steps: int | None = 0  # None once it has moved

    def follow(self, objects: Objects, costs: NDArray[np.float32], scroll: NDArray[np.float32] = _STILL) -> PlayerState:
        """Speeds are measured against the ground, which has moved across the picture by `scroll`."""
        old, table = self.state, objects[:-1].tobytes()
        repeats, self._table = table == self._table, table
        if repeats and not self._repeated:  # a tick that fell between two of the game's frames
            self._repeated = True
            return old._replace(scroll=_STILL)
        self._repeated = repeats
        slot, least = -1, WORST_COST
        for row in np.flatnonzero(costs < WORST_COST + 2).tolist():
            cost = costs[row]
            if (self._idle_steps or 0) > _IDLE:  # a good likeness that moves is preferred
                cost -= 1.5 * (np.abs(objects[row, VELOCITY]).max() > 0.5) * (cost < WORST_COST - 1)
                cost -= 0.7 * (objects[row, TRACK] == self._track)
            elif self._unseen < 4:
                distance = np.abs(objects[row, POSITION] - old.position - old.velocity - scroll).max()
                cost -= 0.7 * (objects[row, TRACK] == self._track) + 1.3 / (1 + (distance / 24) ** 2)
            if cost < least:
                slot, least = row, cost
        if slot < 0:
            self._unseen += 1
            self.state = old._replace(slot=np.int64(-1), scroll=scroll)  # type: ignore[arg-type]
            return self.state
        found = _upright(objects[slot].astype(np.float32), old)
        moved = (found[POSITION] - old.position) / (1 + self._unseen) - scroll
        if self._unseen > 2 or np.abs(moved).max() > picture_size(objects).max() / 4:
            moved, self._idle_steps = moved * 0, 0  # it has been put somewhere else
        self._idle_steps = None if self._idle_steps is None or moved.any() else self._idle_steps + 1
        self._track, self._unseen = found[TRACK], 0
        drift = (old.drift + moved) / 2
        facing = np.sign(drift[0]) if abs(drift[0]) > 1 else old.facing
        way = moved / speed if (speed := np.hypot(*moved)) > WALKING else old.way
        parts = np.int64(slot), found[POSITION], found[SIZE], moved, drift, facing
        self.state = PlayerState(*parts, scroll=scroll, way=way)  # type: ignore[arg-type]
        return self.state


def _upright(row: Objects, old: PlayerState) -> Objects:
    """A player that ducks keeps its height and its middle, or it would seem to fall and then to jump."""
    (width, height), falling = row[SIZE], max(old.velocity[1], 0)
    sunk = row[POSITION][1] + height / 2 - old.position[1] - old.size[1] / 2
    stays = abs(row[POSITION][0] - old.position[0]) < 1 + (width - old.size[0]) / 2  # unlike a thing that has turned
    if height < _DUCKED * old.size[1] and stays and -1 < sunk < 1 + 1.5 * falling:
        row[POSITION][1], row[SIZE][1] = old.position[1] + sunk, old.size[1]
        if abs(abs(row[POSITION][0] - old.position[0]) - (width - old.size[0]) / 2) < 0.5:  # it has stretched out
            row[POSITION][0], row[SIZE][0] = old.position[0], old.size[0]
    return row


def follow_through(history: History, appearance: PlayerAppearance, scroll: NDArray[np.float32] = _STILL) -> PlayerState:
    states, follower = [], PlayerFollower()
    continues = history.continues
    scroll = np.broadcast_to(scroll, (len(continues), 2))
    for start in range(0, len(continues), 2048):
        tables = history.objects[start : start + 2048].astype(np.float32)
        for step, (table, costs) in enumerate(zip(tables, appearance.costs(tables), strict=True), start):
            states.append(follower.follow(table, costs, scroll[step]))
            follower = follower if continues[step] else PlayerFollower()
    return PlayerState(*map(np.array, zip(*states, strict=True)))

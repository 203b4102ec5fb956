"""All that the agent has worked out about a game."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.contacts import ContactValues
from bot.agents.objects.courses import Courses
from bot.agents.objects.dynamics import Dynamics
from bot.agents.objects.following import PlayerState
from bot.agents.objects.forecasts import Forecaster
from bot.agents.objects.hazards import Hazards
from bot.agents.objects.maze import Maze
from bot.agents.objects.motion import (
    Floats,
    Motion,
)
from bot.agents.objects.parts import pack_parts, unpack_parts
from bot.agents.objects.player import PlayerAppearance
from bot.agents.objects.shots import Shots
from bot.agents.objects.solids import Solids
from bot.agents.objects.steering import Steering
from bot.agents.objects.terrain import Terrain
from bot.core.interfaces import Arrays
from bot.tracking.table import MAX_OBJECTS, Objects, with_fixtures

POINTER_SLOT = MAX_OBJECTS  # the pointer does not show in the picture, so it has no row of its own
WARINESS = 0.3  # of a life: what a wary player expects to lose by touching a kind that it knows nothing of
_PARTS: dict[str, Any] = {
    "player": PlayerAppearance,
    "motion": Motion,
    "contacts": ContactValues,
    "courses": Courses,
    "shots": Shots,
    "solids": Solids,
    "maze": Maze,
    "steering": Steering,
    "dynamics": Dynamics,
    "hazards": Hazards,
    "terrain": Terrain,
    "forecaster": Forecaster,
}


class WorldModel(NamedTuple):
    """The kinds of object, the player, how everything moves, and what each touch is worth."""

    kinds: Floats
    moves: NDArray[np.int64]  # for each combination of keys, the one that stands for it in plans
    home: Floats  # x and y of the place that has paid best, and how much the place matters, from 0 to 1
    progress: Floats  # what it is worth to go a pixel along each axis
    player: PlayerAppearance | None  # None: the pointer is the player
    motion: Motion
    contacts: ContactValues
    courses: Courses
    shots: Shots | None
    solids: Solids | None
    key_values: Floats = np.zeros((1, 1), np.float32)  # of each combination, by the one before it
    maze: Maze | None = None
    steering: Steering | None = None
    is_barren: bool = False  # nothing has paid of late
    dynamics: Dynamics | None = None
    longest_wait: int = 0  # steps, for the next move of a slow game
    hazards: Hazards | None = None
    terrain: Terrain | None = None
    flies: bool = False  # the player's one key keeps it in the air
    forecaster: Forecaster | None = None

    def seen(self, objects: Objects) -> Objects:
        """Tables as this model takes them."""
        return with_fixtures(objects) if self.terrain else objects

    def arrays(self) -> Arrays:
        arrays: Arrays = {"kinds": self.kinds, "moves": self.moves, "home": self.home, "progress": self.progress}
        arrays |= {"key_values": self.key_values, "is_barren": np.array(self.is_barren)}
        arrays |= {"longest_wait": np.array(self.longest_wait), "flies": np.array(self.flies)}
        return arrays | pack_parts(self, _PARTS)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "WorldModel":
        parts = unpack_parts(arrays, _PARTS)
        parts |= {"key_values": arrays["key_values"]} if "key_values" in arrays else {}
        parts |= {name: arrays[name].item() for name in ("is_barren", "longest_wait", "flies") if name in arrays}
        return cls(
            arrays["kinds"], arrays["moves"], arrays["home"], arrays.get("progress", np.zeros(2, np.float32)), **parts
        )


def is_wary(shots: Shots | None, steering: Steering | None, maze: Maze | None) -> bool:
    """Whether the player avoids what it has not tried. Among shots and in mazes most things are deadly, and points
    come by chance beside all of them. But a ship that turns and thrusts cannot dodge cheaply."""
    return maze is not None or (shots is not None and steering is None)


def pointer_state(position: Floats) -> PlayerState:
    zero = np.zeros_like(position)
    return PlayerState(
        np.full(position.shape[:-1], POINTER_SLOT), position, zero + 1, zero, zero, zero[..., 0] + 1, scroll=zero
    )

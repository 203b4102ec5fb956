"""What the learner hands to the policy: a world model, and whether to plan with it."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.parts import pack_parts, unpack_parts
from bot.agents.objects.q_function.network import QFunction
from bot.agents.objects.sprite.detector import Sprite
from bot.agents.objects.world_model import WorldModel
from bot.core.interfaces import Arrays

PREFIX = "objects."  # of the object agent's arrays, among the network's
_PARTS: dict[str, Any] = {"sprite": Sprite, "q_function": QFunction}


class Status(IntEnum):
    """How far the agent has got with a game. The numbers are stored in checkpoints."""

    SEARCHING = 0
    NO_OBJECTS = 1
    NO_PLAYER = 2
    PLANNING = 3
    NO_BETTER = 4


class Knowledge(NamedTuple):
    """A world model if there is one, and whether to plan with it."""

    status: Status = Status.SEARCHING
    model: WorldModel | None = None
    experience: int = 0  # the steps of play behind it
    sprite: Sprite | None = None  # where the tracker cannot pick the player out alone
    wants_pictures: bool = False
    q_function: QFunction | None = None
    look_ahead_is_best: bool | None = None  # whoever's turn it is. Older checkpoints do not say
    view_follows: bool = False  # the player

    def plans(self, training: bool) -> bool:
        """Whether the look-ahead plays."""
        if training or self.look_ahead_is_best is None:
            return self.status == Status.PLANNING
        return self.model is not None and self.look_ahead_is_best

    def arrays(self) -> Arrays:
        arrays = {"status": np.array(self.status), "experience": np.array(self.experience)}
        arrays |= {"wants_pictures": np.array(self.wants_pictures), "view_follows": np.array(self.view_follows)}
        if self.look_ahead_is_best is not None:
            arrays["look_ahead_is_best"] = np.array(self.look_ahead_is_best)
        return with_prefix(arrays | pack_parts(self, _PARTS) | (self.model.arrays() if self.model else {}))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Knowledge":
        """Empty for the weights of a network alone."""
        if not (own := without_prefix(arrays)):
            return cls()
        model = WorldModel.from_arrays(own) if "kinds" in own else None
        status, wants_pictures = Status(own["status"].item()), bool(own.get("wants_pictures"))
        parts = unpack_parts(own, _PARTS)
        parts["view_follows"] = bool(own.get("view_follows"))
        if "look_ahead_is_best" in own:
            parts["look_ahead_is_best"] = own["look_ahead_is_best"].item()
        return cls(status, model, own["experience"].item(), wants_pictures=wants_pictures, **parts)

    def describe(self) -> str | None:
        """A sentence for the person who started the run."""
        instead = "The network learns from the picture instead, which is slower."
        match self.status:
            case Status.NO_OBJECTS:
                return f"Nothing stands out from the background. Check that the view shows the game. {instead}"
            case Status.NO_PLAYER:
                return f"No player found yet: nothing on screen moves in step with the controls. {instead}"
            case Status.NO_BETTER:
                return f"Looking ahead has not scored clearly better than the network. {instead}"
            case Status.PLANNING if self.model and self.model.player is None:
                return "Found the player: it is the pointer."
            case Status.PLANNING if self.view_follows:
                return "Found the player, which the view follows, and how the controls move it."
            case Status.PLANNING:
                return "Found the player, and how the controls move it."
        return None


def with_prefix(arrays: Arrays) -> Arrays:
    return {PREFIX + name: array for name, array in arrays.items()}


def without_prefix(arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    return {name.removeprefix(PREFIX): array for name, array in arrays.items() if name.startswith(PREFIX)}

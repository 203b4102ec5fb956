"""One look at a game: the unit of a recording."""

from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from bot.core.segment import Ending
from bot.core.spec import Action

# "start" gives an episode's first observation and "step" each later one. Menus and stalls are "between".
Role = Literal["start", "step", "between"]
# What the bot knew and the pixels do not show. "macro": one is running. "resume": the episode goes on
# after a pause. "reset": the episode in progress, if any, was given up.
Cue = Literal["macro", "resume", "reset"]
Readings = dict[str, float | None]


@dataclass(frozen=True)
class Tick:
    """One captured frame, with what was read in it and the action that led to it."""

    frame: NDArray[Any]  # a desktop game's whole window (an Image), or any other game's newest frame
    seconds: float  # by the wall clock, from any fixed moment
    game_seconds: float
    role: Role
    cue: Cue | None = None
    action: Action | None = None  # executed since the last tick: it answers the frame before this one
    by_person: bool = False
    reward: float = 0.0
    ending: Ending | None = None
    score: float | None = None
    screen: str | None = None
    readings: Readings = field(default_factory=dict)
    hidden: tuple[str, ...] = ()  # the readers whose boxes were partly covered or off the screen

"""The two ways a command fails. Anything else that is raised is a bug."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum


class UserError(Exception):
    """Bad input or set-up (exit status 2). The message names the file, the key and the fix."""


class Cause(StrEnum):
    """Why play stopped, in the words an alert uses."""

    FROZEN = "frozen picture"
    BLACK = "black picture"
    WINDOW_GONE = "window gone"
    FOCUS_LOST = "focus lost"
    UNKNOWN_SCREEN = "playing display missing"
    NO_REWARD = "no reward"
    MACRO_STUCK = "macro did not get through"
    CAPTURE_HUNG = "capture hung"
    DISPLAY_GONE = "X server gone"
    ACTOR_DEAD = "actor dead"
    LEARNER_DEAD = "learner dead"
    DISK_FULL = "disk full"
    SUPERVISOR_DEAD = "screenbot killed"


class GameStopped(Exception):
    """Play cannot go on (exit status 3, unless the watchdog recovers)."""

    def __init__(self, cause: Cause, detail: str = "") -> None:
        super().__init__(f"{cause}: {detail}" if detail else str(cause))
        self.cause = cause
        self.detail = detail


def suggest(word: str, known: Iterable[str]) -> str:
    """The sentence that ends a message about a mistyped name."""
    names = sorted(known)
    if close := get_close_matches(word.lower(), names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."

"""Finding out whether a game obeys --speed."""

import math
from collections.abc import Callable

from bot.core.errors import UserError
from bot.desktop import faketime
from bot.desktop.frame_rate import measure_frame_rate
from bot.desktop.launching import LaunchedGame
from bot.desktop.target import WindowTarget

_FEWEST_WAKE_UPS = 4  # a second; with fewer, the game is only waiting for input
_INSIST = "To use --speed anyway, set window.trust_speed = true in the profile."

# Games that have obeyed, so that relaunching one costs no second measurement.
_obedient: set[tuple[tuple[str, ...], float]] = set()


def remember_obedient(command: tuple[str, ...], speed: float) -> None:
    _obedient.add((command, speed))


def is_trusted(target: WindowTarget, speed: float) -> bool:
    return speed == 1 or target.trust_speed or (target.launch, speed) in _obedient


def why_disobeyed(
    run_at: Callable[[float], LaunchedGame], start_play: Callable[[], None], speed: float, notify: Callable[[str], None]
) -> str | None:
    """Measures the game at its own speed and at this one. None means that it obeys.

    `run_at` starts the game anew, because changing a running game's clock would make its time jump.
    `start_play` gets past its menus, which is needed only if they wait for input.
    """
    game = run_at(1)
    normal = measure_frame_rate(game)
    if menu_waits := normal.wake_ups < _FEWEST_WAKE_UPS:
        start_play()
        normal = measure_frame_rate(game)
    try:
        game = run_at(speed)
    except UserError:  # it has just started well at its own speed
        return f"The game does not start under --speed {speed:g}, so it runs at 1x."
    if menu_waits:
        start_play()
    steady = normal.wake_ups >= _FEWEST_WAKE_UPS
    for _ in range(3 if steady else 0):  # a level may be loading, or the computer busy
        measured = measure_frame_rate(game).relative_to(normal)
        # A busy computer holds an obedient game well below the speed asked for.
        if measured > min(math.sqrt(speed), 1.6) if speed > 1 else measured < math.sqrt(speed):
            if measured < 0.6 * speed:
                notify(f"The game's clock runs at {speed:g}x, but the game kept up only about {measured:.1f}x.")
            return None
    if reason := faketime.why_not_loaded(game.processes()):
        return f"The game ignores --speed {speed:g}, so it runs at 1x: {reason}."
    if not steady:
        return (
            f"The effect of --speed {speed:g} cannot be measured, so the game runs at 1x: "
            f"it only waits for input, or never sleeps between frames. {_INSIST}"
        )
    return (
        f"The game ignores --speed {speed:g}, so it runs at 1x: it was measured at {measured:.1f}x. "
        f"It may keep time by a timer or the display, or this computer may be too busy. {_INSIST}"
    )

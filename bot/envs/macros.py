"""Getting past menus and game-over screens."""

from collections.abc import Callable, Sequence

from bot.core.clock import Clock
from bot.core.errors import Cause, GameStopped
from bot.core.keys import keys_to_type
from bot.desktop.game_window import GameWindow
from bot.envs.profile_format import MacroStep, ProfileFile

# Longer than the agent's taps: a lost one here costs seconds, and menus often run at a lower frame rate.
_PRESS_SECONDS = 0.06
_SHORTEST_PRESS_WALL_SECONDS = 0.02
_PAUSE_SECONDS = 1.5  # before a macro runs again on the same screen: a second Esc may quit the game
_SHORTEST_PAUSE_WALL_SECONDS = 0.5
_MOST_RUNS_WITHOUT_PLAY = 30
_DRAG_STEPS = 8


class Macros:
    """A player of a profile's macros.

    `look` waits a tick and names the screen that is showing; `await_focus` returns when input may be sent.
    """

    def __init__(
        self,
        window: GameWindow,
        tables: ProfileFile,
        clock: Clock,
        look: Callable[[], str | None],
        await_focus: Callable[[], bool],
    ) -> None:
        self._window = window
        self._tables = tables
        self._clock = clock
        self._look = look
        self._await_focus = await_focus
        self._patience = tables.watchdog.hang_seconds
        self._showing: str | None = None
        self._first_run = self._next_run = 0.0
        self._runs = self._runs_here = 0

    def forget(self) -> None:
        """Play goes on, so whatever shows next is a new appearance."""
        self._showing, self._runs = None, 0

    def get_past(self, name: str, steps: Sequence[MacroStep]) -> None:
        """Call at each tick on which `name` is showing. It runs the macro, waits, or gives up."""
        now = self._clock.now()
        if name != self._showing:
            self._showing, self._first_run, self._runs_here = name, now, 0
        elif now < self._next_run:
            return
        elif self._runs_here >= 2 and now - self._first_run >= self._patience:
            raise GameStopped(Cause.MACRO_STUCK, f"the screen {name!r} is still showing after {self._runs_here} tries")
        if self._runs >= _MOST_RUNS_WITHOUT_PLAY and self._runs_here == 0:
            raise GameStopped(Cause.MACRO_STUCK, f"the macros go round in a circle through {name!r}")
        self._runs += 1
        self._runs_here += 1
        for step in steps:
            if self._await_focus() or not self._run(step, name):
                break
        self._next_run = self._clock.now() + max(_PAUSE_SECONDS / self._clock.speed, _SHORTEST_PAUSE_WALL_SECONDS)

    def _run(self, step: MacroStep, origin: str) -> bool:
        """False when the rest of the macro no longer applies."""
        if step.wait_for:
            return self._wait_for(step.wait_for, origin)
        if step.wait:
            self._clock.sleep(step.wait)
        elif step.key:
            self._tap(step.key, step.press_ms)
        elif step.click:
            self._window.move_pointer(*step.click)
            self._pause()
            self._tap([f"mouse_{step.button}"], step.press_ms)
        elif step.drag:
            self._drag(f"mouse_{step.button}", *step.drag)
        for character in step.type or "":
            if self._await_focus():
                return False
            self._tap(keys_to_type(character))
        return True

    def _wait_for(self, wanted: str, origin: str) -> bool:
        start = self._clock.now()
        while (screen := self._look()) != wanted:
            if self._await_focus():
                return False  # another window may have hidden the screen, which is not the macro's fault
            waited = self._clock.now() - start
            if screen == origin and waited >= self._patience / 2:
                return False  # the input was lost, and the macro is tried again
            if screen not in (None, origin) and self._tables.screens[str(screen)].do:
                return False  # another screen came first, such as name entry, and has a macro of its own
            if waited >= self._patience:
                raise GameStopped(Cause.MACRO_STUCK, f"the screen {wanted!r} did not follow {origin!r} in time")
        return True

    def _pause(self) -> None:
        self._clock.sleep(max(_PRESS_SECONDS, _SHORTEST_PRESS_WALL_SECONDS * self._clock.speed))

    def _tap(self, keys: Sequence[str], press_ms: float | None = None) -> None:
        for key in keys:
            self._window.press(key)
        if press_ms:
            self._hold(press_ms / 1000)
        else:
            self._pause()
        self._window.release_all()
        self._pause()

    def _hold(self, seconds: float) -> None:
        """Waits with keys down. If the game loses the focus, they are released, or they would repeat elsewhere."""
        end = self._clock.now() + seconds / self._clock.speed
        while self._clock.now() < end and not self._await_focus():
            self._clock.sleep_until(min(end, self._clock.now() + _PRESS_SECONDS))

    def _drag(self, button: str, x: int, y: int, to_x: int, to_y: int) -> None:
        self._window.move_pointer(x, y)
        self._pause()
        self._window.press(button)
        for step in range(_DRAG_STEPS + 1):
            self._window.move_pointer(x + (to_x - x) * step // _DRAG_STEPS, y + (to_y - y) * step // _DRAG_STEPS)
            self._pause()
        self._window.release_all()

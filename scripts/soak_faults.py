"""The faults of the soak test. Each is a context manager around the time in which the watchdog should mend it."""

import itertools
import threading
import time
from collections.abc import Callable
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from Xlib import X, error
from Xlib.display import Display

from bot.core.errors import Cause, GameStopped
from bot.desktop.backend import open_backend
from bot.envs.profile_format import PLAYING
from tests.desktop.support import Probe, keys_down, wait_until
from tests.small_disk import fill


class Fault(NamedTuple):
    """`cause` takes the part of the soak that is running. `alerts` are the titles that would be right."""

    cause: Callable
    alerts: tuple[Cause, ...]


def signalled(target, verb):
    @contextmanager
    def fault(part):
        getattr(part.process(target), verb)()
        yield

    return fault


def painted(grey, screen_of=lambda screens: None, moving=True):
    """Stops the game and draws on its window: one shade, perhaps a marked screen, and a flickering dot."""

    @contextmanager
    def fault(part):
        profile, display = part.profile, part.display()
        with closing(open_backend(display)) as backend:
            [window] = [each.rect for each in backend.windows() if profile.tables.window.title in each.title]
        picture = np.full((window.height, window.width, 4), grey, np.uint8)
        if screen := screen_of(profile.tables.screens):
            screen.rect.cut(picture)[..., :3] = profile.sample_crop(screen.images[0], screen.rect, "screens")[..., :3]
        part.process("game").suspend()
        done = threading.Event()
        threading.Thread(target=_paint, args=(display, window, picture, moving, done), daemon=True).start()
        yield
        done.set()

    return fault


def _paint(name, window, picture, moving, done):
    with suppress(error.ConnectionClosedError, OSError), closing(Display(name)) as display:
        root = display.screen().root
        pen = root.create_gc(subwindow_mode=X.IncludeInferiors)
        for row, pixels in enumerate(picture):
            root.put_image(pen, window.x, window.y + row, window.width, 1, X.ZPixmap, 24, 0, pixels.tobytes())
        for shade in itertools.count():
            pen.change(foreground=shade % 256 * moving)
            root.fill_rectangle(pen, window.x, window.y, 2, 2)
            display.sync()
            if done.wait(0.05):
                return


@contextmanager
def another_window(part):
    with Probe(Path.cwd(), "Updates are ready", position=(100, 100)).open(part.display()) as probe:
        probe.order("focus")
        yield


@contextmanager
def full_disk(part):
    before, filler = len(part.alerts()), fill(part.folder.path)

    def make_room():
        try:
            wait_until(lambda: Cause.DISK_FULL in part.alerts()[before:], 120)
            time.sleep(2)
            # Another fault may have ended the game.
            with suppress(psutil.Error, error.DisplayError, GameStopped, ValueError):
                part.stuck_keys += keys_down(part.display())
        finally:
            filler.unlink()

    threading.Thread(target=make_room, daemon=True).start()
    yield


def _with_a_macro(screens):
    return next(screen for screen in screens.values() if screen.do)


# A game may be stopped while it shows a menu, or between two screens.
_STOPPED = (Cause.FROZEN, Cause.MACRO_STUCK, Cause.UNKNOWN_SCREEN, Cause.BLACK)
GAME_FAULTS = {
    "game stopped": Fault(signalled("game", "suspend"), _STOPPED),
    "game killed": Fault(signalled("game", "kill"), (Cause.WINDOW_GONE,)),
    "black picture": Fault(painted(0, moving=False), (Cause.BLACK, Cause.MACRO_STUCK)),
    "unknown screen": Fault(painted(120), (Cause.UNKNOWN_SCREEN, Cause.MACRO_STUCK)),
    "stuck menu": Fault(painted(120, _with_a_macro), (Cause.MACRO_STUCK,)),
    "no reward": Fault(painted(120, lambda screens: screens[PLAYING]), (Cause.NO_REWARD,)),
    "another window": Fault(another_window, (Cause.FOCUS_LOST,)),
    "display stopped": Fault(signalled("Xvfb", "suspend"), (Cause.CAPTURE_HUNG,)),
    "display killed": Fault(signalled("Xvfb", "kill"), (Cause.DISPLAY_GONE,)),
    "actor stopped": Fault(signalled("actor", "suspend"), (Cause.ACTOR_DEAD,)),
    "actor killed": Fault(signalled("actor", "kill"), (Cause.ACTOR_DEAD,)),
}
OTHER_FAULTS = {
    "learner stopped": Fault(signalled("learner", "suspend"), (Cause.LEARNER_DEAD,)),
    "learner killed": Fault(signalled("learner", "kill"), (Cause.LEARNER_DEAD,)),
    "disk full": Fault(full_disk, (Cause.DISK_FULL,)),
}
# Nobody causes this one. Under a fast clock, some games now and then fall asleep for good.
OWN_HANG = {"game hung by itself": Fault(nullcontext, _STOPPED)}

"""Sleeping for as long as was asked."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def precise_timer() -> Iterator[None]:
    """Windows wakes waiting threads only every 15.6 ms unless asked for 1 ms. Other systems need nothing."""
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":
            multimedia = ctypes.WinDLL("winmm")
            multimedia.timeBeginPeriod(1)
            stack.callback(multimedia.timeEndPeriod, 1)
        yield

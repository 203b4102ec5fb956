"""A virtual X display of our own."""

import secrets
import shutil
import sys
import time
from pathlib import Path
from typing import Self

from bot.core.errors import UserError
from bot.desktop.processes import OwnedProcess
from bot.desktop.programs import clean_environment

_START_SECONDS = 30


class PrivateDisplay:
    """An Xvfb server that runs until `close`. `name` is what DISPLAY would hold."""

    def __init__(self, size: tuple[int, int] = (1280, 1024)) -> None:
        if sys.platform != "linux":
            raise UserError("--headless needs Linux. Leave it out, and the game is played on this desktop.")
        if not shutil.which("Xvfb"):
            raise UserError("--headless needs Xvfb. Install it: `sudo apt install xvfb` on Debian and Ubuntu.")
        self.size: tuple[int, int] = size
        for _ in range(3):  # another server may take the number first
            number = _free_number()
            self.name: str = f":{number}"
            self.process: OwnedProcess = self._start(number)
            if self._becomes_ready(number):
                return
        raise UserError(f"Xvfb, which --headless needs, did not start.\nIt said:\n{self.process.output()}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.process.close()

    def _start(self, number: int) -> OwnedProcess:
        width, height = self.size
        command = ["Xvfb", f":{number}", "-screen", "0", f"{width}x{height}x24", "-nolisten", "tcp", "-noreset"]
        # With -displayfd it prints its number when ready and makes no lock file; -s 0 turns off the screen saver.
        return OwnedProcess([*command, "-displayfd", "1", "-s", "0"], env=clean_environment())

    def _becomes_ready(self, number: int) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        try:
            while self.process.poll() is None and time.monotonic() < deadline:
                if str(number) in self.process.output().splitlines():
                    self.process.remove_afterwards(_socket(number))  # a killed server leaves it behind
                    return True
                time.sleep(0.01)
        except BaseException:
            self.close()
            raise
        self.close()
        return False


def _socket(number: int) -> Path:
    return Path(f"/tmp/.X11-unix/X{number}")


def _free_number() -> int:
    """At random, so that a dead display's name does not soon lead to somebody else's."""
    while True:
        number = 1000 + secrets.randbelow(29000)
        if not _socket(number).exists():
            return number

"""The file through which a window tells another process what its expert would do.

It is rewritten in place, because Windows cannot replace a file that is being read. The choice is
written twice, so that a reader can tell when it has caught a write half done.
"""

import time
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bot.core.errors import UserError
from bot.core.spec import Action

FILE_NAME = "expert_action.txt"
_READ_ATTEMPTS, _RETRY_SECONDS = 200, 0.005


def write_expert_action(file: BinaryIO, choice: int) -> None:
    file.seek(0)
    file.write(b"%04d %04d\n" % (choice, choice))
    file.flush()


def read_expert_action(folder: Path) -> Action:
    """The expert's action in the window that was launched from the profile in `folder`."""
    path = folder / FILE_NAME
    for _ in range(_READ_ATTEMPTS):
        try:
            copies = path.read_bytes().split()
        except OSError:
            copies = []
        if len(copies) == 2 and copies[0] == copies[1] and copies[0].isdigit():
            return np.array([int(copies[0])], np.int64)
        time.sleep(_RETRY_SECONDS)
    raise UserError(f"The window's expert has not written {path}. Close the game's window, so that it is opened anew.")

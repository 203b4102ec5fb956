"""Running other people's environments: their failures become messages, and their printing goes to standard error."""

import importlib
import math
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bot.core.errors import UserError


@contextmanager
def foreign_code(name: str, doing: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):
            yield
    except UserError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = next(frame for frame in reversed(frames) if not frame.filename.startswith("<"))
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise UserError(f"{name} failed {doing}: {error} ({type(error).__name__} in {place})") from error


def import_module(module: str) -> ModuleType:
    """An installed module, or else one in the current folder."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    return importlib.import_module(module)


def checked_reward(reward: Any, name: str) -> float:
    value = np.asarray(reward)
    if value.size != 1 or value.dtype.kind not in "biuf" or not math.isfinite(value.item()):
        raise UserError(f"{name} gave a reward of {reward}. Fix the environment: a reward must be one finite number.")
    return float(value.item())

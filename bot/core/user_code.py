"""Loading the function that a person names as FILE.py:FUNCTION."""

import importlib.util
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bot.core.errors import UserError


def load_function(reference: str, folder: Path = Path()) -> Callable[..., Any]:
    """What the function raises comes out as a UserError that gives the line."""
    file, _, name = reference.rpartition(":")
    path = folder / file
    if not file.lower().endswith(".py") or not name:
        raise UserError(f"{reference!r} is not of the form FILE.py:FUNCTION.")
    spec = importlib.util.spec_from_file_location(f"user_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise UserError(f"{path} does not exist.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    _blaming(path, spec.loader.exec_module)(module)
    function = getattr(module, name, None)
    if not callable(function):
        raise UserError(f"{path} has no function called {name!r}.")
    return _blaming(path, function)


def _blaming(path: Path, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {frame.lineno}" for frame in frames if Path(frame.filename).name == path.name]
            raise UserError(f"{path}{lines[-1] if lines else ''}: {type(error).__name__}: {error}") from error

    return call

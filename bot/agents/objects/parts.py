"""The optional parts of what the agent knows, each a named tuple of arrays, as a checkpoint's flat arrays."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from bot.core.interfaces import Arrays


def pack_parts(owner: object, types: Mapping[str, Any]) -> Arrays:
    """`types` gives the class of each of the owner's parts, by name."""
    parts = {name: part for name in types if (part := getattr(owner, name)) is not None}
    return {f"{name}.{key}": array for name, part in parts.items() for key, array in part._asdict().items()}


def unpack_parts(arrays: Mapping[str, NDArray[Any]], types: Mapping[str, Any]) -> dict[str, Any]:
    """A part that was not stored is None. A field that an older release lacked takes its default."""
    parts = {}
    for name, part in types.items():
        stored = {key: arrays[f"{name}.{key}"] for key in part._fields if f"{name}.{key}" in arrays}
        parts[name] = part(**stored) if stored else None
    return parts

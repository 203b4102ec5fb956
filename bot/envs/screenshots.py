"""What can be wrong with a screenshot that a person took."""

from pathlib import Path

import numpy as np

from bot.core.letterbox import has_shape, picture_in
from bot.core.pixels import Image
from bot.envs.profile import Profile

_LOSSY = (".jpg", ".jpeg", ".webp")


def why_unreadable(path: Path, picture: Image, profile: Profile, has_nulls: bool) -> str | None:
    """A likely cause, to follow the file's name. A wrong shape is named in any case, since it moves every box."""
    size = profile.size
    if size and not has_shape(picture_in(picture, size).cut(picture), size):
        return (
            f"is {picture.shape[1]}x{picture.shape[0]} and the game is {size[0]}x{size[1]}, so it was stretched to "
            "fit. If it shows a title bar or a border, crop that off."
        )
    if not has_nulls:
        return None
    if not np.ptp(picture[..., :3], axis=2).any():
        return "is grey. If the game is in colour, the readers need a screenshot in colour."
    if path.suffix.lower() in _LOSSY:
        return "may have been blurred by its compression. Take the screenshot again as PNG."
    return None

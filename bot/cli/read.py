"""`read`: what a profile makes of screenshots."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from bot.cli import flags
from bot.cli.pages import notify
from bot.core.errors import UserError


def read(
    game: flags.GameName,
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Screenshots of the whole window.")],
    settings: flags.Settings = None,
    as_json: flags.Json = False,
) -> None:
    """Print what the profile reads in screenshots."""
    from bot.envs.games import Game
    from bot.envs.screenshots import why_unreadable
    from bot.vision.images import load_image

    options = {key.removeprefix("game."): value for key, value in flags.parse_settings(settings).items()}
    profile = Game(game, options).profile
    if profile is None:
        raise UserError(f"{game} is simulated, so it has no profile to read screenshots with.")
    frames: list[dict[str, Any]] = []
    for path in _expand(images):
        picture = load_image(path)
        frame = profile.fit(picture, str(path))
        screen, readings = profile.screen_of(frame), profile.read(frame)
        frames.append({"file": str(path), "screen": screen, "readers": readings})
        if cause := why_unreadable(path, picture, profile, None in readings.values()):
            notify(f"{path} {cause}")
    if as_json:
        print(json.dumps({"frames": frames}))
        return
    for found in frames:
        values = {"screen": found["screen"]} | found["readers"]
        print(f"{found['file']}: " + ", ".join(f"{name} {'null' if v is None else v}" for name, v in values.items()))


def _expand(paths: list[Path]) -> list[Path]:
    """Windows' shells leave wildcards to the program."""
    expanded = []
    for path in paths:
        matches = sorted(path.parent.glob(path.name)) if "*" in path.name and not path.exists() else []
        expanded += matches or [path]
    return expanded

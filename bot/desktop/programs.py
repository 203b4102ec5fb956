"""Finding a game's program and giving it the environment that it should have."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bot.core.errors import UserError
from bot.desktop.processes import OwnedProcess
from bot.desktop.target import WindowTarget

_GAME_FOLDERS = ("/usr/games", "/usr/local/games")
_SET_BY_OPENCV = ("LD_LIBRARY_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")
_SECRETS = ("PUSHBULLET_TOKEN", "ACCESS_TOKEN", "NOTIFY_URLS")
_HOME_FOLDERS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


def clean_environment() -> dict[str, str]:
    """Ours, less our secrets and the paths that importing OpenCV adds, which can crash other programs."""
    environment = {name: value for name, value in os.environ.items() if name not in _SECRETS}
    for name in _SET_BY_OPENCV:
        parts = environment.pop(name, "").split(os.pathsep)
        if kept := [part for part in parts if part and "cv2" not in Path(part).parts]:
            environment[name] = os.pathsep.join(kept)
    return environment


def start_game(target: WindowTarget, private_display: str | None, clock: Mapping[str, str]) -> OwnedProcess:
    """Run `target.launch`. `clock` is the environment that speeds it up, if any."""
    if target.cwd and not target.cwd.is_dir():
        raise UserError(f"window.cwd: there is no folder {target.cwd}. Correct it in the profile.")
    environment = clean_environment()
    program = _find_program(target, target.env.get("PATH", environment.get("PATH", os.defpath)))
    scratch = []
    if private_display:
        for name in ("WAYLAND_DISPLAY", "WAYLAND_SOCKET", *(() if "HOME" in target.env else _HOME_FOLDERS)):
            environment.pop(name, None)
        environment |= {"SDL_AUDIODRIVER": "dummy", "SDL_VIDEODRIVER": "x11", "GDK_BACKEND": "x11"}
        environment |= {"QT_QPA_PLATFORM": "xcb", "XDG_SESSION_TYPE": "x11"}
        if "HOME" not in target.env:
            # A Python game must still find packages that were installed with `pip install --user`.
            environment.setdefault("PYTHONUSERBASE", os.path.expanduser("~/.local"))  # noqa: PTH111 - never raises
            scratch.append(Path(tempfile.mkdtemp(prefix="screenbot-home-")))
            environment["HOME"] = str(scratch[0])
    environment |= target.env
    preloaded = environment.get("LD_PRELOAD")
    environment |= clock
    if preloaded and "LD_PRELOAD" in clock:
        environment["LD_PRELOAD"] += f":{preloaded}"
    if private_display:
        environment["DISPLAY"] = private_display
    return OwnedProcess([program, *target.launch[1:]], cwd=target.cwd, env=environment, leftovers=scratch)


def _find_program(target: WindowTarget, path: str) -> str:
    name = os.path.expanduser(target.launch[0])  # noqa: PTH111 - Path would drop a leading "./"
    beside = shutil.which(str(target.cwd.absolute() / name)) if target.cwd else None
    found = beside or shutil.which(name, path=os.pathsep.join([path, *_GAME_FOLDERS]))
    if not found:
        raise UserError(
            f"window.launch: there is no program {target.launch[0]!r} that can be run. "
            "Install it, or give its full path in the profile."
        )
    return str(Path(found).absolute())

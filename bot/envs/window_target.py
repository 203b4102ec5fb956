"""From a profile to the window that the desktop layer looks for."""

from functools import partial
from pathlib import Path

from bot.core.letterbox import between_bars
from bot.core.pixels import Image
from bot.desktop.capture import scaled
from bot.desktop.target import WindowTarget
from bot.envs.profile import Profile
from bot.envs.profile_format import PLAYING


def window_target(profile: Profile) -> WindowTarget:
    table = profile.tables.window
    return WindowTarget(
        title=table.title,
        window_class=table.window_class,
        region=table.region,
        size=profile.size,
        launch=tuple(table.launch),
        cwd=profile.folder / table.cwd if profile.folder and table.cwd else profile.folder,
        env=table.env,
        home={place: (profile.folder or Path()) / source for place, source in table.home.items()},
        launch_seconds=table.launch_seconds,
        trust_speed=table.trust_speed,
        overlays=tuple(table.overlays),
        capture=table.capture,
        background=table.background,
        keys=frozenset(profile.tables.key_names()),
        recognise=partial(_shows_marked_screen, profile) if profile.tables.screens else None,
    )


def _shows_marked_screen(profile: Profile, picture: Image) -> bool | None:
    """Unless play itself is marked, a game may well show no marked screen, and the answer is then None."""
    height, width = picture.shape[:2]
    size = profile.size or (width, height)
    if not all(screen.rect.fits(*size) for screen in profile.tables.screens.values()):
        return False
    if any(profile.screen_of(scaled(each, size)) for each in (picture, between_bars(picture, size).cut(picture))):
        return True
    return False if PLAYING in profile.tables.screens else None

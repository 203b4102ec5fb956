"""The `calibrate` command."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bot.cli import flags
from bot.cli.pages import Host, Port, notify, show_until_interrupted
from bot.core.errors import GameStopped, UserError


def calibrate(
    game: Annotated[str, Argument(metavar="GAME", help="A name, for ./calibration/NAME, or a profile's folder.")],
    image: Annotated[
        Path | None,
        Option(metavar="FILE", help="Start on this screenshot, such as an incident's.", show_default=False),
    ] = None,
    headless: flags.Headless = False,
    host: Host = "127.0.0.1",
    port: Port = 0,
) -> None:
    """Make or edit a game's profile in the browser."""
    from bot.desktop.game_window import display_problem
    from bot.vision.images import load_image
    from bot.web.calibration.app import serve_calibration
    from bot.web.calibration.draft import profile_to_edit
    from bot.web.calibration.workbench import Workbench

    picture = load_image(image) if image else None
    path = profile_to_edit(game, notify)
    if not headless and (problem := display_problem()):
        if sys.platform != "linux":
            raise UserError(problem)
        notify("There is no usable display, so the game will be launched on a private one, as with --headless.")
        headless = True
    bench = Workbench(path, headless)
    with serve_calibration(bench, host, port) as url:
        with bench.lock:
            try:
                if bench.draft.profile:
                    bench.open_game()
            except (UserError, GameStopped) as error:
                bench.notice = str(error)
            if picture is not None:
                bench.open_screenshot(picture)
        notify(f"Each change is saved to {path}. Press Ctrl-C when you have finished.")
        show_until_interrupted("Calibrate", url, host)

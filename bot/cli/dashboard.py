"""The `dashboard` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from bot.cli.pages import Host, Port, show_until_interrupted


def dashboard(
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder, or its name in ./models.")],
    host: Host = "127.0.0.1",
    port: Port = 0,
) -> None:
    """Watch a run, live or finished, in the browser."""
    from bot.web.dashboard import find_run, serve_dashboard

    with serve_dashboard(find_run(run), host, port) as url:
        show_until_interrupted("Dashboard", url, host)

"""The `alert-test` command."""

from pathlib import Path

import typer

from bot.core.errors import UserError


def alert_test() -> None:
    """Send one alert to each configured service."""
    from bot.alerts.alerter import Alerter
    from bot.alerts.secrets import load_secrets

    alerter = Alerter(load_secrets(), typer.echo)
    if not alerter.services:
        misnamed = " Rename .env.txt to .env." if Path(".env.txt").exists() else ""
        raise UserError(
            "No alert service is set up. Set PUSHBULLET_TOKEN or NOTIFY_URLS (such as ntfys://ntfy.sh/TOPIC) "
            f"in the environment or in {Path('.env').absolute()}.{misnamed}"
        )
    results = alerter.test()
    for service, error in results.items():
        if not error:
            typer.echo(f"{service}: sent.")
    if failures := [f"{service}: {error}." for service, error in results.items() if error]:
        raise UserError(f"The test alert was not sent. {' '.join(failures)}")

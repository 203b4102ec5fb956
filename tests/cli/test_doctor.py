import json
import socket
import sys
from itertools import pairwise

import pytest
import typer
from typer.testing import CliRunner

from bot.cli.doctor import doctor
from tests.desktop.support import keys_down, x_display

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs a display of its own")


def run_doctor(*arguments):
    app = typer.Typer()
    app.command()(doctor)
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_a_working_desktop_passes_and_no_alert_is_sent(monkeypatch):
    with x_display(manager=True) as display, socket.create_server(("127.0.0.1", 0)) as service:
        monkeypatch.setenv("DISPLAY", display.name)
        monkeypatch.setenv("PUSHBULLET_TOKEN", "o.secret")
        monkeypatch.setenv("PUSHBULLET_API_URL", f"http://127.0.0.1:{service.getsockname()[1]}")
        result = run_doctor("--json")
        assert keys_down(display.name) == set()
        service.setblocking(False)
        with pytest.raises(BlockingIOError):
            service.accept()
    report = json.loads(result.stdout)
    status = {check["name"]: check["status"] for check in report["checks"]}
    assert (result.exit_code, report["ok"]) == (0, True), report
    for name in ("window", "keys", "clicks", "motion", "hotkeys", "headless", "opencv", "alerts"):
        assert status[name] == "ok", report
    assert {"capture", "timer", "torch"} <= set(status)  # these may warn on a busy computer
    assert "o.secret" not in result.output


def test_each_failure_comes_with_a_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PUSHBULLET_TOKEN", "two words")
    result = run_doctor()
    assert result.exit_code == 2
    lines = result.stdout.splitlines()
    fixes = {tuple(line.split()[:2]): fix for line, fix in pairwise(lines) if "Fix:" in fix}
    assert "--headless" in fixes["failed", "window"]
    assert "apt install xvfb" in fixes["warning", "headless"]
    assert "PUSHBULLET_TOKEN" in fixes["failed", "alerts"]

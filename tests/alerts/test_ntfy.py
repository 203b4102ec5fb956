import json
import os
import shutil
import socket
import subprocess
import time
from urllib.request import urlopen

import cv2
import numpy as np
import pytest

from bot.alerts.alerter import Alert, Alerter
from bot.alerts.secrets import Secrets

NTFY = os.environ.get("NTFY") or shutil.which("ntfy")
pytestmark = pytest.mark.skipif(not NTFY, reason="needs conda-forge's ntfy server, on PATH or in $NTFY")


@pytest.fixture
def start_ntfy(tmp_path):
    servers = []

    def start(*options):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        host, config = f"127.0.0.1:{port}", tmp_path / "server.yml"
        config.write_text("log-level: error")
        command = [NTFY, "serve", "--config", config, "--listen-http", host, "--base-url", f"http://{host}", *options]
        servers.append(subprocess.Popen(command))
        while True:
            assert servers[-1].poll() is None
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return host
            time.sleep(0.02)

    yield start
    for server in servers:
        server.kill()
        server.wait()


def alerter_for(host, said):
    return Alerter(Secrets(notify_urls=(f"ntfy://{host}/hunter2?mode=private&rto=60",)), said.append)


def messages(host):
    with urlopen(f"http://{host}/hunter2/json?poll=1") as answer:
        return [json.loads(line) for line in answer]


def test_text_then_picture(start_ntfy, tmp_path, caplog):
    host, said = start_ntfy("--attachment-cache-dir", tmp_path / "files"), []
    png = cv2.imencode(".png", np.arange(64, dtype=np.uint8).reshape(8, 8))[1].tobytes()
    alerter = alerter_for(host, said)
    alerter.send(Alert("Café stopped", "frozen <picture>\nscore: 3 :smile: \\n", png))
    alerter.close(60)
    text, picture = messages(host)
    assert (text["title"], text["message"]) == ("Café stopped", "frozen <picture>\nscore: 3 :smile: \\n")
    with urlopen(picture["attachment"]["url"]) as download:
        assert download.read() == png
    assert (alerter.services, said) == (["ntfy"], [])
    assert "hunter2" not in caplog.text


def test_a_server_without_attachments_still_gets_the_text(start_ntfy):
    host, said = start_ntfy(), []
    alerter = alerter_for(host, said)
    alerter.send(Alert("stopped", "frozen", b"\x89PNG"))
    alerter.close(60)
    assert [message["title"] for message in messages(host)] == ["stopped"]
    assert len(said) == 1 and "picture to ntfy was not sent" in said[0]


def test_a_refusal(start_ntfy, tmp_path):
    host = start_ntfy("--auth-file", tmp_path / "users.db", "--auth-default-access", "deny-all")
    assert alerter_for(host, []).test() == {"ntfy": "access was refused (HTTP 403); check URL 1 of NOTIFY_URLS"}

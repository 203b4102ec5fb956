import logging

import pytest

from bot.alerts import alerter
from bot.alerts.secrets import SECRET_NAMES
from tests.alerts.fake_pushbullet import FakePushbullet


@pytest.fixture(autouse=True)
def no_real_secrets(monkeypatch, tmp_path):
    for name in SECRET_NAMES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def quick_retries_and_a_full_log(monkeypatch, caplog):
    monkeypatch.setattr(alerter, "RETRY_SECONDS", (0.01, 0.01))
    caplog.set_level(logging.DEBUG)


@pytest.fixture
def server():
    with FakePushbullet() as fake:
        yield fake

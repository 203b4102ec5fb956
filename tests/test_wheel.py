"""The package as a user gets it, away from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.alerts.fake_pushbullet import FakePushbullet
from tests.command import Running
from tests.desktop.support import REPOSITORY, needs


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site é")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, REPOSITORY]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder


@pytest.mark.slow
def test_the_shipped_model_plays_the_shipped_profile(installed):
    needs("Xvfb", "madbomber")
    model = installed / "bot" / "shipped" / "models" / "madbomber.safetensors"
    assert model.stat().st_size < 2e6
    with Running("play", "madbomber", "--headless", "--steps", 240, env={"PYTHONPATH": str(installed)}) as run:
        assert run.wait(150) == 0
        assert str(model) in run.log
        assert run.summary["steps"] == 240
    assert (installed / "bot" / "web" / "static").is_dir()


def test_the_env_file_is_read_from_the_current_folder(installed):
    with FakePushbullet() as phone:
        lines = [f'export {name}="{value}"\r\n' for name, value in phone.environment.items()]
        Path(".env").write_bytes("".join(lines).encode("utf-16"))
        subprocess.run([sys.executable, "-m", "bot", "alert-test"], env={"PYTHONPATH": str(installed)}, check=True)
        assert len(phone.pushes) == 1

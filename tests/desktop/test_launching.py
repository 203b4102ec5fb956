import os
import sys
from pathlib import Path

import pytest

from bot.core.errors import UserError
from bot.desktop import launching
from bot.desktop.game_window import GameWindow, WindowTarget
from bot.desktop.programs import clean_environment
from bot.desktop.speed import find_library
from tests.desktop.support import Probe, is_alive, needs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="--headless and --speed need Linux")
needs_faketime = pytest.mark.skipif(not find_library(), reason="faketime is not installed")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (WindowTarget(title="Game"), "needs window.launch"),
        (WindowTarget(launch=("no-such-game",)), "window.launch: there is no program 'no-such-game'"),
        (WindowTarget(launch=("sh",), cwd=Path("no-such-folder")), "window.cwd: there is no folder"),
        (WindowTarget(launch=("sh", "-c", "echo no levels >&2; exit 4")), "(?s)exited with status 4.*no levels"),
    ],
)
def test_launch_mistakes_name_the_key(target, message):
    with pytest.raises(UserError, match=message):
        GameWindow(target, headless=True)


def test_a_wrong_title_lists_what_the_game_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(launching, "_SPLASH_SECONDS", 0.3)
    probe = Probe(tmp_path, "Space Rocks")
    with pytest.raises(UserError, match=r"(?s)window.title = 'Rocks 2'.*'Space Rocks'"):
        GameWindow(WindowTarget(title="Rocks 2", launch=probe.command), headless=True)
    assert not is_alive(probe.pid)


def test_a_script_in_the_games_folder_may_leave_the_game_running(tmp_path):
    folder = tmp_path / "Mes jeux é"
    folder.mkdir()
    (folder / "run.sh").write_text('#!/bin/sh\n"$@" &\n')
    (folder / "run.sh").chmod(0o755)
    probe = Probe(tmp_path)
    target = WindowTarget(launch=("./run.sh", *probe.command), cwd=folder, env={"HOME": str(folder)})
    with GameWindow(target, headless=True) as window:
        assert (window.size, probe.environment["HOME"]) == ((320, 240), str(folder))
    assert not is_alive(probe.pid) and folder.is_dir()


def test_games_do_not_inherit_what_opencv_sets(monkeypatch):
    import cv2

    ours = str(Path(cv2.__file__).parent)
    monkeypatch.setenv("LD_LIBRARY_PATH", os.pathsep.join([f"{ours}/../../lib64", "/opt/game/lib"]))
    monkeypatch.setenv("QT_QPA_PLATFORM_PLUGIN_PATH", f"{ours}/qt/plugins")
    environment = clean_environment()
    assert environment["LD_LIBRARY_PATH"] == "/opt/game/lib"
    assert "QT_QPA_PLATFORM_PLUGIN_PATH" not in environment


@pytest.mark.parametrize("speed", [0, -2, float("nan"), float("inf")])
def test_impossible_speeds_are_refused(speed):
    with pytest.raises(UserError, match="--speed must be"):
        GameWindow(WindowTarget(launch=("sh",)), headless=True, speed=speed)


@needs_faketime
def test_a_python_game_obeys_the_speed_and_no_shared_memory_is_left(tmp_path):
    probe = Probe(tmp_path)
    with GameWindow(WindowTarget(launch=probe.command), headless=True, speed=4) as window:
        assert (window.speed, probe.environment["FAKETIME"]) == (4, "+0 x4")
    assert not list(Path("/dev/shm").glob(f"*faketime*_{probe.pid}"))


@needs_faketime
def test_a_game_that_ignores_the_speed_is_said_to():
    needs("xgalaga")
    said = []
    target = WindowTarget(title="xgalaga", launch=("xgalaga", "-window", "-nosound"))
    with GameWindow(target, headless=True, speed=8, notify=said.append) as window:
        assert (window.speed, window.size, window.obstacle()) == (1, (468, 596), None)
    assert len(said) == 1 and "ignores --speed 8" in said[0]

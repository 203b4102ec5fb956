"""`screenbot calibrate --watch`, with a stand-in who plays a game that fades between its screens."""

import shlex
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bot.desktop.processes import OwnedProcess
from bot.envs.profile_files import load_profile
from bot.store.recording import Recording
from bot.web.calibration.app import serve_calibration
from bot.web.calibration.session import Session
from tests.desktop.support import REPOSITORY, environment_for, needs, send_input, wait_until, x_display
from tests.watching import arcade
from tests.web.person import Person

FINAL_SCORES = [588, 502]
PAGE_KEYS = {"enter": "Enter", "space": "Space", "left": "ArrowLeft", "right": "ArrowRight"}


@pytest.fixture
def command(tmp_path):
    needs("Xvfb")
    (tmp_path / "screen").touch()
    return [sys.executable, arcade.__file__, str(tmp_path / "screen")]


def look_at(screen):
    wait_until(lambda: Path("screen").read_text() == screen, 60)
    time.sleep(1.2)


def play_two_games(hold):
    for _ in range(2):
        look_at("title")
        hold("enter", 0.1)
        look_at("play")
        for shot in range(arcade.SHOTS):
            hold("right" if shot % 4 < 2 else "left", 0.4)
            hold("space", 0.15)
        look_at("over")
        hold("enter", 0.1)
    look_at("title")


def keyboard_of(display):
    return lambda key, seconds: send_input(display.name, ("press", key), ("wait", seconds), ("release", key))


def assert_is_whole(path):
    profile, game = load_profile(path), arcade.Arcade()
    assert profile.tables.key_names() >= {"left", "right", "space"}
    assert profile.screen_of(game.draw()) == "title"
    game.screen = "over"
    assert profile.tables.screens[profile.screen_of(game.draw())].ends_episode
    game.screen, game.score = "play", 1207
    assert profile.read(game.draw())["score"] == 1207


@pytest.mark.timeout(400)
@pytest.mark.parametrize(
    "headless", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["private display", "desktop"]
)
def test_a_person_plays_twice_and_then_corrects_the_proposal(page, command, ocr_folder, monkeypatch, headless):
    path, person = Path("dust/game.toml").resolve(), Person(page)
    with ExitStack() as stack:
        if not headless:
            display = stack.enter_context(x_display(manager=True))
            monkeypatch.setenv("DISPLAY", display.name)
        page.goto(stack.enter_context(serve_calibration(Session(path, headless, print, ocr_folder))))
        person.type("Launch command", shlex.join(command))
        person.click("Watch me play")
        person.sees("screenbot is watching")
        play_two_games(
            (lambda key, seconds: person.hold(PAGE_KEYS[key], seconds)) if headless else keyboard_of(display)
        )
        person.click("Done")
        expect(page.get_by_text("This is what screenbot saw")).to_be_visible(timeout=240_000)
        person.sees("Games seen, by final score: {}; {}.".format(*FINAL_SCORES))
        assert_is_whole(path)

        person.tab("View")
        person.click("Crop")
        person.drag(0, 30, 320, 180)
        wait_until(lambda: load_profile(path).tables.view.crop == (0, 30, 320, 180))
        page.goto("about:blank")
    assert_is_whole(path)


@pytest.mark.timeout(400)
@pytest.mark.slow
def test_with_no_page_open_it_saves_the_proposal_and_the_play_and_exits(command, ocr_folder):
    with x_display(manager=True) as display, OwnedProcess(command, env=environment_for(display.name)) as game:
        look_at("title")
        flags = ["--watch", "--window", "star dust", "--minutes", "5", "--ocr", str(ocr_folder)]
        environment = environment_for(display.name) | {"PYTHONPATH": str(REPOSITORY)}
        calibrate = [sys.executable, "-m", "bot", "calibrate", "dust", *flags]
        with OwnedProcess(calibrate, env=environment) as process:
            wait_until(lambda: "Watching." in process.output(), 60)
            play_two_games(keyboard_of(display))
            game.close()
            wait_until(lambda: process.poll() is not None, 240)
            assert process.poll() == 0, process.output()
            assert "screenbot check" in process.output()
    assert_is_whole(Path("calibration/dust/game.toml"))
    [recording] = Path("recordings").glob("dust*")
    assert [tick.score for tick in Recording(recording).ticks() if tick.ending] == FINAL_SCORES

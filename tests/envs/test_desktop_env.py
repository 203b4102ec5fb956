import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from Xlib.display import Display

from bot.core.errors import Cause, UserError
from bot.desktop.game_window import list_windows
from bot.envs.games import Game
from bot.envs.switches import Halted, Switches
from bot.runtime.recordings.playback import play_back
from bot.runtime.recordings.stream import open_streams
from bot.store.recording_format import RecordingHeader
from tests.desktop.support import Probe, keys_down, needs, wait_until, x_display
from tests.store.examples import record
from tests.toy import Toy

HEADS = """
format = 1
[window]
title = "Probe"
[view]
rate = 10
[actions.hold]
keys = [[], ["w"], ["w", "left"]]
[actions.tap]
keys = [[], ["space"]]
mode = "tap"
[actions.aim]
point = [0, 40, 320, 200]
grid = [4, 2]
click = "left"
[watchdog]
frozen_seconds = false
"""


@pytest.fixture
def display(monkeypatch):
    with x_display(manager=True) as display:
        monkeypatch.setenv("DISPLAY", display.name)
        yield display.name


def open_toy(toy, **options):
    needs("Xvfb")
    return closing(Game(str(toy.folder)).open(**{"headless": True} | options))


def play_episode(env):
    env.reset()
    total = 0
    while True:
        _, reward, terminated, truncated, info = env.step(np.array([0]))
        total += reward
        if terminated or truncated:
            return total, info["score"], terminated


@pytest.mark.filterwarnings("ignore:.*not having a spec")
def test_it_passes_gymnasiums_checker(tmp_path, monkeypatch):
    for check in ("check_reset_seed_determinism", "check_step_determinism"):  # a live game does not repeat
        monkeypatch.setattr(f"gymnasium.utils.env_checker.{check}", lambda env: None)
    with open_toy(Toy(tmp_path)) as env:
        check_env(env)
        assert env.reset()[0].shape == (4, 32, 32)


def test_it_gets_past_the_menu_and_restarts_with_one_press_per_game_over(tmp_path):
    toy = Toy(tmp_path, '[[reward]]\nreader = "score"\n', frames_per_game=60)
    with open_toy(toy) as env:
        for _ in range(3):
            total, score, terminated = play_episode(env)
            assert terminated
            assert 5 <= total <= score <= 15
    assert toy.log("click") == ["120 100"]
    assert toy.log("down").count("return") == 2


def test_a_time_limit_runs_the_restart_macro(tmp_path):
    toy = Toy(tmp_path, '[episode]\nmax_steps = 5\nrestart = [{ type = "Hi" }, { key = "f2" }]\n')
    with open_toy(toy) as env:
        assert not play_episode(env)[2]
        env.reset()
        wait_until(lambda: toy.log("down")[-4:] == ["left shift", "h", "i", "f2"])


def test_a_pause_screen_is_dismissed_within_the_episode(tmp_path):
    toy = Toy(tmp_path)
    with open_toy(toy) as env:
        env.reset()
        toy.order("pause")
        ends = []
        wait_until(lambda: ends.extend(env.step(np.array([0]))[2:4]) or "return" in toy.log("down"))
        assert not any(ends)


def test_heads_hold_tap_point_and_click(tmp_path, display):
    (tmp_path / "game.toml").write_text(HEADS)
    with Probe(tmp_path).open(display) as probe, closing(Game(str(tmp_path)).open()) as env:
        env.reset()
        for clicks, action in enumerate(([1, 1, 0], [2, 1, 7], [1, 0, 7]), 1):
            assert env.step(np.array(action))[4]["action"].tolist() == action
            # A click that a busy window manager holds back for a tick can merge with the next.
            wait_until(lambda clicks=clicks: probe.strokes().count(("release", "mouse_left")) == clicks)
        assert keys_down(display) == {"w"}
        env.close()
        assert keys_down(display) == set()
        wait_until(lambda: ("release", "w") in probe.strokes())
        presses = [event for event in probe.events() if event["kind"] == "press"]
    assert [(each["x"], each["y"]) for each in presses if each["key"] == "mouse_left"] == [(40, 90), *[(280, 190)] * 2]
    assert [each["key"] for each in presses if each["key"] != "mouse_left"] == ["w", "space", "left", "space"]


def test_without_the_focus_it_lets_go_waits_and_says_why(tmp_path, display):
    (tmp_path / "game.toml").write_text(HEADS)
    said, results = [], []
    with (
        Probe(tmp_path).open(display) as game,
        Probe(tmp_path, "Letter to Gran", position=(600, 500)).open(display) as letter,
        closing(Game(str(tmp_path)).open(switches=Switches(notify=said.append))) as env,
    ):
        env.reset()
        env.step(np.array([1, 0, 0]))
        letter.order("focus")
        wait_until(env.window.obstacle)
        stepping = threading.Thread(target=lambda: results.append(env.step(np.array([2, 1, 0]))), daemon=True)
        stepping.start()
        wait_until(lambda: said)
        assert "Letter to Gran" in said[0]
        assert keys_down(display) == set()
        time.sleep(0.3)
        assert not results
        game.order("focus")
        stepping.join(20)
        assert results[0][4]["interrupted"]
        assert not {"left", "space", "mouse_left"} & {key for _, key in letter.strokes()}


def test_a_window_that_comes_up_while_a_macro_waits_is_blamed_and_not_the_macro(tmp_path, display):
    toy = Toy(tmp_path, "[watchdog]\nfocus_seconds = 1\nfrozen_seconds = 60\n")
    toy.edit("{ click = [120, 100] }, ", '{ key = "x" }, ')
    with Probe(tmp_path, "Updates").open(display) as other, open_toy(toy, headless=False) as env:
        with ThreadPoolExecutor() as pool:
            start = pool.submit(env.reset)
            wait_until(lambda: "x" in toy.log("up"))
            toy.order("unknown")
            other.order("focus")
        assert start.exception().cause == Cause.FOCUS_LOST


def test_a_dry_run_sends_nothing(tmp_path, display):
    (tmp_path / "game.toml").write_text(HEADS)
    with Probe(tmp_path).open(display) as probe, closing(Game(str(tmp_path)).open(dry_run=True)) as env:
        env.reset()
        for _ in range(3):
            env.step(np.array([2, 1, 3]))
            assert (env.tick.role, env.tick.action) == ("step", None)  # so a recording holds none
        assert probe.strokes() == []


def test_a_score_that_is_partly_off_the_screen_is_null_and_replays_so(tmp_path, display):
    toy, said, ticks = Toy(tmp_path), [], []
    with open_toy(toy, headless=False, switches=Switches(notify=said.append, on_tick=ticks.append)) as env:

        def readings():
            env.step(np.array([0]))
            return env.tick.readings

        env.reset()
        wait_until(lambda: readings()["score"])
        with closing(Display(display)) as connection:
            [game] = [each for each in list_windows() if each.title == "Toy Game"]
            connection.create_resource_object("window", game.id).configure(x=-3, y=100)  # every digit still shows
            connection.sync()
        wait_until(lambda: readings()["score"] is None)
        assert [readings() for _ in range(5)] == [{"score": None, "lives": 3}] * 5
    assert [text for text in said if text.startswith("Not reading")] == [
        "Not reading score: the box is partly under another window, or off the screen."
    ]
    assert env.profile.read(ticks[-1].frame)["score"]
    header = RecordingHeader("toy", env.game_spec, env.reward_lag, env.profile.files)
    record(tmp_path / "recording", ticks, header)
    replayed = [step.tick.readings for step in play_back(*open_streams(tmp_path / "recording"))]
    assert replayed == [tick.readings for tick in ticks]


def test_a_macro_can_hold_a_key(tmp_path, display):
    (tmp_path / "game.toml").write_text(HEADS + '[episode]\nrestart = [{ key = "r", press_ms = 60000 }]\n')
    with Probe(tmp_path).open(display), closing(Game(str(tmp_path)).open()) as env, ThreadPoolExecutor() as pool:
        env.reset()
        restart = pool.submit(env.reset)
        wait_until(lambda: keys_down(display) == {"r"})
        time.sleep(0.5)
        held, env.switches.stop = keys_down(display), True
        assert (held, type(restart.exception())) == ({"r"}, Halted)
        wait_until(lambda: not keys_down(display))


def test_the_speed_of_a_game_with_a_still_title_is_measured_during_play(tmp_path):
    needs("Xvfb", "xjump", "faketime")
    program = shutil.copy(shutil.which("xjump", path=os.environ["PATH"] + ":/usr/games"), tmp_path)
    Path(program).chmod(0o755)  # the installed one is setgid
    with closing(Game("xjump", {"window.launch": [program]}).open(headless=True, speed=3)) as env:
        assert env.window.speed == 3
        assert env.reset()[1]["score"] in (None, 0)


def test_settle_waits_for_a_still_picture(tmp_path):
    toy = Toy(tmp_path)
    with closing(Game(str(toy.folder), {"view.settle": True}).open(headless=True)) as env:
        wait_until(lambda: env.window.grab().any())
        toy.order("")
        wait_until(lambda: env.profile.screen_of(env.window.grab()) == "playing")
        threading.Timer(1, toy.order, ["white"]).start()
        with pytest.raises(StopIteration):
            env.switches.on_tick = lambda tick: next(iter(()))
            env.reset()
        assert env.tick.frame[..., :3].min() == 255


def test_a_rectangle_outside_a_window_of_unstated_size_is_refused(tmp_path, display):
    (tmp_path / "game.toml").write_text(HEADS.replace("[0, 40, 320, 200]", "[0, 40, 321, 200]"))
    with Probe(tmp_path).open(display), pytest.raises(UserError, match=r"actions\.aim\.point.*320x240"):
        Game(str(tmp_path)).open()

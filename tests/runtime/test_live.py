"""Whole runs through the screen."""

from pathlib import Path
from statistics import fmean

import psutil
import pytest

from bot.store.checkpoint import load_checkpoint
from bot.store.run_folder import RunFolder
from tests.command import Running
from tests.desktop.support import needs, wait_until
from tests.toy import Toy


def test_mad_bomber_is_played_through_game_over_and_restart():
    needs("Xvfb", "madbomber", "faketime")
    with Running("play", "madbomber", "--policy", "random", "--headless", "--speed", 4, "--episodes", 2) as run:
        assert run.wait(150) == 0
        assert len(run.summary["scores"]) == 2
        assert all(0 <= score < 200 for score in run.summary["scores"])
        assert run.summary["incidents"] == 0
        assert run.descendants() == []


@pytest.mark.slow  # what it learns depends on the machine keeping up
def test_the_reaction_game_is_learnt_through_the_screen():
    needs("Xvfb", "faketime")
    with Running("train", "window:reaction", "--headless", "--speed", 2, "--steps", 2400, "--seed", 1) as run:
        assert run.wait(220) == 0
        assert run.summary["steps"] == 2400
        assert fmean(run.summary["scores"][-2:]) > 25  # random play scores 0, and the expert 50


def test_the_demo_goes_headless_by_itself_and_compares_with_random_play():
    needs("Xvfb")
    with Running("demo", "--episodes", 2, "--set", "game.balls=2") as run:
        assert run.wait() == 0
        assert "no usable display" in run.log
        assert "times random play" in run.log
        assert "Dashboard: http://127.0.0.1:" in run.log
        assert 0.2 < run.summary["random_score"] < 0.9


@pytest.mark.slow
def test_copies_feed_one_learner_and_a_failed_one_is_restarted_while_the_others_play(tmp_path):
    needs("Xvfb")
    toy, folder = Toy(tmp_path), RunFolder(Path("run"))
    with Running("train", "toy", "--instances", 2, "--steps", 701, "--out", "run") as run:
        wait_until(lambda: len(toy.log("click")) == 2 and (folder.read_status() or {}).get("steps"), 120)
        assert len(run.named("Xvfb")) == 2
        psutil.Process(toy.pid).kill()
        assert run.wait(120) == 0
        assert len(toy.log("start")) == 3
        assert [incident["cause"] for incident in folder.incidents()] == ["window gone"]
        assert run.summary["steps"] == 701
        assert run.summary["updates"] >= 2
        assert load_checkpoint(folder.latest()).progress["total_steps"] == 701

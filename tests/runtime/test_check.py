import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from bot.envs.games import Game
from bot.runtime.check.reaction import describe_change, reaction_steps
from bot.runtime.check.trial import Trial
from bot.vision.images import load_image, save_image
from tests.command import screenbot
from tests.desktop.support import needs
from tests.toy import Toy


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return partial(screenbot, capsys, monkeypatch, "check")


@pytest.fixture
def check(command):
    """The exit status, each finding by its name, and the whole report."""
    needs("Xvfb")

    def run(game, seconds, *arguments):
        status, out, _ = command(game, "--headless", "--json", "--seed", 1, "--minutes", seconds / 60, *arguments)
        report = json.loads(out)
        return status, {finding["name"]: finding for finding in report["checks"]}, report

    return run


def test_a_good_profile_passes_with_its_delay_and_baselines(check):
    status, found, report = check("window:catch", 12, "--set", "game.balls=1")
    assert (status, report["ok"]) == (0, True)
    for name in ("capture", "play", "input", "score", "game over"):
        assert found[name]["status"] == "pass", found[name]
    assert "reacts to move within" in found["input"]["message"]
    assert report["random_scores"]
    assert report["idle_scores"]
    assert (report["ready"], report["unseen"], report["picture"]) == (True, [], None)
    assert load_image(Path(report["view"])).any()


def test_too_short_a_check_only_warns(check, tmp_path):
    status, found, _ = check(Toy(tmp_path).folder, 1.5)
    assert status == 0
    assert found.get("game over", found["play"])["status"] == "warn"


def test_what_was_not_seen_is_listed_and_the_profile_is_not_called_ready(check, tmp_path):
    toy = Toy(tmp_path, '[[reward]]\nreader = "score"\n[[reward]]\nstep = true\nweight = -0.01\n')
    toy.edit('[["a"], ["a", "left"], ["a", "right"]]', '[[], ["left"]]')
    status, found, report = check(toy.folder, 5)
    assert (status, report["ready"]) == (0, False)
    assert {"a reward", "the end of a game", "a restart"} <= set(report["unseen"])
    assert "gave a penalty" in found["reward"]["message"]
    assert "over, pause" in found["screens"]["message"]


def test_a_score_that_rises_with_time_or_is_fined_to_zero_is_no_failure(check, tmp_path, monkeypatch):
    toy, step = Toy(tmp_path), Trial._step
    toy.edit("rate = 30", "rate = 5")

    def step_until_fined(trial, play):
        step(trial, play)
        if trial.steps == 40:
            toy.order("fine")
        trial.env.switches.stop = trial.falls_to_zero > 0

    monkeypatch.setattr(Trial, "_play_idly", lambda trial: None)
    monkeypatch.setattr(Trial, "_step", step_until_fined)
    _, found, _ = check(toy.folder, 60)
    assert "rises with time" in found["reward"]["message"]
    assert found["game over"]["status"] == "warn"
    assert "may have been a penalty" in found["game over"]["message"]
    assert "more time" in found["game over"]["fix"]


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_a_game_that_moves_more_slowly_than_the_agent_passes_with_its_pace(check):
    needs("nsnake", "xterm")
    status, found, _ = check("nsnake", 90, "--set", "game.view.rate=15")
    assert (status, found["input"]["status"]) == (0, "pass")
    assert "Lower view.rate to" in found["timing"]["fix"]


def test_a_logo_before_the_title_is_not_counted_as_a_game(check, tmp_path, monkeypatch):
    toy, step = Toy(tmp_path), Trial._step
    toy.edit('[screens.playing]\nrect = [0, 182, 120, 18]\nimages = ["s1.png"]\n', "")
    toy.edit(', { wait_for = "playing" }', "")
    toy.order("unknown")

    def step_past_the_logo(trial, play):
        step(trial, play)
        if trial.steps == 3:
            toy.order("over")
        if trial.values["score"]:
            trial.env.switches.stop = True

    monkeypatch.setattr(Trial, "_step", step_past_the_logo)
    _, found, report = check(toy.folder, 60)
    assert "return" in toy.log("down")
    assert report["idle_scores"] == report["random_scores"] == []
    assert "No game ended" in found["game over"]["message"]


def test_a_macro_that_does_not_work_fails_with_a_picture_of_the_screen(check, tmp_path):
    toy = Toy(tmp_path, "[watchdog]\nfrozen_seconds = 2\n", frames_per_game=30)
    toy.edit('ends_episode = true\ndo = [{ key = "enter" }]', 'ends_episode = true\ndo = [{ key = "x" }]')
    status, found, report = check(toy.folder, 60)
    assert status == 2
    assert found["play"]["status"] == found["game over"]["status"] == "fail"
    assert "macro" in found["play"]["fix"]
    assert Game(str(toy.folder)).profile.screen_of(load_image(tmp_path / report["picture"])) == "over"


def test_keys_that_do_nothing_and_a_box_that_misses_the_score_both_fail(check, tmp_path):
    toy = Toy(tmp_path)
    toy.edit('[["a"], ["a", "left"], ["a", "right"]]', '[[], ["x"]]')
    toy.edit("rate = 30", "rate = 200")
    for name in ("s1", "s2"):
        crop = load_image(toy.folder / f"{name}.png")[:30, :150]
        save_image(toy.folder / f"{name}-score.png", crop)
    toy.edit('"s1.png" = 12345, "s2.png" = 67890, "s3.png" = 7', '"s1-score.png" = 12345, "s2-score.png" = 67890')
    toy.edit("rect = [0, 0, 150, 30]", "rect = [0, 40, 150, 30]")
    status, found, _ = check(toy.folder, 14)  # time for 300 random actions on a busy computer
    assert status == 2
    assert found["input"]["status"] == found["score"]["status"] == "fail"
    assert "[actions]" in found["input"]["fix"]
    assert "readers.score.rect" in found["score"]["fix"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["practice:catch"], "no window"),
        (["xjump", "--minutes", 0], "--minutes"),
        (["xjump", "--set", "lr=1"], "game."),
    ],
)
def test_mistakes_are_explained(command, arguments, words):
    status, _, log = command(*arguments)
    assert status == 2
    assert words in log


@pytest.mark.parametrize("game", ["catch", "jumper", "gallery"])
def test_a_reaction_is_timed_and_unrelated_input_shows_none(game):
    env, random = Game(f"practice:{game}").open(), np.random.default_rng(0)
    spec, (before, _) = env.game_spec, env.reset(seed=0)
    actions, changes = random.integers(spec.sizes, size=(500, len(spec.sizes))), []
    for action in actions:
        after, _, terminated, truncated, _ = env.step(action)
        changes.append(describe_change(spec.newest_frame(before), spec.newest_frame(after)))
        before = env.reset()[0] if terminated or truncated else after
    delay = min(reaction_steps(spec.heads, actions, np.array(changes)).values())
    assert delay <= 2
    assert min(reaction_steps(spec.heads, np.roll(actions, -3, axis=0), np.array(changes)).values()) == delay + 3
    assert reaction_steps(spec.heads, random.permutation(actions), np.array(changes)) == {}

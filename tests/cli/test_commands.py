import json
from functools import partial
from pathlib import Path

import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageOps
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import bot
from bot.core.shipped import SHIPPED_PROFILES
from bot.envs.profile_files import load_profile
from bot.store.checkpoint import load_checkpoint
from bot.vision.images import resize, save_image, to_rgb
from tests import command
from tests.desktop.support import Probe, x_display
from tests.toy import Toy, draw

CATCH = ("train", "practice:catch", "--seed", 1, "--set", "game.balls=2", "--set", "rollout_steps=64", "--algo", "ppo")


@pytest.fixture
def screenbot(capsys, monkeypatch):
    return partial(command.screenbot, capsys, monkeypatch)


@pytest.fixture
def summary(screenbot):
    def summary(*arguments):
        status, out, err = screenbot(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return summary


def refused(screenbot, *arguments):
    status, out, err = screenbot(*arguments)
    assert (status, out, err.count("Error:")) == (2, "", 1), err
    return err


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_run_saves_resumes_with_its_settings_and_is_the_default_model(summary):
    first = summary(*CATCH, "--steps", 200, "--set", "keep_checkpoints=2", "--set", "gamma=0.5")
    assert (first["steps"], first["total_steps"], first["updates"]) == (200, 200, 3)
    assert {"seconds", "scores", "score", "missed_ticks", "longest_gap_ms", "latency_ms"} <= set(first)
    second = summary("train", "practice:catch", "--resume", "--steps", 130)
    assert (second["steps"], second["total_steps"], second["updates"]) == (130, 330, 2)
    assert max(second["scores"]) <= 2
    checkpoint = load_checkpoint(Path(second["checkpoint"]))
    assert (checkpoint.weights.version, checkpoint.settings["gamma"]) == (5, 0.5)
    folder = Path("models/practice-catch")
    assert len(list(folder.glob("checkpoint-*"))) == 2
    assert (folder / "best.safetensors").exists()
    curves = EventAccumulator(str(folder)).Reload()
    assert [point.value for point in curves.Scalars("episode/score")] == first["scores"] + second["scores"]
    assert len(summary("play", "practice:catch", "--episodes", 3)["scores"]) == 3
    assert Path(summary(*CATCH, "--steps", 1)["checkpoint"]).parent.name == "practice-catch-2"


def test_a_seed_makes_a_simulated_run_repeat(summary):
    runs = [summary(*CATCH, "--steps", 150, "--out", name) for name in ("one", "deux é")]
    one, two = (load_checkpoint(Path(run["checkpoint"])).weights.arrays for run in runs)
    assert all(np.array_equal(one[name], two[name]) for name in one)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "practice:catch", "--set", "gama=0.9"), "Did you mean 'gamma'"),
        (("train", "practice:catch", "--set", "gamma=2"), "gamma"),
        (("train", "practice:catch", "--set", "gamma"), "KEY=VALUE"),
        (("train", "practice:catch", "--set", "game.bals=2"), "Did you mean 'balls'"),
        (("train", "practice:catch", "--set", "hotkey_stop=f8"), "same key"),
        (("train", "practice:catch", "--steps", 0), "steps"),
        (("train", "practice:catch", "--algo", "pop"), "pop"),
        (("train", "practice:catch", "--resume"), "no checkpoint to resume"),
        (("train", "practice:catch", "--instances", 2), "games in a window"),
        (("train", "practise:catch"), "Did you mean 'practice'"),
        (("train", "madbomber", "--set", "game.view.rat=3"), "Did you mean 'rate'"),
        (("play", "practice:catch"), "no model for practice:catch"),
        (("play", "practice:catch", "--model", "nothing"), "not a checkpoint"),
        (("play", "practice:catch", "--policy", "randon"), "Did you mean 'random'"),
        (("play", "madbomber", "--policy", "expert"), "no expert"),
        (("play", "madbomber", "--policy", "random"), "--headless"),
        (("read", "madbomber", "missing.png"), "missing.png"),
    ],
    ids=lambda value: " ".join(map(str, value)) if isinstance(value, tuple) else "",
)
def test_a_mistake_gets_one_message_and_leaves_nothing_behind(screenbot, arguments, message):
    assert message in refused(screenbot, *arguments)
    assert contents(".") == {}


def test_a_run_is_never_overwritten_and_an_unfit_model_is_refused(screenbot, summary):
    summary(*CATCH, "--steps", 10, "--out", "run")
    before = contents("run")
    assert "already holds a run" in refused(screenbot, *CATCH, "--out", "run")
    assert "other actions" in refused(screenbot, "play", "practice:gallery", "--model", "run")
    assert "other actions" in refused(screenbot, "train", "practice:gallery", "--out", "run", "--resume")
    assert "use --init" in refused(screenbot, *CATCH, "--out", "run", "--resume", "--algo", "dqn")
    assert "shape cannot change" in refused(screenbot, *CATCH, "--out", "run", "--resume", "--set", "features=8")
    assert contents("run") == before
    for checkpoint in Path("run").glob("*.safetensors"):
        checkpoint.write_bytes(checkpoint.read_bytes()[:-1000])
    before = contents("run")
    assert "cut off or damaged" in refused(screenbot, *CATCH, "--out", "run", "--resume")
    assert contents("run") == before


def test_a_missing_or_ambiguous_window_is_refused(screenbot, tmp_path, monkeypatch):
    (tmp_path / "game.toml").write_text('format = 1\n[window]\ntitle = "chess"\n[actions.go]\nkeys = [[], ["up"]]\n')
    assert "can give no reward" in refused(screenbot, "train", ".")
    with x_display() as display:
        monkeypatch.setenv("DISPLAY", display.name)
        assert "chess" in refused(screenbot, "play", ".", "--policy", "idle")
        with Probe(tmp_path, "Chess one").open(display.name), Probe(tmp_path, "Chess two").open(display.name):
            message = refused(screenbot, "play", ".", "--policy", "idle")
    assert "Chess one" in message
    assert "Chess two" in message


def test_read_scales_screenshots_and_says_null_when_unsure(summary, tmp_path):
    Toy(tmp_path)
    save_image(Path("a é.png"), resize(draw(305, 2), (480, 400)))
    save_image(Path("b.png"), draw(screen="white"))
    assert summary("read", "toy", "a é.png", "b.png")["frames"] == [
        {"file": "a é.png", "screen": "playing", "readers": {"score": 305, "lives": 2}},
        {"file": "b.png", "screen": None, "readers": {"score": None, "lives": None}},
    ]


def test_read_takes_screenshots_as_people_save_them_or_names_what_is_wrong(screenbot):
    profile = load_profile(SHIPPED_PROFILES / "xgalaga" / "game.toml")
    table, frame = profile.tables.readers["score"], np.zeros((596, 468, 4), np.uint8)
    table.rect.cut(frame)[:] = profile.sample_crop("samples/score-217552.png", table.rect, "")
    shot, turned = PIL.Image.fromarray(to_rgb(frame)), PIL.Image.Exif()
    turned[PIL.ExifTags.Base.Orientation] = 6
    shot.save("plain.jpg", subsampling="4:2:0")
    shot.rotate(90, expand=True).save("turned.jpg", exif=turned, quality=100, subsampling="4:4:4")
    shot.save("exact.webp", lossless=True)
    shot.convert("L").save("grey.png")
    PIL.ImageOps.expand(shot, (0, 22, 0, 0), "grey").save("framed.png")
    PIL.ImageOps.expand(shot, (100, 0), "black").save("between bars.png")
    causes = {"plain.jpg": "compression", "grey.png": "is grey", "framed.png": "title bar"}
    for name in ("turned.jpg", "exact.webp", "between bars.png", *causes):
        _, out, err = screenbot("read", "xgalaga", name)
        assert "score 2450" in out or ("score null" in out and causes[name] in err)


def test_a_persons_function_plays_from_rgb_frames(screenbot, summary, tmp_path):
    toy = Toy(tmp_path)
    Path("mine.py").write_text(
        "def act(frame):\n    print('noise')\n    assert frame.shape == (200, 240, 3) and frame[45, 5, 2] == 50\n"
        "    return {'move': 2}\ndef wild(frame):\n    return {'move': 3}\n"
    )
    played = summary("play", "toy", "--headless", "--policy", "mine.py:act", "--steps", 20)
    assert played["steps"] == 20
    assert 0 < played["latency_ms"]["p50"] <= played["latency_ms"]["p99"]
    assert toy.log("down") == ["a", "right"]
    assert "takes 0 to 2" in refused(screenbot, "play", "practice:catch", "--policy", "mine.py:wild")


def test_the_python_api(tmp_path):
    result = bot.train("practice:catch", steps=5, out=tmp_path / "run", settings={"game.balls": 1})
    env, policy = bot.make_env("practice:catch", options={"balls": 1}), bot.load_policy(result["checkpoint"])
    observation, _ = env.reset(seed=0)
    assert policy.act(observation).action in env.action_space
    with pytest.raises(bot.UserError):
        bot.open_recording(tmp_path / "run")

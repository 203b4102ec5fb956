import json
import tracemalloc
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

import bot
from bot.core.errors import GameStopped
from bot.core.tick import Tick
from bot.envs.games import Game
from bot.runtime.actor import Actor
from bot.runtime.commands.replay import replay
from bot.runtime.policies import Scripted
from bot.runtime.recordings.overlay import MARK_COLOURS, draw_overlay
from bot.runtime.recordings.playback import ReplayStep, play_back
from bot.runtime.recordings.stream import RecordedStream, open_streams
from bot.store.recorder import Recorder, RecordingHeader
from bot.vision.images import load_image, save_image
from tests.command import screenbot
from tests.desktop.support import needs
from tests.runtime.recordings import frames, game, look, record
from tests.toy import SIZE, Toy, draw


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path, "[watchdog]\nfrozen_seconds = 0.5\n")


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*arguments):
        status, out, err = screenbot(capsys, monkeypatch, *arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def test_replay_sees_exactly_what_live_play_saw(tmp_path):
    needs("Xvfb")
    toy, seen, causes = Toy(tmp_path, "[watchdog]\nlost_steps = 20\n", frames_per_game=40), [], []

    def choose(observation):
        seen.append(observation)
        return np.array([len(seen) % 3])

    with closing(Game("toy").open(headless=True)) as env:
        header = RecordingHeader("toy", env.game_spec, env.reward_lag, env.profile.files)
        with Recorder(Path("rec"), header, 10**9, print, wait=True) as recorder:
            env.switches.on_tick = recorder.add
            actor, trouble = Actor(env, Scripted(choose), 0), ["pause", "unknown"]
            while actor.episodes < 3 or not causes:
                if actor.observation is None and actor.episodes and trouble:
                    actor.reset()
                    toy.order(trouble.pop(0))
                try:
                    actor.step()
                except GameStopped as stop:
                    causes.append(stop.cause)
                    toy.order("over")
                    actor.reset({"recover": True})
    summary = replay(Path("rec"), {}, print)
    assert summary["steps"] == actor.steps
    assert summary["scores"] == [episode["score"] for episode in actor.take_stats().episodes]
    assert [stall["cause"] for stall in summary["stalls"]] == causes
    moments = [moment for moment in play_back(open_streams(Path("rec"))[0]) if moment.observation is not None]
    again = [moment.observation for moment in moments if not (moment.tick.ending or moment.stall)]
    assert len(again) >= len(seen) > 30
    assert all(np.array_equal(ours, theirs) for ours, theirs in zip(seen, again, strict=False))


def test_a_model_agrees_with_its_own_greedy_play_and_not_with_chance(run):
    run("play", "practice:catch", "--policy", "random", "--steps", 150, "--seed", 1, "--record", "random")
    model = run("pretrain", "random", "--iterations", 1, "--seed", 1)["checkpoint"]
    live = run("play", "practice:catch", "--greedy", "--episodes", 2, "--set", "game.balls=3", "--record", "own")
    summary = run("replay", "own", "--model", model)
    assert (summary["steps"], summary["scores"], summary["agreement"]) == (live["steps"], live["scores"], 1)
    assert 0.2 < run("replay", "random", "--model", model)["agreement"] < 0.5


def test_a_second_take_starts_afresh(toy):
    for points in (2, 3):
        record(Path("rec"), toy, game(points))
    summary = replay(Path("rec"), {}, print)
    assert (summary["scores"], summary["steps"]) == ([2, 3], 8 + 10)


def test_a_long_stall_is_listed_once_with_its_place(toy):
    moving, frozen = [look()] * 10, [look(moment=9)] * 50
    stalls = replay(record(Path("rec"), toy, moving + frozen + moving + frozen), {}, print)["stalls"]
    assert [stall["cause"] for stall in stalls] == ["frozen picture"] * 2
    assert stalls[0]["seconds"] == pytest.approx(0.8, abs=0.04)


@pytest.mark.slow
def test_memory_is_the_same_for_ten_times_the_length(toy):
    peaks = []
    for take, games in enumerate((1, 1, 10)):  # the first warms the caches
        path = record(Path(f"rec{take}"), toy, game(9) * games)
        tracemalloc.start()
        assert len(replay(path, {}, print)["scores"]) == games
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_images_play_in_natural_order(run, toy):
    folder = Path("Écran shots")
    folder.mkdir()
    for number, frame in enumerate(frames(game(4) + game(7)), 1):
        save_image(folder / f"{number}.{'PNG' if number % 2 else 'png'}", frame)
    for stray in ("._1.png", "notes.txt"):
        (folder / stray).write_text("not a picture")
    assert run("replay", folder, "--game", "toy")["scores"] == [4, 7]


def test_exported_frames_are_exact_and_replay_alike(run, toy):
    looks = game(5)
    original = run("replay", record(Path("rec"), toy, looks), "--frames", "out")
    for path, frame in zip(sorted(Path("out").iterdir()), frames(looks), strict=True):
        assert np.array_equal(load_image(path)[..., :3], frame[..., :3])
    again = run("replay", "out", "--game", "toy")
    assert (again["steps"], again["scores"]) == (original["steps"], [5])


def test_a_video_is_scaled_and_looked_at_at_the_profiles_rate(run, toy):
    looks = game(4) + game(7)
    video = cv2.VideoWriter("play.avi", cv2.VideoWriter.fourcc(*"FFV1"), 60, (2 * SIZE[0], 2 * SIZE[1]))
    for frame in frames(looks):
        for _ in range(2):
            video.write(frame[..., :3].repeat(2, 0).repeat(2, 1))
    video.release()
    summary = run("replay", "play.avi", "--game", "toy")
    assert (summary["frames"], summary["scores"]) == (len(looks), [4, 7])


@pytest.mark.parametrize("name", ["video.mp4", "video.WEBM", "video.avi", "new/video.gif"])
def test_a_video_has_every_frame_and_a_caption(run, toy, name):
    looks = game(3)
    run("replay", record(Path("rec"), toy, looks), "--video", name)
    if name.endswith(".gif"):
        with PIL.Image.open(name) as gif:
            assert (gif.n_frames, gif.width) == (len(looks) // 2, 400)
        return
    video = cv2.VideoCapture(name)
    pictures = [video.read()[1] for _ in looks]
    assert not video.grab()
    assert cv2.absdiff(pictures[1][-30:], pictures[7][-30:]).max() > 128  # the same action at another score


def test_a_models_attention_is_drawn_over_the_view_only(run, toy):
    model = run("pretrain", record(Path("rec"), toy, game(3)), "--iterations", 5, "--seed", 1)["checkpoint"]
    run("replay", "rec", "--video", "plain.avi", "--steps", 2)
    run("replay", "rec", "--video", "model.avi", "--steps", 2, "--model", model)
    change = cv2.absdiff(*(cv2.VideoCapture(name).read()[1] for name in ("plain.avi", "model.avi")))
    assert change[:48].max() < 20 < change[70:315].max()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["empty"], "empty is empty"),
        (["mixed", "--game", "toy"], "10.png is 120x100, and 2.png is 240x200"),
        (["broken", "--game", "toy"], "10.png is damaged"),
        (["mixed"], "Name one with --game"),
        (["mixed", "--game", "practice:catch"], "has no profile"),
        (["mixed/2.png"], "is one image"),
        (["junk.mp4", "--game", "toy"], "junk.mp4 is damaged"),
        (["junk.mcap"], "junk.mcap is not a screenbot recording"),
        (["damaged"], "recording-00000001.mcap is damaged"),
        (["rec", "--game", "window:catch"], "made for other actions"),
        (["rec", "--model", "junk.mp4"], "junk.mp4 is not a screenbot checkpoint"),
        (["rec", "--set", "gamma=1"], "means nothing to replay"),
        (["rec", "--video", "junk.mp4"], "junk.mp4 exists already"),
        (["rec", "--video", "video.txt"], "must end in one of .mp4"),
        (["rec", "--frames", "junk.mp4"], "cannot be made a folder"),
        (["rec", "--frames", "kept"], "kept already holds frames"),
    ],
)
def test_mistakes_are_named_and_nothing_is_overwritten(capsys, monkeypatch, toy, arguments, message):
    for name in ("empty", "mixed", "broken", "kept"):
        Path(name).mkdir()
    for name, image in {"mixed/2": draw(), "mixed/10": draw()[:100, :120], "broken/2": draw()}.items():
        save_image(Path(f"{name}.png"), image)
    junk = [Path(name) for name in ("broken/10.png", "junk.mp4", "junk.mcap", "kept/frame-000001.png")]
    for path in junk:
        path.write_text("somebody's own words")
    record(Path("rec"), toy, game(1))
    [file] = record(Path("damaged"), toy, game(3)).glob("*.mcap")
    data = file.read_bytes()
    file.write_bytes(data[:-2000] + bytes(200) + data[-1800:])
    video = [] if "--video" in arguments else ["--video", "video.avi"]
    status, _, err = screenbot(capsys, monkeypatch, "replay", *arguments, *video)
    assert status == 2
    assert message in err
    assert {path.read_text() for path in junk} == {"somebody's own words"}
    assert not Path("video.avi").exists()


def test_the_player_and_what_it_seeks_are_boxed():
    model = Path(__file__).parents[1] / "store" / "fixtures" / "checkpoint-4.safetensors"
    with closing(Game("practice:catch").open()) as env:
        policy, (observation, _) = bot.load_policy(model), env.reset(seed=1)
        for _ in range(60):
            observation = env.step(policy.act(observation).action)[0]
        insight = policy.explain(observation)
    tick = Tick(env.game_spec.newest_frame(observation), 0, 0, "step")
    stream = RecordedStream(Path("rec"), "catch", env.game_spec, None, list, 0)
    picture = draw_overlay(stream, ReplayStep(tick, observation, True, None, False), 0, None, insight)
    for role in ("player", "sought"):
        assert (picture[..., :3] == MARK_COLOURS[role][:3]).all(-1).any(), role

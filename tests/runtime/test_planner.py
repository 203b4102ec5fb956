"""What a new or a resumed run is planned to be, and what it tells the person."""

from pathlib import Path

import pytest

from bot.cli.flags import parse_settings
from bot.core.errors import UserError
from bot.core.interfaces import Weights
from bot.runtime.commands.configure import plan_play, plan_training
from bot.runtime.commands.serve import plan_serving
from bot.store.checkpoint import Checkpoint
from bot.store.run_folder import RunFolder
from tests.toy import Toy

CATCH = "practice:catch"
QUICK = {"random_score": 1}


@pytest.fixture
def toy():
    Toy(Path.cwd())
    return "toy"


def saved_run(source, values):
    job, game = plan_training(source, values)
    job.out.mkdir(parents=True)
    progress = {"game_options": job.game_options, "run_settings": job.settings.model_dump(exclude_defaults=True)}
    checkpoint = Checkpoint(game.name, game.spec, job.agent.model_dump(mode="json"), Weights({}, 0), None, progress)
    RunFolder(job.out).save(checkpoint, total_steps=1, best=False, keep=1)
    return job


def test_random_play_is_measured_unless_a_game_is_too_long_to_wait_for():
    assert 4 < plan_training(CATCH, {})[0].settings.random_score < 6
    assert plan_training(CATCH, {"game.balls": 10_000})[0].settings.random_score is None


def test_a_resumed_run_keeps_its_rewards_window_and_settings(toy):
    given = {"game.reward": [{"reader": "score", "weight": 100}], "game.window.size": [240, 200], "save_seconds": 5}
    first = saved_run(toy, given | {"gamma": 0.5})
    job, game = plan_training(toy, {"epochs": 2}, resume=True)
    assert (game.profile.tables.reward[0].weight, game.profile.tables.window.size) == (100, (240, 200))
    assert (job.out, job.game_options, job.settings) == (first.out, first.game_options, first.settings)
    assert job.agent == first.agent.model_copy(update={"epochs": 2})
    assert len(job.notices) == 1
    assert "as before" in job.notices[0]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("window.launch", ["other"]),
        ("window.cwd", "."),
        ("window.env.NAME", "value"),
        ("window", {"title": "Toy Game", "size": [240, 200], "launch": ["other"]}),
        ("reward", [{"call": "pay.py:pay"}]),
    ],
)
def test_what_runs_code_must_be_given_again_and_the_run_says_so(toy, key, value):
    Path("toy/pay.py").write_text("def pay(*_):\n    return 1\n")
    saved_run(toy, {f"game.{key}": value})
    job, _ = plan_training(toy, {}, resume=True)
    assert job.game_options == {}
    assert f"--set game.{key}. That runs code" in job.notices[1]
    job, _ = plan_training(toy, {f"game.{key}": value}, resume=True)
    assert (job.game_options, len(job.notices)) == ({key: value}, 1)


def test_playing_a_model_takes_its_view_and_not_its_rewards(toy):
    out = saved_run(toy, {"game.view.color": True, "game.reward": [{"step": True}]}).out
    assert plan_play(toy, {}, model=out)[0].game_options == {"view.color": True}


@pytest.mark.parametrize(
    ("values", "flags", "expected"),
    [
        ({"features": 256}, {}, "attention encoder (because features is its setting; that also changes the defaults"),
        ({"n_step": 3}, {}, "n_step has no effect here: it needs DQN"),
        ({"clip": 0.1}, {"algo": "A2C"}, "clip has no effect here: it needs PPO"),
        ({"encoder": "attention", "mirror": False}, {}, "mirror has no effect here: it needs the glimpse"),
        ({"encoder": "glimpse", "features": 64}, {}, "features has no effect here: it needs the attention encoder"),
        ({"preset": "spatial-dqn"}, {"preset": "trigger"}, "preset=spatial-dqn has no effect here: --preset trigger"),
        ({}, {"preset": "trigger", "algo": "dqn"}, "trigger is for ppo, so it gives only its network and gamma"),
    ],
)
def test_a_run_says_what_it_made_of_the_settings(values, flags, expected):
    notices = plan_training(CATCH, QUICK | values, **flags)[0].notices
    assert notices[0].startswith("Agent: ")
    assert expected in notices[-1]


def test_serving_is_planned_in_the_same_way():
    assert plan_serving({}).notices == ["Agent: PPO (from the preset socket-ppo)."]
    assert "needs the attention encoder" in plan_serving({"features": 64}).notices[1]


@pytest.mark.parametrize(
    ("pairs", "flags", "message"),
    [
        (["hidden=" + "[" * 5000 + "]" * 5000], {}, "nested too deeply"),
        (["game.a=" + "[" * 100 + "]" * 100], {}, "at most 16 deep"),
        (["game.train" + ".a" * 5000 + "=1"], {}, "at most 16 deep"),
        (["preset=[1]"], {}, "no preset called"),
        (["encoder=[1]"], {}, "encoder: Input should be"),
        (["record_quota_gb=1e308"], {}, "record_quota_gb: Input should be less"),
        ([], {"minutes": 1e308}, "minutes: Input should be less"),
        ([], {"steps": 10**400}, "steps: Input should be less"),
    ],
    ids=["lists", "fewer lists", "dots", "preset", "encoder", "quota", "minutes", "steps"],
)
def test_absurd_values_are_refused(pairs, flags, message):
    with pytest.raises(UserError, match=message):
        plan_training(CATCH, QUICK | parse_settings(pairs), **flags)


@pytest.mark.parametrize("line", ['learning_rate = "fast"', "gama = 1", 'preset = "triger"', "save_seconds = 0"])
def test_a_mistake_in_a_profiles_train_table_is_blamed_on_the_file(toy, line):
    with Path("toy/game.toml").open("a") as file:
        file.write(f"\n[train]\n{line}\n")
    with pytest.raises(UserError, match=rf"game\.toml: train.*{line.split()[0]}"):
        plan_training(toy, {})

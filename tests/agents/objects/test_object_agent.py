"""The default agent, through the actor and the commands that users run."""

import logging
from contextlib import closing
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

import bot
from bot.agents.algorithms import make_agent_policy, make_algorithm
from bot.agents.objects.actions import ActionSet
from bot.agents.objects.arbiter import Arbiter
from bot.agents.objects.fitting import fit_world
from bot.agents.objects.knowledge import Knowledge, Status
from bot.agents.objects.learning import ModelLearner
from bot.agents.objects.memory import History
from bot.core.game import GameEnv
from bot.core.interfaces import Weights
from bot.core.segment import Segment
from bot.core.spec import ChoiceHead, FrameStack, GameSpec, PointerHead
from bot.envs.games import Game
from bot.runtime.model_paths import load_model
from bot.store.checkpoint import load_checkpoint
from bot.tracking.tracker import Tracker
from tests.agents.objects.playing import learn
from tests.agents.tiny_games import Gunner, Hail, Labyrinth, Meadow, Rocks, Snake
from tests.tracking.real_clips import load_clip

FORMAT_4 = Path(__file__).parents[2] / "store" / "fixtures" / "checkpoint-4.safetensors"


def play_catch(model, see=lambda observation: observation):
    """The score of one game, and the roles of all that was marked in it."""
    policy, roles, score, ended = bot.load_policy(model), set(), 0, [False]
    with bot.make_env("practice:catch") as env:
        observation, _ = env.reset(seed=5)
        while not any(ended):
            observation, _, *ended, info = env.step(policy.act(see(observation)).action)
            roles |= {mark.role for mark in policy.explain(observation).marks}
            score = info["score"]
    return score, roles


def test_it_learns_to_catch_says_so_and_resumes_with_its_memory(caplog):
    with caplog.at_level(logging.INFO, "screenbot"):
        first = bot.train("practice:catch", steps=1500, seed=1, out="run")
    assert "Agent: objects and look-ahead" in caplog.text and "Found the player" in caplog.text
    second = bot.train("practice:catch", steps=1200, resume=True, out="run")
    assert fmean(second["scores"]) >= 18  # of 20; random play catches 5
    remembered = [
        len(load_checkpoint(Path(run["checkpoint"])).state.arrays["objects.rewards"]) for run in (first, second)
    ]
    assert 1400 < remembered[0] < 2600 < remembered[1]


@pytest.mark.slow
def test_it_learns_to_dodge_only_what_hurts():
    with closing(Hail()) as env:
        link = learn(env, 2500)
    with closing(Hail()) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        at_random = fmean(env.step(env.action_space.sample())[1] for _ in range(3000))
    assert at_random / 3 < fmean(link.rewards[-1000:]) <= 0


def test_it_clears_a_maze():
    link = learn(Labyrinth(), 1700, epochs=1)
    assert sum(link.rewards[1200:1600]) >= 0.9 * (~Labyrinth.walls).sum()


def test_it_clears_a_maze_in_which_it_jumps_a_whole_tile_at_each_step():
    class TiledLabyrinth(Labyrinth):
        pace = Labyrinth.tile

    link = learn(TiledLabyrinth(), 1300, epochs=1)
    assert sum(link.rewards[800:880]) >= 0.9 * (~Labyrinth.walls).sum()


def test_it_clears_a_maze_whose_floor_is_shaded():
    class ShadedLabyrinth(Labyrinth):
        def draw(self):
            picture = super().draw()
            return np.where(picture.any(0), picture, np.arange(132, dtype=np.uint8))

    link = learn(ShadedLabyrinth(), 1700, epochs=1)
    assert sum(link.rewards[1200:1600]) >= 0.9 * (~Labyrinth.walls).sum()


def test_it_grows_a_snake_whose_head_looks_like_the_rest():
    assert sum(learn(Snake(), 1500, epochs=1).rewards[-700:]) > 25  # random play eats 1.5


def test_it_turns_to_shoot_what_drifts_towards_it():
    rewards = np.array(learn(Rocks(), 1100, epochs=1).rewards[-500:])
    assert (rewards > 0).sum() >= 22 and (rewards < 0).sum() <= 2  # at random, about 9 of each


def test_it_holds_a_key_that_pays_though_nothing_shows():
    link = learn(Gunner(shot_speed=None), 2000, epochs=1)
    assert fmean(link.rewards[-500:]) > 0.22  # 0.3 at best, and 0.15 at random


@pytest.mark.parametrize("see", [lambda observation: observation, np.array], ids=["as given", "copied by a wrapper"])
def test_a_model_of_format_4_plays_and_marks_what_it_knows(see):
    score, roles = play_catch(FORMAT_4, see)
    assert score >= 18 and roles == {"player", "sought"}


def test_a_model_of_format_4_resumes():
    checkpoint, settings = load_model(FORMAT_4)
    algorithm = make_algorithm(checkpoint.spec, settings, seed=0, device="cpu")
    algorithm.restore(checkpoint.weights, checkpoint.state)
    assert algorithm.knowledge.status == Status.PLANNING
    restored = algorithm.state().arrays
    for name in ("objects.objects", "objects.actions", "objects.rewards"):
        np.testing.assert_array_equal(restored[name], checkpoint.state.arrays[name])


def test_the_ship_is_found_under_the_swarm_in_a_real_game():
    pictures, actions = load_clip("xgalaga")
    learner, nothing = ModelLearner(Game("xgalaga").spec, 1000, 0), np.zeros(len(actions), np.float32)
    objects = np.array(list(map(Tracker().track, pictures)))
    learner.add(Segment(np.zeros((len(actions) + 1, 1)), actions, nothing, nothing, 0, objects=objects))
    learner.fit()
    player = learner.knowledge.model.player
    assert player.keeps_lane.tolist() == [False, True] and player.lane[1] > 0.9 * pictures.shape[1]


class Slideshow(GameEnv):
    """Pictures that no action affects, with rewards at random."""

    def __init__(self, draw):
        super().__init__(GameSpec((3, 32, 32), 1, (ChoiceHead("key", ("none", "a")), PointerHead("aim", 4, 4))))
        self._draw, self._frames, self._rng, self._time = draw, FrameStack(1), np.random.default_rng(0), 0

    def _show(self, observe):
        self._time += 1
        picture = self._draw(self._rng, self._time).astype(np.uint8)
        return observe(np.moveaxis(picture[::4, ::4], -1, 0), lambda: picture)

    def reset(self, *, seed=None, options=None):
        return self._show(self._frames.reset), {}

    def step(self, action):
        return self._show(self._frames.push), float(self._rng.random() < 0.05), self._time % 200 == 0, False, {}


SIZE = 128, 128, 3
SWARM = (np.random.default_rng(1).random((64, 64, 1)) < 0.08).repeat(2, 0).repeat(2, 1) * np.array([255, 90, 0])
SCREENS = {
    "blank": lambda rng, time: np.zeros(SIZE),
    "noise": lambda rng, time: rng.integers(256, size=SIZE),
    "flashing": lambda rng, time: np.full(SIZE, 255 * (time // 3 % 2)),
}


@pytest.mark.parametrize("screen", SCREENS)
def test_with_no_player_on_screen_it_says_why_and_the_network_learns(screen):
    algorithm = learn(Slideshow(SCREENS[screen]), 1700, epochs=1).algorithm
    assert algorithm.knowledge.status in (Status.NO_OBJECTS, Status.NO_PLAYER)
    assert "The network learns from the picture instead" in algorithm.knowledge.describe()
    assert algorithm.weights().version >= (5 if screen == "noise" else 10)  # noise can fool it for a while


def test_hundreds_of_objects_stop_neither_play_nor_learning():
    link = learn(Slideshow(lambda rng, time: np.roll(SWARM, (time, 2 * time), (0, 1))), 700, epochs=1)
    assert len(link.rewards) > 600 and link.algorithm.weights().version >= 3


@pytest.mark.parametrize(("lead", "keeps_its_place"), [(0, False), (-0.05, False), (0.1, True)])
def test_after_its_trial_the_look_ahead_plays_only_if_it_is_clearly_ahead_or_has_a_turn(lead, keeps_its_place):
    arbiter, rng = Arbiter(), np.random.default_rng(0)
    arbiter.judge(*((rng.random(4000) < 0.1 + each).astype(np.float32) for each in (lead, 0)))
    assert arbiter.prefers_look_ahead
    arbiter.count(4000, 8000)
    assert arbiter.prefers_look_ahead == keeps_its_place
    arbiter.count(0, 10_100)
    assert arbiter.prefers_look_ahead == (lead >= 0)  # two that are level take turns
    arbiter.count(0, 17_000)
    assert arbiter.prefers_look_ahead  # another trial, now that the play so far has doubled


def test_a_look_ahead_whose_lead_may_be_chance_gives_the_network_only_a_short_turn():
    arbiter = Arbiter(trial_left=0, last_planned=5000)
    arbiter.judge(*((np.arange(steps) % gap == 0).astype(np.float32) for steps, gap in ((4000, 200), (400, 400))))
    assert not arbiter.prefers_look_ahead
    arbiter.count(0, 5600)
    arbiter.count(5000, 10_600)
    assert arbiter.prefers_look_ahead  # its own turn is as long as all play so far
    arbiter.count(1000, 1_000_000)
    arbiter.count(0, 1_000_600)
    assert arbiter.trial_left == 20_000  # but it never lasts for days


def test_a_long_life_counts_in_full_though_it_has_earned_little_of_late():
    planned, unplanned = np.zeros(9000, np.float32), np.tile(np.float32([0.01] * 199 + [-1]), 10)
    planned[:5000], planned[[100, 300]] = 0.01, -1
    arbiter = Arbiter(trial_left=0)
    arbiter.judge(planned, unplanned)
    assert arbiter.prefers_look_ahead


@pytest.mark.parametrize(("status", "is_best"), [(Status.NO_BETTER, True), (Status.PLANNING, False)])
def test_outside_training_the_better_one_plays_whoever_had_the_turn(status, is_best):
    saved, settings = load_model(FORMAT_4)
    knowledge = Knowledge.from_arrays(saved.weights.arrays)._replace(status=status, look_ahead_is_best=is_best)
    weights = Weights(saved.weights.arrays | knowledge.arrays(), 0)
    with bot.make_env("practice:catch") as env:
        observation = env.reset(seed=0)[0]
    for training in (False, True):
        policy = make_agent_policy(saved.spec, settings, weights, training=training)
        has_planned = np.isnan(policy.act(observation).log_prob)
        assert has_planned == (is_best != training)


def test_the_ends_of_games_of_a_fixed_length_do_not_hide_a_look_aheads_lead():
    def record(steps, gap):
        time = np.arange(1, steps + 1)
        return np.where(time % 360 == 0, -1, 0.2 * (time % gap == 0)).astype(np.float32)

    arbiter = Arbiter(trial_left=0)
    arbiter.judge(record(4000, 18), record(200, 50))
    assert not arbiter.look_ahead.beats(arbiter.network) and arbiter.prefers_look_ahead


@pytest.mark.parametrize(("gains", "losses", "keeps_its_place"), [(40, 1, True), (40, 12, False), (3, 0, False)])
def test_a_look_ahead_that_earns_far_more_with_each_life_keeps_its_place(gains, losses, keeps_its_place):
    def record(steps, gains, losses):
        return np.concatenate([np.full(steps - losses, gains / steps), -np.ones(losses)]).astype(np.float32)

    arbiter = Arbiter(trial_left=0)
    arbiter.judge(record(4000, gains, losses), record(750, 9, 3))
    assert arbiter.prefers_look_ahead == keeps_its_place


@pytest.mark.parametrize("seed", range(6))
def test_what_the_pointer_chases_is_not_taken_for_the_player(seed):
    """The file holds the objects and actions of the agent's first 736 steps of Bug Squish."""
    with np.load(Path(__file__).with_name("chasing-bugs.npz")) as arrays:
        history = History(**arrays)
    fit = fit_world(history, ActionSet(Game("bugsquish").spec), None, np.random.default_rng(seed))
    assert fit.model.player is None


def test_it_visits_a_prize_that_has_never_moved_and_then_goes_after_far_ones():
    assert sum(learn(Meadow(), 1800).rewards) >= 8  # each is about 80 steps away; random play finds none


def test_it_keeps_control_of_a_player_that_takes_on_new_colours():
    class Chameleon(Meadow):
        steps = 0

        def draw(self):
            self.steps += 1
            picture = super().draw()
            colour = ((0, 250, 0), (40, 40, 250), (250, 250, 250), (250, 0, 250))[max(0, self.steps // 150 - 11)]
            picture[:, picture[1] > 0] = np.array(colour)[:, None]
            return picture

    assert sum(learn(Chameleon(), 2240).rewards[1800:]) >= 4

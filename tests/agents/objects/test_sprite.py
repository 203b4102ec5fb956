"""Finding a player that the tracker cannot pick out."""

import numpy as np

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.knowledge import Knowledge, Status
from bot.agents.objects.sprite.clip import Clip
from bot.agents.objects.sprite.detector import SpriteDetector
from bot.agents.objects.sprite.discovery import discover_path, keypoints_of, outline
from bot.agents.objects.sprite.learning import SpriteLearner
from bot.envs.games import Game
from bot.tracking.table import COLUMNS, POSITION, SIZE, TRACK
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Confetti, Gunner
from tests.tracking.real_clips import load_clip


def clip_of(game, shuffled=False):
    pictures, played = load_clip(game)
    actions = ActionSet(Game(game).spec)
    codes = actions.codes[actions.combination_of(played)]
    return Clip(pictures, np.random.default_rng(0).permutation(codes) if shuffled else codes, np.ones(len(codes), bool))


def test_the_patch_that_follows_the_keys_in_a_real_game_is_on_the_ship():
    clip, unrelated = clip_of("xgalaga"), clip_of("xgalaga", shuffled=True)
    path, by_chance = (discover_path(each, keypoints_of(each), np.random.default_rng(0)) for each in (clip, unrelated))
    assert np.nanmedian(path[:, 1]) > 0.9 * clip.pictures.shape[1]
    assert clip.evidence(path) > 2 * unrelated.evidence(by_chance)


def test_a_player_in_a_crowd_gets_a_detector_that_is_saved_with_the_model():
    env = Confetti()
    knowledge = Knowledge.from_arrays(learn(env, 1300, epochs=1).algorithm.weights().arrays)
    assert knowledge.status == Status.PLANNING and knowledge.model.player.is_sprite
    detector, errors = SpriteDetector(knowledge.sprite), []
    for _ in range(50):
        picture = np.moveaxis(env.step(env.action_space.sample())[0], 0, -1).copy()
        errors.append(np.abs(detector.find(picture) - env.place).max())
    assert np.quantile(errors, 0.9) < 3


def test_a_followed_thing_is_doubted_only_if_it_ignores_the_keys():
    history, fit = random_play(env := Gunner(), 600)
    learner = SpriteLearner(env.game_spec, np.random.default_rng(0))
    assert not learner.is_doubtful(history, fit.player)
    assert learner.is_doubtful(history._replace(actions=history.actions[::-1]), fit.player)


def test_a_path_that_hops_between_two_hands_gives_the_middle_of_the_body():
    middles = np.column_stack([np.linspace(30, 70, 200), np.full(200, 50)]).astype(np.float32)
    path = middles + np.where(np.arange(200) // 20 % 2, 5, -5)[:, None] * [0, 1]
    objects = np.zeros((200, 2, COLUMNS), np.float32)
    objects[:, 0, POSITION], objects[:, 0, SIZE], objects[:, 0, TRACK] = middles, (10, 30), 1
    clip = Clip(np.zeros((200, 100, 100, 3), np.uint8), np.ones((200, 1)), np.ones(200, bool))
    found, size = outline(clip, path, objects, np.random.default_rng(0))
    assert size.tolist() == [10, 30] and np.isfinite(found).mean() > 0.9
    assert np.nanmax(np.abs(found - middles)) < 0.01


def test_a_sprite_whose_limbs_keep_changing_is_outlined_whole():
    rng, pictures = np.random.default_rng(0), np.zeros((200, 60, 200, 3), np.uint8)
    path = np.column_stack([np.linspace(20, 180, 200).round(), np.full(200, 30)]).astype(np.float32)
    for picture, x in zip(pictures, path[:, 0].astype(int), strict=True):
        picture[20:40, x - 8 : x + 8] = np.eye(3)[rng.integers(3)] * 200
        picture[27:33, x - 3 : x + 3] = 255
    clip = Clip(pictures, np.ones((200, 1)), np.ones(200, bool))
    _, size = outline(clip, path, np.zeros((200, 2, COLUMNS), np.float32), rng)
    assert np.abs(size - (16, 20)).max() <= 2

import cv2
import numpy as np
import pytest

from bot.core.errors import UserError
from bot.envs.profile_files import load_profile
from bot.practice import expert_file, scene
from bot.practice.catalog import NAMES, make_practice
from bot.practice.profile import read_expert_action, write_profile
from tests.practice.scores import OTHER_VIEWS, new_game


def screenshot(game, screen=scene.Screen.PLAYING):
    return cv2.cvtColor(scene.render(game, screen), cv2.COLOR_RGB2BGRA)


@pytest.mark.parametrize(("name", "options"), [(name, {}) for name in NAMES] + OTHER_VIEWS)
def test_the_window_gives_what_the_simulation_gives(name, options, tmp_path):
    folder = tmp_path / "jeux d'été"
    write_profile(name, options, folder, seed=None)
    profile, simulation = load_profile(folder / "game.toml"), make_practice(name, options)
    assert profile.game_spec() == simulation.game_spec
    simulation.reset(seed=0)
    for _ in range(60):
        observation, *_ = simulation.step(simulation.expert_action())
    game = simulation.game
    assert np.array_equal(profile.view(profile.size)(screenshot(game)), simulation.game_spec.newest_frame(observation))
    assert profile.read(screenshot(game)) == scene.numbers_of(game)
    assert [profile.screen_of(screenshot(game, screen)) for screen in scene.Screen] == list(scene.Screen)


def test_the_samples_teach_every_score(tmp_path):
    write_profile("gallery", {}, tmp_path, seed=None)
    profile, game = load_profile(tmp_path / "game.toml"), new_game("gallery")
    for game.score in [*range(-21, 22), -408, 967, 10_000]:
        assert profile.read(screenshot(game)) == {"score": game.score}


def test_bad_options_write_nothing(tmp_path):
    with pytest.raises(UserError, match="balls"):
        write_profile("catch", {"balls": "many"}, tmp_path, seed=None)
    assert not any(tmp_path.iterdir())


def test_the_newest_expert_action_is_read(tmp_path):
    with (tmp_path / expert_file.FILE_NAME).open("wb") as file:
        for choice in (1023, 2):
            expert_file.write_expert_action(file, choice)
            assert read_expert_action(tmp_path).tolist() == [choice]


@pytest.mark.parametrize("content", [None, b"", b"0023 1023\n"])
def test_a_missing_or_half_written_expert_action_is_never_used(content, tmp_path, monkeypatch):
    monkeypatch.setattr(expert_file, "_RETRY_SECONDS", 0)
    if content is not None:
        (tmp_path / expert_file.FILE_NAME).write_bytes(content)
    with pytest.raises(UserError, match="has not written"):
        read_expert_action(tmp_path)

import codecs
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import tomlkit

from bot.core.errors import UserError
from bot.core.shipped import SHIPPED_PROFILES
from bot.core.spec import ChoiceHead, PointerHead
from bot.envs.games import Game
from bot.envs.profile_files import load_profile, unpack_profile
from bot.vision.images import save_image
from tests.toy import Toy, draw

FORMAT_1 = Path(__file__).with_name("profile_format_1")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rate = 30", "rat = 30", r"view\.rat: .*Did you mean 'rate'"),
        ("rate = 30", "rate = 0", r"view\.rate: .*greater than 0"),
        ('"left"]', '"lefft"]', r"actions\.move\.keys.*'lefft'.*Did you mean 'left'"),
        ("[0, 0, 150, 30]", "[100, 0, 150, 30]", r"readers\.score\.rect: .*outside the 240x200 window"),
        ("[0, 0, 150, 30]", "[0, 0, 150]", r"readers\.score\.rect: a rectangle is"),
        ("[120, 100]", "[500, 100]", r"screens\.menu\.do\[0\]\.click: .*outside"),
        ('"over.png"', '"gone.png"', r"screens\.over\.images: gone\.png cannot be read"),
        ('"over.png"', '"game.toml"', r"screens\.over\.images: game\.toml is damaged"),
        ('wait_for = "playing"', 'wait_for = "playin"', r"wait_for: .*Did you mean 'playing'"),
        ("ends_episode = true", "end_episode = true", "Did you mean 'ends_episode'"),
        ("keys = ", "point = [0, 0, 9, 9]\nkeys = ", "exactly one of keys, point, nudge"),
        ("format = 1", "format = 2", "Upgrade screenbot"),
        ("format = 1", "", "format: this is required"),
        ('title = "Toy Game"', "", "give a title, a class or a region"),
        ("[view]", "[view", r"not valid TOML.*line 7"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(tmp_path, old, new, message):
    toy = Toy(tmp_path)
    toy.edit(old, new)
    with pytest.raises(UserError, match=message) as error:
        load_profile(toy.path)
    assert str(toy.path) in str(error.value)


def test_a_window_and_one_action_are_enough(tmp_path):
    (tmp_path / "game.toml").write_text('format = 1\n[window]\ntitle = "x"\n[actions.go]\nkeys = [[], ["Up"]]\n')
    game = Game(str(tmp_path))
    assert game.spec.heads == (ChoiceHead("go", ("none", "up")),)
    assert game.spec.observation_shape == (4, 84, 84)
    assert not game.profile.gives_reward


@pytest.mark.parametrize("encode", [lambda t: codecs.BOM_UTF8 + t.encode(), lambda t: t.encode("utf-16")])
def test_a_profile_saved_on_windows_works(tmp_path, encode):
    toy = Toy(tmp_path / "Mes jeux préférés")
    (toy.folder / "Écrans").mkdir()
    (toy.folder / "over.png").rename(toy.folder / "Écrans" / "Over.PNG")
    text = toy.path.read_text().replace('"over.png"', r"'écrans\over.png'").replace('"enter"', '"Enter"')
    toy.path.unlink()
    (toy.folder / "Game.toml").write_bytes(encode(text.replace("\n", "\r\n")))
    assert Game(str(toy.folder)).profile.screen_of(draw(screen="over")) == "over"


def test_a_sample_may_be_an_enlarged_screenshot_but_not_one_with_its_title_bar(tmp_path):
    toy = Toy(tmp_path)
    for name, scene in {"s1": draw(12345, 3), "s2": draw(67890, 1), "over": draw(screen="over")}.items():
        save_image(toy.folder / f"{name}.png", scene.repeat(2, axis=0).repeat(2, axis=1))
    profile = load_profile(toy.path)
    assert profile.read(draw(9071, 2)) == {"score": 9071, "lives": 2}
    assert profile.screen_of(draw(screen="over")) == "over"
    save_image(toy.folder / "s1.png", np.pad(draw(12345, 3), ((20, 0), (0, 0), (0, 0))))
    with pytest.raises(UserError, match=r"s1.png is 240x220.*title bar"):
        load_profile(toy.path)


def test_a_name_is_looked_up_here_before_among_the_shipped(tmp_path):
    assert Game("MadBomber").profile.tables.window.title == "Mad Bomber"
    shutil.copytree(Toy(tmp_path).folder, tmp_path / "calibration" / "madbomber")
    assert Game("madbomber").profile.tables.window.title == "Toy Game"
    with pytest.raises(UserError, match="Did you mean 'madbomber'"):
        Game("madbommer")


@pytest.mark.parametrize("name", sorted(path.name for path in SHIPPED_PROFILES.iterdir() if path.is_dir()))
def test_a_shipped_profile_knows_all_ten_digits(name):
    profile = Game(name).profile
    assert profile.gives_reward
    assert profile.readers["score"].missing_digits == ""


def test_a_small_number_wants_no_higher_digits_and_borrows_them_from_the_score(tmp_path):
    toy = Toy(tmp_path, '[readers.ships]\nrect = [0, 0, 60, 30]\nsamples = { "3.png" = 3, "2.png" = 2, "0.png" = 0 }\n')
    for value in (3, 2, 0):
        save_image(toy.folder / f"{value}.png", draw(value))
    profile = load_profile(toy.path)
    assert (profile.wanted_digits("ships"), profile.read(draw(5))["ships"]) == ("", 5)
    toy.edit('"s1.png" = 12345, "s2.png" = 67890, "s3.png" = 7', '"s3.png" = 7')
    profile = load_profile(toy.path)
    assert (profile.wanted_digits("ships"), profile.wanted_digits("score")) == ("1", "012345689")


def test_a_profile_travels_with_its_overrides(tmp_path):
    profile = unpack_profile(load_profile(Toy(tmp_path).path, {"view.rate": 5}).files, "a recording")
    assert profile.tables.view.rate == 5
    assert profile.read(draw(409, 2)) == {"score": 409, "lives": 2}


def test_format_1_with_every_key_still_opens():
    profile = load_profile(FORMAT_1 / "game.toml")
    assert profile.game_spec().heads == (
        ChoiceHead("move", ("none", "left", "left+space", "mouse_left")),
        PointerHead("aim", 8, 4, (0.0, -0.25, 1.0, 1.25), 90),
        ChoiceHead("look", ("0,0", "-20,0")),
    )
    assert profile.tables.key_names() == {"left", "space", "mouse_left", "esc", "f2", "shift", "b", "o", "t"}
    assert profile.tables.watchdog.no_reward_seconds is None
    assert set(profile.readers) == {"score", "lives", "health"}


@pytest.mark.parametrize("tries", [40, pytest.param(150, marks=pytest.mark.slow)])
def test_any_damage_to_a_profile_gives_a_profile_or_a_clear_error(tmp_path, tries):
    shutil.copytree(FORMAT_1, tmp_path / "game")
    path, chance = tmp_path / "game" / "game.toml", random.Random(0)
    original, refused = path.read_text(), 0
    for _ in range(tries):
        node = values = tomlkit.parse(original).unwrap()
        while True:
            key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (isinstance(node[key], dict | list) and node[key] and chance.random() < 0.8):
                break
            node = node[key]
        node[key] = chance.choice([0, -1, 1.5, 10**12, True, False, "", "é", [], [[]], [1, 2], {}, float("nan")])
        path.write_text(tomlkit.dumps(values))
        try:
            load_profile(path).game_spec()
        except UserError as error:
            refused += 1
            assert str(path) in str(error)
    assert refused > tries / 2

"""Digits that first show during training, in a real window and with real OCR."""

import cv2
import pytest

from bot.envs.profile_files import load_profile
from tests.command import Running
from tests.desktop.support import needs, wait_until
from tests.toy import Toy, draw


@pytest.fixture
def toy(tmp_path):
    """Its score counts up from 0, and its samples show no 8."""
    needs("Xvfb")
    toy = Toy(tmp_path, frames_per_game=200)
    toy.edit('"s2.png" = 67890', '"s2.png" = 67090')
    cv2.imwrite(str(toy.folder / "s2.png"), draw(67090, 1)[..., :3])
    assert load_profile(toy.path).read(draw(18))["score"] is None
    return toy


def test_training_learns_a_new_digit_and_keeps_it(toy, ocr_folder):
    with Running("train", toy.folder, "--headless", env={"SCREENBOT_OCR": str(ocr_folder)}) as run:
        wait_until(lambda: "Learnt to read 8 in the score. The new samples are in" in run.log, 120)
    profile = load_profile(toy.path)
    assert [profile.read(draw(score))["score"] for score in (18, 808, 390)] == [18, 808, 390]


def test_a_game_that_ends_on_a_new_digit_gets_its_true_score(tmp_path, ocr_folder):
    needs("Xvfb")
    toy = Toy(tmp_path, frames_per_game=112)  # which ends in the twenties
    toy.edit('"s1.png" = 12345', '"s1.png" = 13345')
    cv2.imwrite(str(toy.folder / "s1.png"), draw(13345)[..., :3])
    flags = ("--policy", "random", "--episodes", 2, "--headless")
    with Running("play", toy.folder, *flags, env={"SCREENBOT_OCR": str(ocr_folder)}) as run:
        assert run.wait() == 0
    assert "Learnt to read 2" in run.log
    assert run.summary["scores"] == [int(score) for score in toy.log("final")]


@pytest.mark.slow
def test_without_the_ocr_model_it_says_what_to_do_and_plays_on(toy, tmp_path):
    before = toy.path.read_text()
    with Running("train", toy.folder, "--headless", env={"HF_HOME": str(tmp_path / "empty")}) as run:
        wait_until(lambda: "cannot be read when it shows 8. Label it in `screenbot calibrate`" in run.log, 120)
        presses = len(toy.log("down"))
        wait_until(lambda: len(toy.log("down")) > presses + 10)
    assert toy.path.read_text() == before

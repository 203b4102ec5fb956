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


@pytest.mark.slow
def test_without_the_ocr_model_it_says_what_to_do_and_plays_on(toy, tmp_path):
    before = toy.path.read_text()
    with Running("train", toy.folder, "--headless", env={"HF_HOME": str(tmp_path / "empty")}) as run:
        wait_until(lambda: "cannot be read when it shows 8. Label it in `screenbot calibrate`" in run.log, 120)
        presses = len(toy.log("down"))
        wait_until(lambda: len(toy.log("down")) > presses + 10)
    assert toy.path.read_text() == before

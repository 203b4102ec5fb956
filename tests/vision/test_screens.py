import cv2
import numpy as np
import pytest

from bot.vision.images import resize
from bot.vision.screens import ScreenMatcher
from tests.vision.scenes import Scene


def banner(text, seed=0, **settings):
    return Scene(form=text, align=0.5, **settings).draw(0, np.random.default_rng(seed))


@pytest.mark.parametrize("settings", [{"back": (255, 0, 0)}, {"back": (0, 0, 0)}, {"background": "texture"}])
def test_tells_look_alikes_apart(settings):
    matcher = ScreenMatcher([banner("Game Over", **settings)])
    assert matcher.matches(banner("Game Over", **settings))
    for other in (banner("Pause", **settings), banner("", **settings), banner("") * 0 + 255):
        assert not matcher.matches(other)


def test_a_framed_panel_is_not_taken_for_its_words():
    def panel(text):
        return np.pad(banner(text, size=14, back=(0, 0, 90)), ((3, 3), (3, 3), (0, 0)), constant_values=200)

    matcher = ScreenMatcher([panel("Game Over")])
    assert [matcher.matches(panel(text)) for text in ("Game Over", "Pause", "")] == [True, False, False]


def test_small_text_is_not_plain_black():
    screen = np.pad(banner("ok", size=12, back=(0, 0, 0)), ((18, 18), (228, 228), (0, 0)))
    matcher = ScreenMatcher([screen])
    assert matcher.matches(screen) and not matcher.matches(screen * 0)


def test_tolerates_sprites_rescaling_and_views():
    screen = banner("Game Over")
    crossed = screen.copy()
    for x in (20, 90):
        cv2.circle(crossed, (x, 18), 5, (0, 200, 0), -1)
    assert ScreenMatcher([crossed]).matches(screen)
    matcher = ScreenMatcher([screen])
    assert matcher.matches(crossed)
    assert matcher.matches(resize(resize(screen, (154, 44)), (140, 40)))
    assert matcher.matches(np.pad(screen | np.uint8([0, 0, 0, 77]), ((3, 3), (3, 3), (0, 0)))[3:-3, 3:-3])


def test_examples_show_what_varies():
    def over(text, seed, back):
        return banner(text, seed, background="moving", back=back, font="freesans")

    matcher = ScreenMatcher([over("Game Over", 1, (120, 60, 20)), over("Game Over", 2, (20, 90, 60))])
    assert matcher.matches(over("Game Over", 3, (30, 30, 150)))
    for other in (over("", 1, (120, 60, 20)), over("Pause", 3, (30, 30, 150)), banner("") * 0 + 255):
        assert not matcher.matches(other)


def test_words_seen_over_one_level_are_known_over_another():
    matcher = ScreenMatcher([banner("Game Over", 1, background="texture", back=(90, 50, 20))])
    for seed, back in enumerate([(0, 0, 0), (20, 110, 40), (30, 30, 150)]):
        shown = [banner(text, seed, background="moving", back=back) for text in ("Game Over", "Get Ready", "")]
        assert [matcher.matches(each) for each in shown] == [True, False, False]


@pytest.mark.parametrize("background", ["plain", "texture"])
def test_examples_may_be_variants(background):
    matcher = ScreenMatcher([banner(text, background=background) for text in ("Game Over", "You win!")])
    texts = ("Game Over", "You win!", "Pause", "")
    assert [matcher.matches(banner(text, background=background)) for text in texts] == [True, True, False, False]


def scan_lines(image):
    return (image * np.where(np.arange(len(image)) % 2, 0.7, 1)[:, None, None]).astype(np.uint8)


@pytest.mark.parametrize(
    "setting",
    [
        scan_lines,
        lambda image: (255 * (image / 255) ** 0.7).astype(np.uint8),
        lambda image: (image * 0.7).astype(np.uint8),
        lambda image: image & np.uint8([0xF8, 0xFC, 0xF8, 0]),
        lambda image: cv2.GaussianBlur(image, (5, 5), 0.9),
        lambda image: np.roll(image, (3, -5), (0, 1)),
    ],
    ids=["scan lines", "gamma", "brightness", "16-bit colour", "smoothing", "shifted"],
)
def test_video_settings_do_not_hide_a_screen_or_make_one(setting):
    matcher = ScreenMatcher([banner("Game Over")])
    assert [matcher.matches(setting(banner(text))) for text in ("Game Over", "Get Ready", "")] == [True, False, False]

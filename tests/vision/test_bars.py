import numpy as np
import pytest

from bot.vision.bars import BarReader
from bot.vision.samples import SampleError

VALUES = [0, 0.05, 0.2, 0.5, 0.77, 1]


def bar(value, turns=0, style="plain"):
    crop = np.full((20, 120, 4), (90, 50, 30, 0), np.uint8)
    if style == "see-through":
        crop += np.random.default_rng(round(value * 100)).integers(0, 70, crop.shape, np.uint8)
    else:
        crop[4:16, 8:112] = 220
        crop[5:15, 10:110] = 25
    fill = np.full((10, 100, 4), (40, 200, 40, 0), np.uint8)
    if style == "fading":
        fill[:] = (0, round(255 * value), round(255 * (1 - value)), 0)
    elif style == "rainbow":
        fill[..., 2], fill[..., 1] = np.linspace(255, 0, 100), np.linspace(0, 255, 100)
    crop[5:15, 10 : 10 + round(100 * value)] = fill[:, : round(100 * value)]
    if style == "marked":
        crop[5:15, 19:105:10] = 255
    return np.ascontiguousarray(np.rot90(crop, turns))


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("style", ["plain", "fading", "rainbow", "marked", "see-through"])
def test_reads_any_direction_and_style(turns, style):
    reader = BarReader([(bar(value, turns, style), value) for value in (1, 0.3)])
    assert [reader.read(bar(value, turns, style)) for value in VALUES] == pytest.approx(VALUES, abs=0.025)


@pytest.mark.parametrize("labels", [{0.9: 0.9, 0.4: 0.4}, {1: 1, 0: 0}, {1: 1, 0: 0, 0.34: 0.3, 0.66: 0.7}])
def test_other_choices_of_samples(labels):
    reader = BarReader([(bar(value), label) for value, label in labels.items()])
    assert [reader.read(bar(value)) for value in VALUES] == pytest.approx(VALUES, abs=0.025)


def test_one_full_sample_reads_all_but_an_empty_bar():
    reader = BarReader([(bar(1), 1)])
    assert [reader.read(bar(value)) for value in VALUES] == [None, *VALUES[1:]]


@pytest.mark.parametrize("color", [(255, 255, 255, 0), (25, 25, 25, 0), (40, 200, 40, 0)])
def test_a_plain_picture_gives_none(color):
    assert BarReader([(bar(1), 1), (bar(0.3), 0.3)]).read(np.full_like(bar(1), color)) is None


def test_a_sprite_on_the_end_gives_none():
    crop = bar(0.5)
    crop[:, 52:70] = (200, 0, 200, 0)
    assert BarReader([(bar(1), 1), (bar(0.3), 0.3)]).read(crop) is None


@pytest.mark.parametrize("label", [0.9, 50])
def test_a_wrong_label_is_named(label):
    with pytest.raises(SampleError) as raised:
        BarReader([(bar(1), 1), (bar(0.5), label), (bar(0.3), 0.3), (bar(0.7), 0.7)])
    assert raised.value.index == 1

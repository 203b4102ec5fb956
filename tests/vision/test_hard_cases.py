import json
from pathlib import Path

import numpy as np
import pytest

from bot.vision.counts import CountReader
from bot.vision.images import load_image
from bot.vision.numbers import NumberReader
from bot.vision.samples import SampleError
from bot.vision.screens import ScreenMatcher

FOLDER = Path(__file__).parent / "hard_cases"


def case(name):
    """Its samples and its other frames, as pairs of a crop and a label."""
    labels = json.loads((FOLDER / "labels.json").read_text())[name]
    every = labels["samples"] + labels["frames"]
    pairs = list(zip(np.split(load_image(FOLDER / f"{name}.png"), len(every)), every, strict=True))
    return pairs[: len(labels["samples"])], pairs[len(labels["samples"]) :]


def misread(reader, pairs):
    return [(label, value) for crop, label in pairs if (value := reader.read(crop)) != label]


def test_a_score_that_slides_is_never_read_in_part():
    samples, frames = case("xbill-loose-score")
    reader = NumberReader(samples)
    assert (reader.missing_digits, reader.doubtful_samples, misread(reader, samples)) == ("9", [], [])
    assert [reader.read(crop) for crop, _ in frames] == [None, None]
    assert misread(NumberReader(samples + frames[:1]), frames) == []


@pytest.mark.parametrize("name", ["xbill-tight-score", "vectoroids-score", "vectoroids-crossed-score"])
def test_right_labels_are_accepted_and_thin_things_near_whole_digits_are_read_past(name):
    samples, frames = case(name)
    reader = NumberReader(samples)
    assert reader.doubtful_samples == []
    assert misread(reader, samples + frames) == []


@pytest.mark.parametrize(("name", "index"), [("xbill-tight-score", 5), ("vectoroids-crossed-score", 7)])
def test_among_awkward_samples_the_one_with_a_wrong_label_is_named(name, index):
    samples, _ = case(name)
    samples[index] = (samples[index][0], samples[index][1] + 1)
    try:
        named = NumberReader(samples).doubtful_samples
    except SampleError as error:
        named = [error.index]
    assert named == [index]


@pytest.mark.parametrize("name", ["vectoroids-lives", "rockdodger-lives", "lbreakout2-lives"])
def test_icons_are_counted_past_rocks_and_not_on_a_menu(name):
    samples, frames = case(name)
    assert misread(CountReader(samples), samples + frames) == []


@pytest.mark.parametrize("name", ["rockdodger-game-over", "rockdodger-title"])
def test_words_that_drift_or_pulse_match_one_example(name):
    samples, frames = case(name)
    matcher = ScreenMatcher([crop for crop, _ in samples])
    assert all(matcher.matches(crop) for crop, _ in frames)
    assert not any(matcher.matches(np.ascontiguousarray(crop[::-1, ::-1])) for crop, _ in frames)


def test_flat_words_that_fill_much_of_their_rectangle_match_over_other_scenery():
    samples, frames = case("alienblaster-game-over")
    matcher = ScreenMatcher([crop for crop, _ in samples])
    assert [matcher.matches(crop) for crop, _ in frames] == [label for _, label in frames]

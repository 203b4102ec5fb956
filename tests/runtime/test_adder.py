"""A counting game, in which frame n shows n and action n earns n, brings any off-by-one to light."""

import random

import numpy as np
import pytest

from bot.core.spec import ChoiceHead, FrameStack, GameSpec
from bot.runtime.adder import SegmentAdder, Step

SPEC = GameSpec((1, 2, 2), 3, (ChoiceHead("move", ("a", "b")),))


class Counting:
    def __init__(self, segment_steps, lag):
        self.segments, self.count, self.lag = [], 0, lag
        self.cutter = SegmentAdder(SPEC, segment_steps, lag, self.segments.append)
        self.frames = FrameStack(SPEC.stack)
        self.seen = {}

    def frame(self):
        return np.full(SPEC.frame_shape, self.count, np.uint8)

    def begin(self):
        self.count += 1
        self.seen[self.count] = self.frames.reset(self.frame())
        self.cutter.begin(self.seen[self.count])

    def play(self, steps, ending=None, **flags):
        for left in reversed(range(steps)):
            step = Step(np.array([self.count]), self.count - self.lag, -self.count, self.count, **flags)
            self.count += 1
            self.seen[self.count] = self.frames.push(self.frame())
            self.cutter.add(step, self.seen[self.count], None if left else ending)

    def shape(self):
        return [(len(segment), segment.ending) for segment in self.segments]


@pytest.mark.parametrize("lag", [0, 1])
@pytest.mark.parametrize("seed", range(10))
def test_each_action_stays_with_its_observation_and_reward(lag, seed):
    chance = random.Random(seed)
    game = Counting(chance.randint(1, 9), lag)
    lengths = [chance.randint(1, 20) for _ in range(10)]
    for length in lengths:
        game.begin()
        game.play(length, chance.choice(["terminated", "truncated"]))
    assert sum(map(len, game.segments)) == sum(lengths) - lag * len(lengths)
    assert sum(segment.ending is not None for segment in game.segments) == sum(length > lag for length in lengths)
    for segment in game.segments:
        numbers = segment.actions[:, 0]
        assert segment.rewards.tolist() == numbers.tolist() == (-segment.log_probs).tolist()
        assert segment.version == numbers[0]
        for step, number in enumerate([*numbers, numbers[-1] + 1]):
            assert np.array_equal(segment.observation(step), game.seen[number])


def test_pictures_of_any_length_travel_with_their_steps():
    game = Counting(3, 0)
    game.begin()
    game.play(4)
    game.play(1, picture=b"ab\0c")
    game.play(1, "terminated", picture=b"d")
    assert game.segments[0].pictures is None
    assert [row.tobytes() for row in game.segments[1].pictures] == [b"\0\0\0\0", b"ab\0c", b"d\0\0\0"]


def test_cuts_fall_on_multiples_across_episodes():
    game = Counting(4, 0)
    game.begin()
    game.play(6, "terminated")
    game.begin()
    game.play(7)
    assert game.shape() == [(4, None), (2, "terminated"), (2, None), (4, None)]


def test_the_steps_of_a_stall_are_never_handed_on():
    game = Counting(4, 1)
    game.begin()
    game.play(3)
    game.play(20, suspect=True)
    assert game.segments == []
    game.cutter.abandon()
    assert game.shape() == [(3, "truncated")]


def test_suspect_steps_are_handed_on_once_play_moves_again():
    game = Counting(4, 0)
    game.begin()
    game.play(7, suspect=True)
    game.play(1)
    assert game.shape() == [(4, None), (4, None)]


def test_a_persons_steps_get_segments_of_their_own():
    game = Counting(100, 0)
    game.begin()
    game.play(2)
    game.play(3, demonstration=True)
    game.play(4, "terminated")
    assert [(len(each), each.demonstration) for each in game.segments] == [(2, False), (3, True), (4, False)]
    assert np.array_equal(game.segments[1].observation(0), game.seen[3])

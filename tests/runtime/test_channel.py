import os
import queue

import numpy as np
import pytest

from bot.core.interfaces import Weights
from bot.core.segment import Segment
from bot.runtime.actor import ActorStats
from bot.runtime.ipc import channel
from bot.runtime.ipc.channel import Channel, decode, encode
from bot.runtime.ipc.messages import ActorReport, NewSegment, NewWeights, Stop


def pipe():
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")


def segment(steps=300):
    chance = np.random.default_rng(0)
    frames = chance.integers(256, size=(steps + 4, 1, 84, 84), dtype=np.uint8)
    rewards, log_probs = chance.normal(size=(2, steps)).astype(np.float32)
    return Segment(frames, chance.integers(3, size=(steps, 2)), rewards, log_probs, 7, "truncated", True)


@pytest.fixture
def sender():
    """A channel, and a function that starts its other end, which reads nothing until then."""
    (up_in, up_out), (down_in, down_out) = pipe(), pipe()
    near = Channel(down_in, up_out, lambda message: None)

    def drain():
        received = queue.SimpleQueue()
        far = Channel(up_in, down_out, received.put)
        near.close(20)
        messages = list(iter(lambda: received.get(timeout=20), None))
        far.close(20)
        return messages

    return near, drain


def test_segments_and_weights_arrive_whole_and_the_end_is_seen(sender):
    near, drain = sender
    sent = segment()
    weights = Weights({"turned": np.arange(6.0).reshape(2, 3).T, "scalar": np.array(2.0), "flag": np.True_}, 3)
    near.send(NewSegment.pack(sent))
    near.send(NewWeights.pack(weights))
    first, second = drain()
    np.testing.assert_equal(vars(first.unpack()), vars(sent))
    np.testing.assert_equal(vars(second.unpack()), vars(weights))


def test_a_reader_that_is_behind_costs_segments_and_old_weights_but_never_a_wait(sender, monkeypatch):
    near, drain = sender
    monkeypatch.setattr(channel, "MAX_BACKLOG_BYTES", 5 << 20)
    accepted = [near.send(NewSegment.pack(segment())) for _ in range(10)]
    for version in range(5):
        assert near.send(NewWeights.pack(Weights({}, version)))
    assert near.send(Stop())
    messages = drain()
    assert 3 <= sum(accepted) <= 4
    assert [type(message) for message in messages] == [NewSegment] * sum(accepted) + [NewWeights, Stop]
    assert messages[-2].version == 4


def test_numbers_keep_their_kind():
    episode = {"score": np.float32(1.5), "length": np.int64(9), "loss": float("inf")}
    stats = decode(encode(ActorReport(ActorStats(steps=np.int64(3), episodes=[episode]))), b"").stats
    assert stats == ActorStats(steps=3, episodes=[episode])
    assert [type(value) for value in stats.episodes[0].values()] == [float, int, float]

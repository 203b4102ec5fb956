import json
import socket
import threading
import time
from contextlib import suppress

import numpy as np
import pytest

from bot.core.errors import UserError
from bot.core.interfaces import Decision
from bot.core.options import parse_options
from bot.envs.socket_env import Connection, GameLeft, SocketEnv, SocketOptions
from bot.envs.socket_protocol import ProtocolError, frame, parse_report
from bot.runtime.actor import Actor


@pytest.fixture
def connect():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield lambda: (socket.create_connection(listener.getsockname()), listener.accept()[0])


class Echo:
    """A policy that answers a state with itself, and a link that keeps what it is sent."""

    version = 0

    def __init__(self):
        self.segments = []
        self.send = self.segments.append

    def act(self, observation):
        return Decision(observation)

    def receive(self):
        return None


def play(connect, data):
    """The segments and replies that come of a game that sends this and leaves."""
    game, link = connect()
    echo, actor = Echo(), None
    with game:
        game.sendall(data)
        game.shutdown(socket.SHUT_WR)
        with link, suppress(GameLeft, ProtocolError):
            connection = Connection(link, 30)
            env = SocketEnv(connection, SocketOptions(actions=["x"]).spec(1), parse_report(connection.receive()), True)
            actor = Actor(env, echo, None, echo)
            while True:
                actor.step()
        if actor:
            actor.abandon()
        return echo.segments, game.makefile("rb").read()


def reports(*rows):
    return [frame(json.dumps({"state": [x], "reward": reward, "done": done}).encode()) for x, reward, done in rows]


def test_a_reward_belongs_to_the_previous_action(connect):
    rows = [(9, 99, True), (1, 99, False), (2, 10, False), (3, 20, True), (8, 99, True), (4, 99, False), (5, 40, True)]
    (first, second), replies = play(connect, b"".join(reports(*rows)))
    assert (first.frames.ravel().tolist(), first.actions.ravel().tolist()) == ([1, 2, 3], [1, 2])
    assert (first.rewards.tolist(), second.rewards.tolist(), first.ending) == ([10, 20], [40], "terminated")
    expected = [b"000", b'{"x": 1.0}', b'{"x": 2.0}', b"000", b"000", b'{"x": 4.0}', b"000"]
    assert replies == b"".join(map(frame, expected))


def test_a_disconnect_at_any_byte_keeps_just_the_whole_steps(connect):
    messages = reports((1, 0, False), (2, 10, False), (3, 20, True))
    data, ends = b"".join(messages), np.cumsum([len(message) for message in messages])
    for cut in range(len(data)):
        segments, _ = play(connect, data[:cut])
        kept = [(segment.rewards.tolist(), segment.ending) for segment in segments]
        assert kept == ([([10], "truncated")] if cut >= ends[1] else [])


def test_a_trickle_counts_as_silence(connect):
    game, link = connect()

    def trickle():
        with game, suppress(OSError):
            for byte in frame(bytes(100_000)):
                game.send(bytes([byte]))
                time.sleep(0.01)

    threading.Thread(target=trickle, daemon=True).start()
    with link, pytest.raises(ProtocolError, match="silent"):
        Connection(link, 0.1).receive()


def test_a_game_that_reads_nothing_is_not_waited_for(connect):
    game, link = connect()
    with game, link, pytest.raises(ProtocolError, match="read no reply"):
        while True:
            Connection(link, 0.1).send(bytes(1 << 20))


@pytest.mark.parametrize("names", [["gas", "steer"], "gas,steer", "[gas, steer]"])
def test_action_names_come_as_a_list_or_as_text(names):
    assert SocketOptions(actions=names).actions == ("gas", "steer")


@pytest.mark.parametrize("names", ["a,a", "", [], "a,,b", 3])
def test_action_names_are_distinct_and_not_empty(names):
    with pytest.raises(UserError, match="actions"):
        parse_options(SocketOptions, {"actions": names}, "--set")

import io
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.envs.socket_protocol import (
    EPISODE_OVER,
    MAX_MESSAGE_BYTES,
    MAX_STATE_SIZE,
    ProtocolError,
    frame,
    parse_greeting,
    parse_report,
    read_message,
)

seeded = settings(derandomize=True, deadline=None, database=None)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3), lambda inner: st.lists(inner)
)


def padded(body, nuls):
    return str(len(body)).encode().ljust(8, b"\0") + body if nuls else frame(body)


def test_frames_are_as_existing_games_expect():
    assert frame(EPISODE_OVER) == b"00000003000"


@seeded
@given(st.lists(st.tuples(st.binary(max_size=300), st.booleans()), max_size=6), st.randoms())
def test_messages_survive_either_padding_and_any_splitting(messages, rng):
    stream = io.BytesIO(b"".join(padded(*message) for message in messages))
    received = iter(lambda: read_message(lambda count: stream.read(rng.randint(1, count))), None)
    assert list(received) == [body for body, _ in messages]


@pytest.mark.parametrize("nuls", [False, True])
def test_a_message_cut_at_any_byte_is_never_taken_for_whole(nuls):
    data = padded(b'{"explore": true}', nuls)
    for cut in range(1, len(data)):
        with pytest.raises(ProtocolError, match="it left"):
            read_message(io.BytesIO(data[:cut]).read)


@pytest.mark.parametrize("header", [b"GET / HT", b"-0000001", b"\0" * 8, b"1\x002\0\0\0\0\0", b"1_0\0\0\0\0\0"])
def test_a_length_is_digits_only(header):
    with pytest.raises(ProtocolError, match="decimal length"):
        read_message(io.BytesIO(header + bytes(200)).read)


def test_the_limit_is_judged_by_the_length_alone():
    assert len(read_message(io.BytesIO(frame(bytes(MAX_MESSAGE_BYTES))).read)) == MAX_MESSAGE_BYTES
    with pytest.raises(ProtocolError, match="over the limit"):
        read_message(io.BytesIO(b"%08d" % (MAX_MESSAGE_BYTES + 1)).read)


@seeded
@given(st.binary(max_size=40) | st.fixed_dictionaries(dict.fromkeys(("state", "reward", "done"), json_values)))
def test_whatever_comes_is_finite_or_a_protocol_error(message):
    with suppress(ProtocolError):
        report = parse_report(message if isinstance(message, bytes) else json.dumps(message).encode())
        assert np.isfinite([*report.state, report.reward]).all()


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "bad JSON"),
        (b"\xff\xfe", "bad JSON"),
        (b"[" * 100_000, "bad JSON"),
        (b"[1]", "JSON object"),
        (b'{"state": [1], "done": false}', '"reward" is missing'),
        (b'{"state": [], "reward": 0, "done": false}', "list of 1 to"),
        (b'{"state": [%b0], "reward": 0, "done": false}' % (b"0," * MAX_STATE_SIZE), "list of 1 to"),
        (b'{"state": [0, NaN], "reward": 0, "done": false}', r"state\[1\] is NaN"),
        (b'{"state": [1e39], "reward": 0, "done": false}', r"state\[0\] is 1e\+39"),
        (b'{"state": [[1]], "reward": 0, "done": false}', r"state\[0\] is \[1\]"),
        (b'{"state": [1], "reward": -Infinity, "done": false}', "the reward is -inf"),
        (b'{"state": [1], "reward": "1", "done": false}', "the reward is '1'"),
        (b'{"state": [1], "reward": 0, "done": "false"}', "true or false"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_reports_say_why(body, reason):
    with pytest.raises(ProtocolError, match=reason):
        parse_report(body)


def test_engines_habits_are_accepted():
    report = parse_report(b'\xef\xbb\xbf{"state": [true, 3.4028235e38], "reward": 2, "done": 1.0, "tick": 7}\0')
    assert (report.state[0], report.state[1], report.reward, report.done) == (1, np.finfo(np.float32).max, 2, True)
    assert parse_greeting(b'{"explore": 0}') is False


def test_the_greeting_cannot_be_left_out():
    with pytest.raises(ProtocolError, match="first message"):
        parse_greeting(b'{"state": [1], "reward": 0, "done": false}')

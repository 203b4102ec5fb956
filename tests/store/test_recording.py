import itertools
import random
import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from mcap.reader import make_reader
from mcap.writer import Writer

from bot.core.errors import UserError
from bot.core.tick import Tick
from bot.store import recorder, recording_format
from bot.store.recording import Recording
from tests.store.examples import HEADER, assert_same_tick, record, tick

NUMBER = st.floats(allow_nan=False)
WINDOW = arrays(np.uint8, st.sampled_from([(1, 1, 4), (5, 7, 4), (7, 5, 4), (16, 16, 4)]))
ARRAY = arrays(st.sampled_from([np.uint8, np.float32]), array_shapes(max_side=9))


def ticks_of(frames):
    one = st.builds(
        Tick,
        frame=frames | frames.map(lambda frame: frame[::-1]),
        seconds=NUMBER,
        game_seconds=NUMBER,
        role=st.sampled_from(["start", "step", "between"]),
        cue=st.sampled_from([None, "macro", "resume", "reset"]),
        action=st.none() | arrays(st.sampled_from([np.int64, np.float32]), 2),
        by_person=st.booleans(),
        reward=NUMBER,
        ending=st.sampled_from([None, "terminated", "truncated"]),
        score=st.none() | NUMBER,
        screen=st.none() | st.text(max_size=4),
        readings=st.dictionaries(st.text(max_size=4), st.none() | NUMBER, max_size=2),
        hidden=st.sampled_from([(), ("score",)]),
    )
    return st.lists(one, min_size=1, max_size=6)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(data=st.data(), profile=st.sampled_from([None, {}, HEADER.profile]))
def test_round_trip(tmp_path_factory, data, profile):
    folder, header = tmp_path_factory.mktemp("recording"), replace(HEADER, profile=profile)
    ticks = data.draw(ticks_of(ARRAY if profile is None else WINDOW))
    assert record(folder, ticks, header) == []
    recording = Recording(folder)
    assert recording.header == header
    for found, expected in zip(list(recording.ticks()), ticks, strict=True):
        assert_same_tick(found, expected, is_window=profile is not None)


def test_format_1_still_opens(fixtures):
    recording = Recording(fixtures / "recording-1.mcap")
    assert recording.header == HEADER
    for number, found in zip(range(4), recording.ticks(), strict=True):
        assert_same_tick(found, tick(number))


def test_changing_a_frame_does_not_change_the_next(tmp_path):
    record(tmp_path, map(tick, range(3)))
    for number, found in enumerate(Recording(tmp_path).ticks()):
        assert_same_tick(found, tick(number))
        found.frame[:] = 0


@pytest.fixture
def file(tmp_path, monkeypatch):
    """Three ticks, in a chunk each."""
    monkeypatch.setattr(recorder, "FLUSH_SECONDS", 0)
    record(tmp_path / "mes données", map(tick, range(3)))
    return next((tmp_path / "mes données").glob("*.mcap"))


def count_true_ticks(path):
    found = list(Recording(path).ticks())
    for number, each in enumerate(found):
        assert_same_tick(each, tick(number))
    return len(found)


def test_other_tools_can_open_it(file):
    with file.open("rb") as stream:
        reader = make_reader(stream, validate_crcs=True)
        assert [channel.topic for _, channel, _ in reader.iter_messages()].count("ticks") == 3
        assert {index.compression for index in reader.get_summary().chunk_indexes} == {"zstd"}
        assert {each.name: each.data for each in reader.iter_attachments()} == HEADER.profile


def test_any_cut_keeps_what_came_before(file):
    data, counts = file.read_bytes(), []
    for size in range(0, len(data), 7):
        file.write_bytes(data[:size])
        try:
            counts.append(count_true_ticks(file))
        except UserError as error:
            assert "cut off" in str(error) and not counts
    assert counts == sorted(counts) and set(counts) == {0, 1, 2, 3}


def test_a_flipped_bit_is_reported_or_harmless(file):
    data, chance = file.read_bytes(), random.Random(0)
    for place in range(0, len(data) - 8, 3):
        damaged = bytearray(data)
        damaged[place] ^= 1 << chance.randrange(8)
        file.write_bytes(damaged)
        try:
            assert count_true_ticks(file) == 3
            assert Recording(file).header == HEADER
        except UserError as error:
            assert str(file) in str(error)


def test_a_length_that_swallows_later_records_is_reported_or_harmless(file):
    data, starts = file.read_bytes(), [8]
    while starts[-1] < len(data) - 8:  # a record is a type byte, an 8-byte length, and its content
        starts.append(starts[-1] + 9 + int.from_bytes(data[starts[-1] + 1 : starts[-1] + 9], "little"))
    for start, end in itertools.combinations(starts, 2):
        file.write_bytes(data[: start + 1] + (end - start - 9).to_bytes(8, "little") + data[start + 9 :])
        try:
            assert count_true_ticks(file) == 3
        except UserError as error:
            assert str(file) in str(error)


def test_what_is_not_a_recording_is_named(tmp_path):
    with pytest.raises(UserError, match="mistyped does not exist"):
        Recording(tmp_path / "mistyped")
    with pytest.raises(UserError, match="holds no recording"):
        Recording(tmp_path)
    other = tmp_path / "robot.MCAP"
    other.write_text("some text")
    with pytest.raises(UserError, match=r"robot\.MCAP is not a screenbot recording"):
        Recording(tmp_path)
    writer = Writer(str(other))
    writer.start("ros2")
    writer.finish()
    with pytest.raises(UserError, match=r"robot\.MCAP is not a screenbot recording"):
        Recording(other)


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(recording_format, "VERSION", 2)
        record(tmp_path, [tick(0)])
    with pytest.raises(UserError, match="Upgrade screenbot"):
        Recording(tmp_path)


def test_files_gathered_by_hand(tmp_path):
    for number, game in ((10, "café"), (2, "café"), (1, "other")):
        record(tmp_path / str(number), [tick(number)], replace(HEADER, game=game))
        shutil.move(next((tmp_path / str(number)).glob("*.mcap")), tmp_path / f"{number}.mcap")
    (tmp_path / "._2.mcap").write_text("left by macOS")
    with pytest.raises(UserError, match=r"1\.mcap does not belong"):
        Recording(tmp_path)
    (tmp_path / "1.mcap").write_bytes(b"")  # as a kill can leave it
    assert [each.score for each in Recording(tmp_path).ticks()] == [2, 10]


def test_memory_does_not_grow_with_length(tmp_path):
    record(tmp_path, (tick(number, (2, 8000)) for number in range(1200)))
    assert next(tmp_path.glob("*.mcap")).stat().st_size > 24 << 20
    tracemalloc.start()
    try:
        assert sum(1 for _ in Recording(tmp_path).ticks()) == 1200
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()

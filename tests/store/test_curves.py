import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bot.store.curves import Curves


def points(folder, tag):
    return [(event.step, event.value) for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]


def test_tensorboard_reads_a_live_and_resumed_run(tmp_path):
    with Curves(tmp_path / "curves") as curves:
        curves.add_text("settings", "game = café")
        curves.add(np.int64(1), {"score": np.float32(0.5), "loss/value": 2})
    with Curves(tmp_path / "curves") as curves:
        curves.add(2, {"score": 1e300})
        assert points(tmp_path / "curves", "score") == [(1, 0.5), (2, np.inf)]
    events = EventAccumulator(str(tmp_path / "curves")).Reload()
    assert events.Scalars("loss/value")[0].value == 2
    assert events.PluginTagToContent("text").keys() == {"settings"}
    assert events.Tensors("settings")[0].tensor_proto.string_val == ["game = café".encode()]


def test_a_full_disk_loses_only_the_points_that_did_not_fit(tmp_path, files_limited_to):
    with Curves(tmp_path) as curves:
        with files_limited_to(10):
            curves.add(1, {"score": 1})
        curves.add(2, {"score": 2})
        with files_limited_to(next(tmp_path.iterdir()).stat().st_size + 10):
            curves.add(3, {"score": 3})
        curves.add(4, {"score": 4})
    assert points(tmp_path, "score") == [(2, 2), (4, 4)]

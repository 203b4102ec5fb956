import json
import random
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest

from bot.core.errors import UserError
from bot.store import run_folder
from bot.store.checkpoint import load_checkpoint
from bot.store.files import TEMP_SUFFIX
from bot.store.run_folder import RunFolder
from tests.store.examples import assert_same_checkpoint, checkpoint

HOLD = """
import sys
from bot.store.run_folder import RunFolder
with RunFolder(sys.argv[1]).claim(resume=False):
    print("claimed")
    sys.stdin.read()
"""
SAVE_FOREVER = """
import itertools, sys
from bot.store.run_folder import RunFolder
from tests.store.examples import checkpoint
run = RunFolder(sys.argv[1])
with run.claim(resume=True):
    print("saving")
    for version in itertools.count(int(sys.argv[2])):
        run.save(checkpoint(version, size=200_000), total_steps=version, best=version % 2 == 0, keep=1)
        print(version)
"""


@pytest.fixture
def run(tmp_path):
    folder = RunFolder(tmp_path / "mes parties" / "été [1]")
    with folder.claim(resume=False):
        pass
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_refused(path, resume, message):
    before = contents(path.parent)
    with pytest.raises(UserError, match=message) as refusal, RunFolder(path).claim(resume):
        pass
    assert str(path) in str(refusal.value)
    assert contents(path.parent) == before


def test_refusals_change_nothing(run, tmp_path):
    assert_refused(run.path, True, "no checkpoint to resume")
    assert_refused(tmp_path / "mistyped", True, "no checkpoint to resume")
    saved = run.save(checkpoint(), total_steps=1, best=False, keep=1)
    assert_refused(run.path, False, "already holds a run")
    assert_refused(saved, False, "is a file")
    assert_refused(saved / "below", False, "cannot be written")
    (tmp_path / "status.json").write_text("{}")
    assert_refused(tmp_path, False, "not screenbot's")
    (run.path / "screenbot-run.json").write_text('{"version": 2}')
    assert_refused(run.path, True, "newer screenbot")


def test_the_lock_dies_with_its_holder(run, python):
    holder = python(HOLD, run.path)
    assert holder.stdout.readline() == "claimed\n"
    run.save(checkpoint(), total_steps=1, best=False, keep=1)
    for resume in (False, True):
        assert_refused(run.path, resume, "in use")
    holder.kill()
    holder.wait()
    with run.claim(resume=True):
        assert run.holds_run


def test_a_failed_start_does_not_block_or_colour_the_next(run):
    theirs = [run.path / name for name in ("notes.txt", "mine.safetensors", ".draft.tmp")]
    with pytest.raises(RuntimeError), run.claim(resume=False):
        run.add_episode({"score": 1})
        run.write_status({"steps": 5})
        for path in (*theirs, run.path / f".status.json.1{TEMP_SUFFIX}"):
            path.touch()
        raise RuntimeError
    with run.claim(resume=False):
        assert (run.episodes(), run.read_status(), run.holds_run) == ([], None, False)
    assert all(path.exists() for path in theirs)
    assert not list(run.path.glob(f"*{TEMP_SUFFIX}"))


def test_pruning_keeps_the_newest_and_the_best(run):
    (run.path / "mine.safetensors").touch()
    saved = [
        run.save(checkpoint(version), total_steps=steps, best=version == 1, keep=3)
        for version, steps in enumerate([0, 9, 10, 100, 100, 20])
    ]
    assert sorted(run.path.glob("checkpoint-*")) == saved[-3:]
    assert run.latest() == saved[-1]
    assert load_checkpoint(run.path / "best.safetensors").weights.version == 1
    assert (run.path / "mine.safetensors").exists()


def test_resume_works_after_50_kills_while_saving(run, python):
    chance, version, interrupted = random.Random(0), 0, 0
    run.save(checkpoint(version, size=200_000), total_steps=0, best=True, keep=1)
    for _ in range(50):
        saver = python(SAVE_FOREVER, run.path, version + 1)
        assert saver.stdout.readline() == "saving\n"
        time.sleep(chance.uniform(0, 0.03))
        saver.kill()
        finished = max(map(int, saver.communicate()[0].split()), default=version)
        interrupted += any(run.path.glob(f"*{TEMP_SUFFIX}"))
        with run.claim(resume=True):
            assert not any(run.path.glob(f"*{TEMP_SUFFIX}"))
            latest = load_checkpoint(run.latest())
            version = latest.weights.version
            assert version >= finished
            assert_same_checkpoint(latest, checkpoint(version, size=200_000))
            assert load_checkpoint(run.path / "best.safetensors").weights.version % 2 == 0
    assert interrupted, "no kill landed inside a write"


def test_incidents_are_bounded(run, monkeypatch):
    monkeypatch.setattr(run_folder, "MAX_INCIDENTS", 3)
    pictures = [run.add_incident({"n": n}, b"png" if n % 2 else None) for n in range(6)]
    assert pictures[4] is None and pictures[5].read_bytes() == b"png"
    assert [incident["n"] for incident in run.incidents()] == [3, 4, 5]
    assert run.path / run.incidents()[-1]["picture"] == pictures[5]
    assert len(list(pictures[5].parent.iterdir())) == 5


def test_a_cut_episode_costs_only_itself(run):
    run.add_episode({"score": np.float32(1)})
    with (run.path / "episodes.jsonl").open("a") as file:
        file.write('{"score": 2')
    assert run.episodes() == [{"score": 1}]
    run.add_episode({"score": 3})
    assert run.episodes() == [{"score": 1}, {"score": 3}]


def test_episodes_are_bounded(run, monkeypatch):
    monkeypatch.setattr(run_folder, "MAX_EPISODE_BYTES", 100)
    for number in range(100):
        run.add_episode({"n": number})
    kept = [episode["n"] for episode in run.episodes()]
    assert 10 < len(kept) < 30
    assert kept == list(range(kept[0], 100))


def test_an_episode_that_found_no_room_is_written_as_the_run_ends(tmp_path, files_limited_to):
    with RunFolder(tmp_path / "full").claim(resume=False) as run:
        with files_limited_to(3):
            run.add_episode({"score": 1})
        assert run.episodes() == []
    assert run.episodes() == [{"score": 1}]


def test_only_saving_reports_a_full_disk(run, files_limited_to):
    run.write_status({"steps": 1})
    saved = run.save(checkpoint(), total_steps=1, best=False, keep=1)
    with files_limited_to(3):
        run.write_status({"steps": 2})
        run.add_episode({"score": 1})
        assert run.add_incident({"cause": "disk full"}, b"png") is None
        with pytest.raises(OSError):
            run.save(checkpoint(), total_steps=2, best=True, keep=1)
    assert (run.read_status(), run.episodes(), run.incidents(), run.latest()) == (None, [], [], saved)
    run.add_episode({"score": 2})
    assert run.episodes() == [{"score": 1}, {"score": 2}]


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"", lambda data: bytes(len(data))])
def test_damaged_checkpoints_are_passed_over(run, damage):
    saved = [run.save(checkpoint(version), total_steps=version, best=version == 0, keep=3) for version in range(3)]
    fallbacks = [saved[1], saved[0], run.path / "best.safetensors", saved[2]]
    for path, fallback in zip([saved[2], *fallbacks], fallbacks, strict=False):
        path.write_bytes(damage(path.read_bytes()))
        assert run.latest() == fallback
    assert run.newer_than(saved[0]) == [saved[2], saved[1]]


def test_a_checkpoint_from_a_later_release_is_not_taken_for_damage(run, monkeypatch):
    run.save(checkpoint(), total_steps=1, best=False, keep=3)
    with monkeypatch.context() as later:
        later.setattr("bot.store.checkpoint.VERSION", 99)
        newest = run.save(checkpoint(), total_steps=2, best=False, keep=3)
    assert run.latest() == newest


def test_the_best_is_the_highest_mean_of_enough_games(run):
    def becomes_best(scores, episodes):
        progress = {"recent_scores": scores, "episodes": episodes}
        best = run.beats_best(progress)
        run.save(replace(checkpoint(), progress=progress), total_steps=episodes, best=best, keep=1)
        return best

    assert not becomes_best([], 0)
    assert becomes_best([20], 1)  # a lucky first game, on a score that is capped at 20
    assert becomes_best([20, 1, 2], 3)
    assert becomes_best([5] * 10, 10)
    assert not becomes_best([4] * 10, 20)
    assert becomes_best([20] * 10, 30)
    assert not becomes_best([20] * 10, 30)  # no game has tried these weights
    assert becomes_best([20] * 10, 40)
    assert not becomes_best([20], 1)  # as after resuming from a much older checkpoint
    (run.path / "best.safetensors").write_bytes(b"")
    assert becomes_best([4] * 10, 50)


def test_an_incident_that_a_kill_left_open_is_closed_by_the_next_run(run):
    run.add_incident({"outcome": None}, b"png")
    with run.claim(resume=False):
        assert run.incidents() == [{"outcome": "run ended", "picture": "incidents/incident-00000001.png"}]


def test_reading_a_folder_that_does_not_exist(tmp_path):
    run = RunFolder(tmp_path / "no" / "such")
    assert (run.latest(), run.read_status(), run.episodes(), run.incidents()) == (None, None, [], [])
    assert run.free_bytes() > 0


def test_format_1_still_resumes(fixtures, tmp_path):
    run = RunFolder(shutil.copytree(fixtures / "run-1", tmp_path / "run"))
    assert json.loads((run.path / "screenbot-run.json").read_text())["version"] == 1
    with run.claim(resume=True):
        assert_same_checkpoint(load_checkpoint(run.latest()), checkpoint())
        assert run.episodes() == [{"score": 3}]
        assert run.read_status() == {"steps": 1792}
        assert run.incidents() == [{"cause": "frozen picture"}]

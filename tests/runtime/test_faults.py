"""Each fault is caused on real processes, and seen through the alerts that a loopback Pushbullet receives.

The watchdog's timing is tested in test_supervisor.py. Faults that take a time limit to notice are marked slow here,
since a short limit can also run out on a busy machine.
"""

import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from bot.desktop.processes import OwnedProcess
from bot.store.checkpoint import load_checkpoint
from bot.store.run_folder import RunFolder
from tests.alerts.fake_pushbullet import FakePushbullet
from tests.command import Running
from tests.desktop.support import Probe, environment_for, keys_down, send_input, wait_until, x_display
from tests.small_disk import fill, small_disk
from tests.toy import Toy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are caused with Xvfb and signals")
RULES = "[watchdog]\nfrozen_seconds = 60\nlost_steps = 60\nno_reward_seconds = false\n"
QUICK = ("--set", "game.watchdog.frozen_seconds=4")
RANDOM = ("play", "toy", "--policy", "random")
TRAIN = ("train", "toy", "--out", "run", "--set", "rollout_steps=32")


class Rig:
    def __init__(self, stack, tmp_path):
        self.stack = stack
        self.toy = Toy(tmp_path, RULES)
        self.phone = stack.enter_context(FakePushbullet())
        self.display = None

    def desktop(self, manager=False):
        """A display that outlives the run, as a person's does."""
        self.display = self.stack.enter_context(x_display(manager)).name
        return self.display

    def start(self, *arguments):
        environment = self.phone.environment | ({"DISPLAY": self.display} if self.display else {})
        where = [] if self.display else ["--headless"]
        self.run = self.stack.enter_context(Running(*arguments, *where, env=environment))
        wait_until(lambda: self.toy.log("down").count("left") > 3 or self.run.process.poll() is not None, 120)
        assert self.run.process.poll() is None
        return self.run

    def titles(self):
        return [push["title"].removeprefix("toy: ") for push in self.phone.pushes if push["type"] == "note"]

    def expect(self, *titles):
        wait_until(lambda: len(self.titles()) >= len(titles), 90)
        assert self.titles() == list(titles)

    def plays_on(self):
        presses = len(self.toy.log("down"))
        wait_until(lambda: len(self.toy.log("down")) > presses + 5)

    def ends(self, status, interrupt=False):
        if interrupt:
            self.run.descendants()
            self.run.process.send_signal(signal.SIGINT)
        assert self.run.wait() == status
        wait_until(lambda: not self.run.descendants())
        assert "Traceback" not in self.run.log
        assert self.phone.token not in self.run.log
        assert self.display is None or keys_down(self.display) == set()


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.fixture
def rig(tmp_path):
    with ExitStack() as stack:
        yield Rig(stack, tmp_path)


@pytest.mark.parametrize(
    ("fault", "cause", "settings"),
    [
        (lambda toy: psutil.Process(toy.pid).kill(), "window gone", ()),
        slow(lambda toy: toy.order("unknown"), "playing display missing", ()),
        slow(lambda toy: psutil.Process(toy.pid).suspend(), "frozen picture", QUICK),
        slow(lambda toy: toy.order("black"), "black picture", QUICK),
        slow(lambda toy: toy.order("stuck"), "macro did not get through", QUICK),
    ],
    ids=["gone", "unknown", "frozen", "black", "stuck"],
)
def test_a_game_that_stops_is_launched_again(rig, fault, cause, settings):
    rig.desktop()
    rig.start(*RANDOM, *settings)
    fault(rig.toy)
    rig.expect(cause, "recovered")
    assert len(rig.toy.log("start")) == 2
    rig.plays_on()
    rig.ends(130, interrupt=True)
    text, *others = rig.phone.pushes
    assert "Score: " in text["body"]
    assert "Next: " in text["body"]
    [picture] = [push["file"] for push in others if push["type"] == "file"]
    assert picture[16:24] == (240).to_bytes(4) + (200).to_bytes(4)  # a PNG of the window, not of the screen
    [incident] = RunFolder(Path("models/toy-play")).incidents()
    assert (incident["cause"], incident["outcome"]) == (cause, "recovered")
    assert Path("models/toy-play", incident["picture"]).read_bytes() == picture


@pytest.mark.slow
def test_no_reward_is_mended_by_the_restart_macro(rig):
    rig.toy.edit("no_reward_seconds = false", 'no_reward_seconds = 4\n[episode]\nrestart = [{ key = "f2" }]')
    rig.start(*RANDOM)
    rig.toy.order("stingy")
    rig.expect("no reward", "recovered")
    assert len(rig.toy.log("start")) == 1
    rig.ends(130, interrupt=True)


def test_focus_lost_for_long_is_taken_back(rig, tmp_path):
    display = rig.desktop(manager=True)
    rig.start(*RANDOM, "--set", "game.watchdog.focus_seconds=2")
    with Probe(tmp_path, "Updates are ready", position=(900, 700)).open(display):
        rig.expect("focus lost", "recovered")
        assert "Updates are ready" in rig.phone.pushes[0]["body"]
        rig.plays_on()
        rig.ends(130, interrupt=True)


@pytest.mark.parametrize(("fault", "cause"), [slow("suspend", "capture hung"), ("kill", "X server gone")])
def test_a_private_display_that_fails_is_replaced(rig, fault, cause):
    [server] = rig.start(*RANDOM, *(QUICK if fault == "suspend" else ())).named("Xvfb")
    getattr(server, fault)()
    rig.expect(cause, "recovered")
    rig.plays_on()
    rig.ends(130, interrupt=True)


@pytest.mark.parametrize("fault", ["kill", slow("suspend")])
def test_a_dead_actors_keys_are_released_and_the_persons_game_is_left_open(rig, fault):
    display = rig.desktop()
    with OwnedProcess(rig.toy.command, env=environment_for(display)):
        wait_until(lambda: rig.toy.log("start"))
        [actor] = rig.start(*RANDOM, *(QUICK if fault == "suspend" else ())).named("actor")
        assert "a" not in rig.toy.log("up")
        getattr(actor, fault)()
        rig.expect("actor dead", "recovered")
        assert "a" in rig.toy.log("up")
        assert len(rig.toy.log("start")) == 1
        rig.ends(130, interrupt=True)


def test_training_survives_its_learner_and_its_actor_and_saves_when_killed(rig):
    display = rig.desktop()
    run, folder = rig.start(*TRAIN, "--set", "save_seconds=1000"), RunFolder(Path("run"))
    wait_until(lambda: (folder.read_status() or {}).get("updates"), 60)
    run.named("learner")[0].kill()
    rig.expect("learner dead", "recovered")
    assert load_checkpoint(folder.latest()).weights.version > 0  # though the dead one had saved only version 0
    run.named("actor")[0].kill()
    rig.expect("learner dead", "recovered", "actor dead", "recovered")
    updates = folder.read_status()["updates"]
    wait_until(lambda: folder.read_status()["updates"] > updates and "a" in keys_down(display), 60)

    steps = folder.read_status()["total_steps"]
    assert len(run.descendants()) >= 3
    run.process.kill()
    wait_until(lambda: keys_down(display) == set())
    rig.expect("learner dead", "recovered", "actor dead", "recovered", "screenbot killed")
    rig.ends(-signal.SIGKILL)
    checkpoint = load_checkpoint(folder.latest())
    assert checkpoint.progress["total_steps"] >= steps
    assert checkpoint.weights.version > 1
    assert "Training is saved" in rig.phone.pushes[-1]["body"]
    assert [folder.read_status()[key] for key in ("state", "detail")] == ["failed", "screenbot killed"]
    assert rig.phone.token.encode() not in folder.latest().read_bytes()


def test_killing_a_run_that_only_plays_also_alerts_and_leaves_nothing(rig):
    display = rig.desktop()
    rig.start(*RANDOM).descendants()
    rig.run.process.kill()
    wait_until(lambda: keys_down(display) == set())
    rig.expect("screenbot killed")
    rig.ends(-signal.SIGKILL)


def test_a_full_disk_pauses_play_until_there_is_room(rig):
    display = rig.desktop()
    folder = RunFolder(rig.stack.enter_context(small_disk("run")))
    rig.start(*TRAIN)
    filler = fill(folder.path)
    rig.expect("disk full")
    wait_until(lambda: keys_down(display) == set() and (folder.read_status() or {}).get("state") == "recovering")
    filler.unlink()
    rig.expect("disk full", "recovered")
    rig.plays_on()
    rig.ends(130, interrupt=True)
    assert load_checkpoint(Path(rig.run.summary["checkpoint"])).progress["total_steps"] == rig.run.summary["steps"]


def test_with_recovery_off_it_alerts_saves_and_exits_3_having_learnt_nothing_from_the_stall(rig):
    rig.desktop()
    rig.start(*TRAIN, "--set", "game.watchdog.recover=false", "--set", "game.watchdog.lost_steps=100")
    rig.toy.order("unknown")
    rig.ends(3)
    rig.expect("playing display missing")
    summary = rig.run.summary
    assert summary["updates"] <= (summary["steps"] - 95) // 32
    assert load_checkpoint(Path(summary["checkpoint"])).progress["total_steps"] == summary["steps"]
    assert RunFolder(Path("run")).read_status()["state"] == "failed"


@pytest.mark.slow
def test_it_gives_up_on_a_game_that_no_longer_starts(rig):
    rig.desktop()
    # Each try waits this long, in case a store opens the game.
    rig.start(*RANDOM, "--set", "game.watchdog.attempts=2", "--set", "game.window.launch_seconds=15")
    (rig.toy.folder / "broken").touch()
    psutil.Process(int(rig.toy.log("start")[0])).kill()
    rig.ends(3)
    rig.expect("window gone", "window gone")
    alert = rig.phone.pushes[-1]["body"]
    assert "Giving up after 2 tries" in alert
    assert "exited with status 1" in alert
    assert "Its last output" not in alert  # the output itself goes only to the terminal
    assert "A file is missing." in rig.run.log


def test_hotkeys_can_be_rebound_and_the_bots_own_keys_do_not_fire_them(rig):
    display = rig.desktop()
    rig.toy.edit('["a", "right"]', '["a", "f9"], ["a", "f6"]')
    run = rig.start(*RANDOM, "--set", "hotkey_pause=F6", "--set", "alert_on_end=true")
    wait_until(lambda: min(rig.toy.log("down").count(key) for key in ("f6", "f9")) > 3)
    assert "Paused" not in run.log

    def press_until(key, condition):  # a press that falls while the bot holds the same key is lost
        wait_until(lambda: send_input(display, ("tap", key), ("wait", 1.5)) or condition(), 60)

    press_until("f6", lambda: "Paused" in run.log)
    wait_until(lambda: keys_down(display) == set())
    press_until("f6", lambda: "Resumed" in run.log)
    rig.plays_on()
    press_until("f9", lambda: "steps in" in run.log)
    rig.ends(0)
    rig.expect("run ended")

"""A person's play, as real input events from another process."""

import time
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import pytest

from bot.core.errors import UserError
from bot.runtime.recordings.demonstrations import demonstrations
from bot.runtime.recordings.stream import open_streams
from bot.store.recording import Recording
from tests.command import Running
from tests.desktop.support import Probe, keys_down, run_on, send_input, wait_until, x_display

NONE, LEFT, RIGHT = range(3)
ENDLESS = ("window:catch", "--set", "game.balls=10000", "--set", "game.view.rate=8")
MORE_HEADS = (
    *("--set", 'game.actions.fire={keys = [[], ["space"]], mode = "tap"}'),
    *("--set", 'game.actions.aim={point = [0, 0, 400, 400], grid = [4, 4], click = "left"}'),
)


@pytest.fixture
def display():
    with x_display(manager=True) as display:
        yield display.name


def recorded_steps():
    time.sleep(0.1)  # reading is not free, and it is polled
    with suppress(UserError):  # the recording has not begun
        return [tick for tick in Recording(Path("rec")).ticks() if tick.role == "step"]
    return []


class Steps:
    """Follows the recording as it grows."""

    def __init__(self):
        self._taken = 0

    def take(self, done=lambda steps: True):
        """Those since the last call, once `done` holds for them and everything up to now is among them."""
        wait_until(lambda: (steps := recorded_steps()[self._taken :]) and done(steps), 90)
        written = len(recorded_steps())
        steps = wait_until(lambda: len(steps := recorded_steps()) > written + 8 and steps)
        taken, self._taken = self._taken, len(steps)
        return steps[taken:]


def runs(steps, head=0):
    """Each stretch of one choice other than the first, with its length."""
    return [(choice, len(list(run))) for choice, run in groupby(int(step.action[head]) for step in steps) if choice]


@pytest.mark.slow
def test_record_follows_the_games_own_keys_while_it_has_the_focus(display, tmp_path):
    steps = Steps()
    with (
        Probe(tmp_path, "Editor", position=(900, 700)).open(display) as editor,
        Running("record", *ENDLESS, *MORE_HEADS, "--out", "rec", env={"DISPLAY": display}) as run,
    ):
        assert runs(steps.take()) == []
        game = run_on(display, "xdotool", "getactivewindow")

        # Taps that take no time at all, and keys that are not the game's.
        send_input(
            display, ("tap", "left"), ("wait", 0.7), ("tap", "q"), ("tap", "up"), ("wait", 0.7), ("tap", "right")
        )
        assert runs(steps.take(lambda steps: len(runs(steps)) == 2)) == [(LEFT, 1), (RIGHT, 1)]

        # The X server repeats the last key that went down, as releases and presses.
        held = ("press", "left"), ("wait", 1.2), ("press", "space"), ("wait", 1.2)
        send_input(display, *held, ("release", "left"), ("release", "space"))
        taken = steps.take(lambda steps: runs(steps) and steps[-1].action[0] == NONE)
        [(choice, length)] = runs(taken)
        assert (choice, runs(taken, head=1)) == (LEFT, [(1, 1)])
        assert length > 4

        # A click counts where it was made, though the pointer has left by the end of the tick.
        place = ("mousemove", "--window", game)
        run_on(display, "xdotool", *place, 350, 150, "mousedown", 1, "mouseup", 1, *place, 50, 350)
        taken = steps.take(lambda steps: steps[-1].action[2] == 12)
        assert 7 in [choice for choice, _ in runs(taken, head=2)]

        editor.order("focus")
        wait_until(lambda: "Waiting, with no input" in run.log)
        send_input(display, ("tap", "right"), ("tap", "space"))
        wait_until(lambda: ("release", "space") in editor.strokes())
        run_on(display, "xdotool", "windowactivate", "--sync", game)
        taken = steps.take(lambda steps: any(step.cue == "resume" for step in steps))
        assert runs(taken) == runs(taken, head=1) == []

        send_input(display, ("tap", "f9"))
        assert run.wait() == 0
        assert "move: right x1" in run.log
    recorded = recorded_steps()
    assert len(recorded) == run.summary["steps"]
    assert all(step.by_person for step in recorded)


def test_a_hotkey_gives_the_controls_to_the_person_and_back(display):
    Path("bot_player.py").write_text("def play(frame):\n    return {'move': 1}\n")
    steps = Steps()
    with Running(
        "play", *ENDLESS, "--policy", "bot_player.py:play", "--record", "rec", env={"DISPLAY": display}
    ) as run:
        assert {(step.by_person, int(step.action[0])) for step in steps.take()} == {(False, LEFT)}
        assert keys_down(display) == {"left"}
        send_input(display, ("tap", "f7"))
        wait_until(lambda: keys_down(display) == set())
        send_input(display, ("press", "right"), ("wait", 1.0), ("release", "right"))
        steps.take(lambda steps: steps[-1].by_person and steps[-1].action[0] == NONE)
        send_input(display, ("tap", "f7"))
        steps.take(lambda steps: not steps[-1].by_person)
        assert keys_down(display) == {"left"}
        send_input(display, ("tap", "f9"))
        assert run.wait() == 0
    [segment] = demonstrations(open_streams(Path("rec"))[0])
    assert set(segment.actions.ravel()) == {NONE, RIGHT}


def learns_from_demonstrations(run_folder):
    return any(b"learner/cloning_loss" in path.read_bytes() for path in Path(run_folder).rglob("events.out.*"))


@pytest.mark.slow
def test_steps_taken_over_in_training_are_learnt_from_then_and_with_demos(display):
    train = ("train", *ENDLESS, "--set", "game.view.rate=30", "--algo", "a2c")
    with Running(*train, "--out", "first", "--record", "rec", env={"DISPLAY": display}) as run:
        Steps().take()
        assert not learns_from_demonstrations("first")
        send_input(display, ("tap", "f7"), ("wait", 0.3), ("press", "right"), ("wait", 1.0), ("release", "right"))
        send_input(display, ("tap", "f7"))
        wait_until(lambda: learns_from_demonstrations("first"), 90)
        send_input(display, ("tap", "f9"))
        assert run.wait() == 0
    with Running(*train, "--out", "second", "--demos", "rec", env={"DISPLAY": display}):
        wait_until(lambda: learns_from_demonstrations("second"), 90)

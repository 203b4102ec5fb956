"""Real displays, windows and input for tests.

with x_display(manager=True) as display, Probe(tmp_path, "Some Game").open(display.name) as probe:
    send_input(display.name, ("press", "a"), ("wait", 0.1), ("release", "a"), ("move", 10, 20))
    wait_until(lambda: probe.strokes() == [("press", "a"), ("release", "a")])
    assert keys_down(display.name) == set()

On Windows the display is None.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from bot.core.keys import KEY_NAMES
from bot.desktop.backend import open_backend
from bot.desktop.private_display import PrivateDisplay
from bot.desktop.processes import OwnedProcess
from bot.desktop.programs import clean_environment

REPOSITORY = Path(__file__).parents[2]


def wait_until(condition, seconds=20):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.01)
    return result


def needs(*programs):
    """Skip the test unless these programs are installed."""
    for program in programs:
        if not shutil.which(program, path=f"{os.environ['PATH']}{os.pathsep}/usr/games"):
            pytest.skip(f"{program} is not installed")


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def environment_for(display):
    environment = clean_environment()
    environment.pop("WAYLAND_DISPLAY", None)
    return environment | ({"DISPLAY": display} if display else {})


def run_on(display, *command):
    """Run a program such as xdotool to its end, and return what it printed."""
    needs(command[0])
    arguments = [str(word) for word in command]
    done = subprocess.run(arguments, env=environment_for(display), capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextlib.contextmanager
def x_display(manager=False, size=(1280, 1024)):
    """An Xvfb, with openbox if `manager`. It has `.name` (for DISPLAY) and `.process.pid`."""
    needs("Xvfb", *(["openbox"] if manager else []))
    with PrivateDisplay(size) as display, contextlib.ExitStack() as stack:
        if manager:
            home = Path(tempfile.mkdtemp())
            command = ["openbox", "--sm-disable", "--startup", "echo ready"]
            environment = environment_for(display.name) | {"HOME": str(home)}
            openbox = stack.enter_context(OwnedProcess(command, env=environment, leftovers=[home]))
            wait_until(lambda: "ready" in openbox.output())
        yield display


def keys_down(display):
    """The keys and mouse buttons that the system holds down now."""
    if sys.platform == "win32":
        from tests.desktop.windows_input import keys_down

        return keys_down()
    with contextlib.closing(open_backend(display)) as backend:
        return backend.keys_down()


def send_input(display, *steps):
    """Act as a person would, from another process. Places are on the screen, and keys stay down until released.

    Steps: ("press", key), ("release", key), ("tap", key), ("move", x, y), ("nudge", dx, dy), ("wait", seconds).
    """
    plain = []
    for verb, *values in steps:
        assert verb in ("move", "nudge", "wait") or values[0] in KEY_NAMES
        plain += [("press", *values), ("release", *values)] if verb == "tap" else [(verb, *values)]
    if sys.platform == "win32":
        run_on(None, sys.executable, Path(__file__).with_name("windows_input.py"), json.dumps(plain))
    else:
        run_on(display, "xdotool", *(word for step in plain for word in _xdotool_words(*step)))


def _xdotool_words(verb, *values):
    from bot.desktop.x11.keycodes import BUTTONS, KEYCODES

    if verb in ("move", "nudge", "wait"):
        return [*{"move": ["mousemove"], "nudge": ["mousemove_relative", "--"], "wait": ["sleep"]}[verb], *values]
    direction = "down" if verb == "press" else "up"
    if values[0] in BUTTONS:
        return [f"mouse{direction}", BUTTONS[values[0]]]
    return [f"key{direction}", "--delay", 0, f"{KEYCODES[values[0]]:03}"]  # with one digit it would be a character


class Probe:
    """A window of four coloured quarters (red, green; blue, yellow) that logs the input it gets.

    `open` starts it; or give `command` to whatever should launch it.
    """

    def __init__(self, folder, title="Probe", size=(320, 240), position=(100, 100)):
        self._folder = Path(tempfile.mkdtemp(dir=folder))
        for name in ("log", "orders"):
            (self._folder / name).touch()
        settings = json.dumps({"title": title, "size": size, "position": position})
        self.command = (sys.executable, str(Path(__file__).with_name("probe_window.py")), str(self._folder), settings)
        self._seen = 0

    @contextlib.contextmanager
    def open(self, display):
        with OwnedProcess(self.command, env=environment_for(display)) as self.process:
            wait_until(lambda: self._log("ready") or self.process.poll() is not None)
            assert self.process.poll() is None, self.process.output()
            yield self

    @property
    def pid(self):
        return wait_until(lambda: self._log("ready"))[-1]["pid"]

    @property
    def environment(self):
        return wait_until(lambda: self._log("ready"))[-1]["environment"]

    def events(self):
        """Dictionaries with kind (press, release or move), and key, text, x, y, dx and dy where they apply."""
        return self._log("press", "release", "move")[self._seen :]

    def strokes(self):
        """Each ("press" or "release", key) so far, mouse buttons included."""
        return [(event["kind"], event["key"]) for event in self.events() if event["kind"] != "move"]

    def typed(self):
        """The text that it has got, in which a held key repeats."""
        return "".join(line["text"] for line in self._log("text"))

    def forget(self):
        """Leave out the events so far from now on."""
        self.order("resizable", True)  # a turn of its loop, so that it has logged them
        self._seen += len(self.events())

    def order(self, name, value=None):
        """Set "position", "size", "title" or "always_on_top"; or "minimize", "focus", "grab" the pointer, "reopen".

        "bars" draws black bars of that width on the left and the right.
        """
        done = len(self._log("done"))
        self._tell(name, value)
        wait_until(lambda: len(self._log("done")) > done)

    def hang(self):
        self._tell("hang", None)

    def _tell(self, name, value):
        with (self._folder / "orders").open("a") as orders:
            orders.write(json.dumps([name, value]) + "\n")

    def _log(self, *kinds):
        whole_lines = (self._folder / "log").read_text().split("\n")[:-1]
        return [line for line in map(json.loads, whole_lines) if line["kind"] in kinds]

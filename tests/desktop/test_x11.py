"""What is particular to X11: layouts, monitors, real mice, Wayland, and servers that die or hang."""

import os
import re
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from bot.core.errors import Cause, GameStopped, UserError
from bot.desktop.game_window import GameWindow, WindowTarget, display_problem, list_windows, release_keys
from bot.desktop.processes import OwnedProcess
from tests.desktop.support import (
    Probe,
    environment_for,
    is_alive,
    keys_down,
    needs,
    run_on,
    send_input,
    wait_until,
    x_display,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="X11 only")

# Xvfb's own mouse, which is not the device that other programs' input comes from.
MOVE_THE_REAL_MOUSE = """
from ctypes import CDLL, c_int, c_void_p
x11, xi, xtest = CDLL("libX11.so.6"), CDLL("libXi.so.6"), CDLL("libXtst.so.6")
x11.XOpenDisplay.restype = xi.XOpenDevice.restype = c_void_p
display = c_void_p(x11.XOpenDisplay(None))
mouse = c_void_p(xi.XOpenDevice(display, 6))
for _ in range(50):
    xtest.XTestFakeDeviceMotionEvent(display, mouse, True, 0, (c_int * 2)(30, -2), 2, 0)
x11.XSync(display, False)
"""


@pytest.fixture
def launched(tmp_path):
    probe = Probe(tmp_path)
    with GameWindow(WindowTarget(title="Probe", launch=probe.command, size=(320, 240)), headless=True) as window:
        yield window, probe


def server_of(window):
    return next(child for child in psutil.Process().children(True) if child.cmdline()[:2] == ["Xvfb", window.display])


@pytest.mark.parametrize(("layout", "typed"), [("fr", "zq&"), ("ru", "цф1")])
def test_keys_are_physical_on_any_layout(layout, typed, tmp_path, monkeypatch):
    with x_display() as display:
        run_on(display.name, "setxkbmap", layout)
        monkeypatch.setenv("DISPLAY", display.name)
        probe, heard = Probe(tmp_path), []
        with GameWindow(WindowTarget(launch=probe.command)) as window:
            window.listen(heard.append)
            for key in "wa1":
                window.press(key)
                window.release(key)
            wait_until(lambda: len(probe.strokes()) == 6)
            presses = [event for event in probe.events() if event["kind"] == "press"]
            assert "".join(event["key"] for event in presses) == "wa1"
            assert "".join(event["text"] for event in presses) == typed  # so the layout really was in effect
            send_input(display.name, ("tap", "q"))
            assert wait_until(lambda: heard)[0].key == "q"


def test_motion_is_heard_whole_while_a_game_holds_the_pointer(launched):
    window, probe = launched
    probe.order("grab")
    heard = []
    window.listen(heard.append)

    def total():
        return sum(event.dx for event in heard), sum(event.dy for event in heard)

    window.nudge_pointer(9, 9)
    send_input(window.display, *[("nudge", 40, 1)] * 20)
    wait_until(lambda: total() == (800, 20))
    run_on(window.display, sys.executable, "-c", MOVE_THE_REAL_MOUSE)
    wait_until(lambda: total() == (2300, -80))


def test_a_window_across_two_unequal_monitors(launched):
    window, probe = launched
    wait_until(lambda: window.grab()[200, 300, :3].any())
    run_on(window.display, "xrandr", "--setmonitor", "left", "260/1x1024/1+0+0", "screen")
    run_on(window.display, "xrandr", "--setmonitor", "right", "500/1x300/1+260+0", "none")
    wait_until(lambda: not window.grab()[200:, 160:].any())  # below the shorter monitor
    frame = window.grab()[..., :3].any(axis=2)
    assert frame[:200].all() and frame[:, :160].all()
    window.move_pointer(300, 220)
    window.press("mouse_left")
    click = wait_until(lambda: [event for event in probe.events() if event["kind"] == "press"])[0]
    assert (click["x"], click["y"]) == (300, 199)


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_dead_server_is_told_from_a_dead_game(launched, ending):
    window, probe = launched
    window.listen(lambda event: None)
    window.press("a")
    getattr(server_of(window), ending)()
    wait_until(lambda: not is_alive(probe.pid))
    for method in (window.grab, window.obstacle, window.focus, window.release_all, lambda: window.press("b")):
        with pytest.raises(GameStopped) as stopped:
            method()
        assert stopped.value.cause is Cause.DISPLAY_GONE
    window.close()
    assert not Path(f"/tmp/.X11-unix/X{window.display[1:]}").exists()


def test_closing_does_not_hang_with_the_server(launched):
    window, probe = launched
    server = server_of(window)
    window.listen(lambda event: None)
    server.suspend()
    window.close()
    assert not is_alive(server.pid) and not is_alive(probe.pid)


def test_keys_are_released_even_if_the_window_is_stuck_in_a_call(tmp_path, monkeypatch):
    with x_display() as display:
        monkeypatch.setenv("DISPLAY", display.name)
        window = GameWindow(WindowTarget(launch=Probe(tmp_path).command))
        window.press("a")
        wait_until(lambda: keys_down(display.name) == {"a"})
        with window._lock:  # as when a signal handler closes it
            window.close()
            wait_until(lambda: keys_down(display.name) == set())


def test_private_displays_are_independent_and_leave_nothing_behind(launched, tmp_path, monkeypatch):
    first, first_probe = launched
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-unused")
    monkeypatch.setenv("PUSHBULLET_TOKEN", "secret")
    before, probe = dict(os.environ), Probe(tmp_path, size=(1500, 1100))
    with GameWindow(WindowTarget(launch=probe.command, size=(1500, 1100), env={"LEVEL": "3"}), headless=True) as second:
        first.press("a")
        second.press("b")
        wait_until(lambda: (first_probe.strokes(), probe.strokes()) == ([("press", "a")], [("press", "b")]))
        wait_until(lambda: second.grab()[-1, -1, :3].any())
        given = probe.environment
        assert Path(given["HOME"]).is_dir()
    assert (given["DISPLAY"], given["SDL_AUDIODRIVER"], given["LEVEL"]) == (second.display, "dummy", "3")
    assert not {"WAYLAND_DISPLAY", "PUSHBULLET_TOKEN"} & set(given)
    assert not Path(given["HOME"]).exists()
    assert dict(os.environ) == before


def test_with_no_display_the_advice_is_headless(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(UserError, match=r"no display.*--headless.*dashboard"):
        GameWindow(WindowTarget(title="Game"))
    release_keys(["a"])
    monkeypatch.setenv("DISPLAY", "nonsense")
    assert "'nonsense'" in display_problem()


def test_rootless_xwayland_is_refused_but_headless_works_there(tmp_path, monkeypatch):
    needs("weston", "Xwayland")
    Path("/tmp/.X11-unix").mkdir(exist_ok=True)
    runtime = Path(tempfile.mkdtemp())  # a socket's path must be short
    command = ["weston", "--backend=headless-backend.so", "--xwayland", "--socket=wayland-test", "--no-config"]
    environment = environment_for(None) | {"XDG_RUNTIME_DIR": str(runtime)}
    with OwnedProcess(command, env=environment, leftovers=[runtime]) as weston:
        display = wait_until(lambda: re.search(r"listening on display (:\d+)", weston.output()))[1]
        monkeypatch.setenv("DISPLAY", display)
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)  # the server alone must give it away
        target = WindowTarget(launch=Probe(tmp_path).command)
        for attempt in (lambda: GameWindow(target), list_windows):
            with pytest.raises(UserError, match=r"Wayland.*--headless.*dashboard"):
                attempt()
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime))
        monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-test")
        monkeypatch.setenv("SDL_VIDEODRIVER", "wayland")
        with GameWindow(target, headless=True) as window:
            wait_until(lambda: window.grab()[..., :3].any())
        monkeypatch.delenv("DISPLAY")
        assert "Wayland" in display_problem()

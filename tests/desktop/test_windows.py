"""What is particular to Windows. scripts/test-wine.sh runs these."""

import ctypes
import json
import os
import subprocess
import sys
import threading
import time
import types

import numpy as np
import psutil
import pytest

from bot.core.errors import Cause, GameStopped
from bot.desktop import followed_window
from bot.desktop.awake import stay_awake
from bot.desktop.game_window import GameWindow, WindowTarget, list_windows
from bot.runtime.control.signals import StopSignals
from bot.runtime.ipc.process import WorkerProcess
from tests.desktop.support import Probe, is_alive, keys_down, send_input, wait_until

if sys.platform != "win32":
    pytest.skip("Windows only", allow_module_level=True)

from ctypes.wintypes import HWND

from bot.desktop.windows import api, window_capture, window_list
from bot.desktop.windows.api import pointer_position, user32

GAME, BEHIND = WindowTarget(title="Game"), WindowTarget(title="Game", background=True)
RED, YELLOW = (0, 0, 255), (0, 255, 255)


@pytest.fixture
def game(tmp_path):
    with Probe(tmp_path, "Game").open(None) as probe:
        yield probe


def corners(frame):
    return [tuple(frame[y, x, :3]) for x, y in ((0, 0), (159, 119), (160, 120), (319, 239))]


def test_a_covered_unfocused_window_is_played_in_the_background(game, tmp_path):
    with Probe(tmp_path, "Notes", (700, 600), (30, 40)).open(None) as notes:
        GameWindow(WindowTarget(title="Notes")).close()
        send_input(None, ("move", 900, 900))
        with GameWindow(BEHIND) as window:
            heard = []
            window.listen(heard.append)
            game.forget()
            notes.forget()
            wait_until(lambda: corners(window.grab()) == [RED, RED, YELLOW, YELLOW])  # Notes is all red there
            assert (window.obstacle(), window.hidden_parts(), window.has_focus()) == (None, [], False)
            window.move_pointer(200, 50)
            keys = ("w", "left", "kp_4", "shift_r", "enter", "mouse_left")
            for key in keys:
                window.press(key)
                wait_until(lambda key=key: ("press", key) in game.strokes())
                assert keys_down(None) == set()
                window.release(key)
            send_input(None, ("tap", "f9"))
            wait_until(lambda: ("release", "f9") in notes.strokes() and ("release", "mouse_left") in game.strokes())
            assert game.strokes() == [(kind, key) for key in keys for kind in ("press", "release")]
            click = next(event for event in game.events() if event.get("key") == "mouse_left")
            assert (click["x"], click["y"]) == (200, 50)
            assert notes.strokes() == [("press", "f9"), ("release", "f9")]
            # The person's own pointer left Notes by its corner, and SDL may report that late.
            assert {(event["x"], event["y"]) for event in notes.events() if event["kind"] == "move"} <= {(699, 599)}
            assert (pointer_position(), window.has_focus()) == ((900, 900), False)
            assert [event for event in heard if event.kind == "press"] == []  # the person's F9 was for Notes


def test_a_game_launched_in_the_background_gives_the_focus_back(tmp_path):
    with Probe(tmp_path, "Notes", position=(600, 100)).open(None):
        GameWindow(WindowTarget(title="Notes")).close()
        with GameWindow(WindowTarget(title="Game", background=True, launch=Probe(tmp_path, "Game").command)):
            wait_until(lambda: window_list.title(user32.GetForegroundWindow()) == "Notes")


def test_graphics_capture_is_cut_to_the_client_area(game, monkeypatch):
    """The stand-in gives what the library does: the window's whole outline, with its title bar."""

    class WindowsCapture:
        def __init__(self, cursor_capture, window_hwnd):
            self.outline, self.client = window_list.outline(window_hwnd), window_list.client_rect(window_hwnd)

        def start_free_threaded(self):
            frame = np.zeros((self.outline.height, self.outline.width, 4), np.uint8)
            self.client._replace(x=self.client.x - self.outline.x, y=self.client.y - self.outline.y).cut(frame)[:] = 7
            self.frame_handler(types.SimpleNamespace(frame_buffer=frame), None)
            return types.SimpleNamespace(is_finished=lambda: False, stop=lambda: None)

    monkeypatch.setitem(sys.modules, "windows_capture", types.SimpleNamespace(WindowsCapture=WindowsCapture))
    monkeypatch.setattr(window_capture, "_copy_by_gdi", None)
    with GameWindow(BEHIND) as window:
        assert (window.grab() == 7).all()


@pytest.mark.parametrize("target", [GAME, BEHIND], ids=["in front", "behind"])
def test_a_held_key_repeats_until_it_is_released(game, target):
    with GameWindow(target) as window:
        window.press("a")
        wait_until(lambda: game.typed().count("a") >= 4)
        window.release("a")
        wait_until(lambda: ("release", "a") in game.strokes())
        time.sleep(0.3)
        assert (game.strokes(), keys_down(None)) == ([("press", "a"), ("release", "a")], set())


def test_a_hung_game_is_said_to_be_frozen_and_not_out_of_focus(game, monkeypatch):
    monkeypatch.setattr(followed_window, "_HUNG_SECONDS", 0.5)
    with GameWindow(GAME) as window:
        game.hang()
        wait_until(lambda: window.obstacle() == "the game is not responding")
        with pytest.raises(GameStopped) as stopped:
            wait_until(lambda: not window.obstacle())
        assert stopped.value.cause is Cause.FROZEN


def test_an_overlay_with_nvidias_style_is_no_cover(game):
    nvidia, visible_pop_up, topmost, by_alpha = 0x08080080, 0x94000000, 0x8, 2
    with GameWindow(GAME) as window:
        arguments = (nvidia | topmost, "STATIC", "Game Overlay", ctypes.c_uint(visible_pop_up), 0, 0, 1280, 1024)
        overlay = HWND(user32.CreateWindowExW(*arguments, None, None, None, None))
        try:
            user32.SetLayeredWindowAttributes(overlay, 0, 0, by_alpha)
            window.focus()
            assert (window.obstacle(), [found.title for found in list_windows()]) == (None, ["Game"])
            user32.SetWindowLongW(overlay, -20, topmost)
            wait_until(window.obstacle)
        finally:
            user32.DestroyWindow(overlay)


def test_a_game_that_runs_as_administrator_is_an_obstacle(game, monkeypatch):
    """Wine has no levels of privilege, so PostMessage is made to fail as its page says."""
    monkeypatch.setattr(api.user32, "PostMessageW", lambda *_: ctypes.set_last_error(5) and 0)
    with GameWindow(GAME) as window:
        assert "administrator" in window.obstacle()


def test_a_key_is_heard_after_python_has_been_kept_busy(game):
    with GameWindow(GAME) as window:
        heard = []
        window.listen(heard.append)
        steps = '[["press", "f8"], ["release", "f8"]]'
        with subprocess.Popen([sys.executable, __file__.replace("test_windows", "windows_input"), steps]):
            ctypes.PyDLL("kernel32").Sleep(3000)  # holding Python's lock, as loading torch does
        send_input(None, ("tap", "f9"))
        wait_until(lambda: [event.key for event in heard if event.kind == "press"] == ["f8", "f9"])


def test_relative_motion_leaves_the_pointer_settings_alone(game, monkeypatch):
    with GameWindow(GAME) as window:
        window.move_pointer(100, 100)
        monkeypatch.setattr(api.user32, "SystemParametersInfoW", None)
        window.nudge_pointer(3, 0)
        wait_until(lambda: window.pointer()[0] > 100)


def test_a_shortcut_is_opened_and_its_game_ends_with_us(tmp_path):
    probe = Probe(tmp_path, "Game")
    script = tmp_path / "shortcut.vbs"
    arguments = subprocess.list2cmdline(probe.command[1:]).replace('"', '""')
    script.write_text(
        f'Set link = CreateObject("WScript.Shell").CreateShortcut("{tmp_path / "My game.lnk"}")\n'
        f'link.TargetPath = "{probe.command[0]}"\nlink.Arguments = "{arguments}"\nlink.Save\n'
    )
    subprocess.run(["cscript", str(script)], check=True)
    with GameWindow(WindowTarget(title="Game", launch=("My game.lnk",), cwd=tmp_path)):
        assert psutil.pid_exists(probe.pid)
    wait_until(lambda: not is_alive(probe.pid))


def test_windows_agrees_to_stay_awake():
    with stay_awake(screen=True) as agreed:
        assert agreed


def test_a_closed_console_is_held_open_while_the_run_saves():
    with StopSignals() as stops:
        assert not stops._on_console_event(0) and stops.count == 0  # Ctrl-C is left to Python
        closing = threading.Thread(target=stops._on_console_event, args=(2,))
        closing.start()
        wait_until(lambda: stops.count == 1)
        assert closing.is_alive()  # Windows ends the process when the handler returns
    closing.join()


def test_a_worker_does_not_share_our_console_and_so_outlives_it(tmp_path, monkeypatch):
    (tmp_path / "console_mates.py").write_text(
        "import ctypes, pathlib\n"
        "ids = (ctypes.c_ulong * 64)()\n"
        "count = ctypes.windll.kernel32.GetConsoleProcessList(ids, 64)\n"
        "pathlib.Path(__file__).with_name('mates').write_text(str(ids[:count]))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    kernel32, ours = ctypes.windll.kernel32, (ctypes.c_ulong * 64)()
    if not kernel32.GetConsoleProcessList(ours, 64):  # the tests were started with no console
        kernel32.FreeConsole()
        kernel32.AllocConsole()
        kernel32.GetConsoleProcessList(ours, 64)
    assert os.getpid() in ours
    worker, mates = WorkerProcess("console_mates", lambda message: None), tmp_path / "mates"
    try:
        wait_until(lambda: mates.exists() and mates.read_text())
    finally:
        worker.kill()
    assert os.getpid() not in json.loads(mates.read_text())

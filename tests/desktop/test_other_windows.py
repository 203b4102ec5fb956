"""Input reaches the game and nothing else, whatever other X windows are about."""

import contextlib
import sys

import pytest

from bot.core.errors import UserError
from bot.core.pixels import Rect
from bot.desktop.game_window import GameWindow, WindowTarget, display_problem, list_windows
from bot.desktop.processes import OwnedProcess
from tests.desktop.support import Probe, environment_for, needs, wait_until

if sys.platform != "linux":
    pytest.skip("X11 only", allow_module_level=True)

from Xlib import X
from Xlib.ext import shape

from bot.desktop.x11.connection import connect

GAME = WindowTarget(title="Probe")
GRABBED = "another program has the keyboard"


class Program:
    """This process as an X program, with plain windows."""

    def __init__(self, display):
        self.connection = connect(display)
        self.root = self.connection.screen().root

    def window(self, title, rect, colour=0x00FF00, pop_up=False, parent=None, kind=X.InputOutput, only=None):
        looks = {"background_pixel": colour} if kind == X.InputOutput else {}
        events = X.KeyPressMask | X.ButtonPressMask
        window = self.root.create_window(*rect, 0, 0, kind, override_redirect=pop_up, event_mask=events, **looks)
        window.set_wm_name(title)
        window.set_wm_class("plain", "Plain")
        window.set_wm_normal_hints(flags=1 | 512, win_gravity=X.StaticGravity)  # exactly where it is asked to be
        if parent:
            window.set_wm_transient_for(parent)
        for part in (shape.SK.Bounding, shape.SK.Input) if only else ():
            window.shape_rectangles(shape.SO.Set, part, X.Unsorted, 0, 0, only)
        window.map()
        wait_until(lambda: window.get_attributes().map_state == X.IsViewable)
        return window

    def grab_keyboard(self, window):
        assert window.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime) == X.GrabSuccess

    def presses(self):
        """The windows that have got a key or a click since the last call."""
        self.connection.sync()
        events = [self.connection.next_event() for _ in range(self.connection.pending_events())]
        return [event.window for event in events if event.type in (X.KeyPress, X.ButtonPress)]


@pytest.fixture(scope="module")
def game(display, tmp_path_factory):
    with Probe(tmp_path_factory.mktemp("game")).open(display) as probe:
        yield probe


@pytest.fixture
def program(desktop):
    program = Program(desktop)
    yield program
    program.connection.close()


@pytest.fixture
def corner(game, desktop):
    """Where the game is, which a window manager's frame shifts."""
    return next(window.rect[:2] for window in list_windows() if window.title == "Probe")


def tap(window, *keys):
    for key in keys:
        window.press(key)
        window.release(key)


@pytest.mark.parametrize("when", ["before", "after"])
def test_no_key_goes_to_a_launcher_bar_that_grabs_the_keyboard(game, program, when):
    with GameWindow(GAME) as first, contextlib.ExitStack() as stack:
        game.forget()
        program.grab_keyboard(program.window("", (0, 0, 900, 20), pop_up=True))
        window = first if when == "after" else stack.enter_context(GameWindow(GAME))
        wait_until(lambda: window.obstacle() == GRABBED)
        tap(window, "x")
        program.connection.ungrab_keyboard(X.CurrentTime)
        assert program.presses() == []
        wait_until(lambda: window.obstacle() is None)
        tap(window, "y")
        wait_until(lambda: ("release", "y") in game.strokes())
        assert game.strokes() == [("press", "y"), ("release", "y")]


def test_no_click_goes_to_a_menu_that_grabs_the_pointer(game, program):
    with GameWindow(GAME) as window:
        window.move_pointer(50, 50)
        window.pointer()
        menu = program.window("", (700, 0, 90, 200), pop_up=True)
        menu.grab_pointer(False, X.ButtonPressMask, X.GrabModeAsync, X.GrabModeAsync, 0, 0, X.CurrentTime)
        tap(window, "mouse_left")
        window.pointer()
        assert program.presses() == []


def test_no_click_goes_to_an_invisible_window(game, program):
    with GameWindow(GAME) as window:
        game.forget()
        program.window("", (100, 100, 160, 240), pop_up=True, kind=X.InputOnly)
        for x in (10, 300):
            window.move_pointer(x, 50)
            tap(window, "mouse_left")
        wait_until(lambda: ("release", "mouse_left") in game.strokes())
        assert ([event["x"] for event in game.events() if event["kind"] == "press"], program.presses()) == ([300], [])


def test_a_shaped_overlay_hides_only_what_it_paints(corner, program):
    x, y = corner
    with GameWindow(GAME) as window:
        program.window("FPS", (0, 0, 1280, 1024), pop_up=True, only=[(x - 10, y + 4, 40, 14)])
        wait_until(lambda: window.hidden_parts() == [Rect(0, 4, 30, 14)])
        assert window.obstacle() is None


def test_a_profile_can_name_an_overlay_to_play_under(corner, program):
    with GameWindow(WindowTarget(title="Probe", overlays=("frame",))) as window, GameWindow(GAME) as wary:
        program.window("Frame counter", (*corner, 100, 100), pop_up=True)
        wait_until(lambda: wary.obstacle() == "the game is covered by the window 'Frame counter'")
        wait_until(lambda: window.hidden_parts() == [Rect(0, 0, 100, 100)])
        assert window.obstacle() is None


def test_a_games_dialog_is_the_game_and_stays_over_it(program):
    main = program.window("Bugs", (500, 400, 400, 300), colour=0xFF0000)
    dialog = program.window("Bugs", (600, 500, 200, 100), parent=main)
    with GameWindow(WindowTarget(title="Bugs")) as window:
        wait_until(lambda: tuple(window.grab()[150, 200, :3]) == (0, 255, 0))
        assert (window.size, window.obstacle(), window.hidden_parts()) == ((400, 300), None, [])
        window.move_pointer(200, 150)
        tap(window, "mouse_left", "enter")
        got = []
        wait_until(lambda: got.extend(program.presses()) or len(got) == 2)
        assert got == [dialog, dialog]
        program.grab_keyboard(program.window("", (510, 410, 80, 120), pop_up=True))  # its own menu
        window.pointer()
        assert window.obstacle() is None


def test_a_headless_game_gets_the_focus_back_from_a_window_that_has_closed(tmp_path):
    with GameWindow(WindowTarget(launch=Probe(tmp_path).command), headless=True) as window:
        other = Program(window.display)
        dialog = other.window("High scores", (900, 900, 50, 50))
        dialog.set_input_focus(X.RevertToParent, X.CurrentTime)  # as Qt does
        other.connection.sync()
        wait_until(lambda: window.obstacle() == "the window 'High scores' has the focus")
        dialog.destroy()
        other.connection.sync()
        wait_until(lambda: window.obstacle() is None)
        other.connection.close()


def test_another_window_of_a_browser_is_not_the_game(program):
    program.window("Web game", (500, 400, 400, 300))
    with GameWindow(WindowTarget(title="Web game")) as window:
        program.window("Mail", (600, 500, 200, 100))
        wait_until(lambda: "'Mail'" in (window.obstacle() or ""))


def test_of_two_look_alikes_the_one_that_shows_the_game_is_played_even_if_buried(program):
    program.window("Rocks - level 1", (500, 400, 300, 200), colour=0xFF0000)
    program.window("Rocks", (500, 400, 300, 200))
    with pytest.raises(UserError, match=r"(?s)Several windows.*'Rocks'.*level 1"):
        GameWindow(WindowTarget(title="Rocks", size=(300, 200)))
    target = WindowTarget(title="Rocks", size=(300, 200), recognise=lambda picture: picture[50, 50, 2] == 255)
    with GameWindow(target) as window:
        wait_until(lambda: tuple(window.grab()[50, 50, :3]) == (0, 0, 255))
    assert program.presses() == []


def test_a_display_with_ten_bits_a_channel_is_refused_with_advice(monkeypatch):
    needs("Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "320x240x30", "-nolisten", "tcp"]
    with OwnedProcess(command, env=environment_for(None)) as server:
        number = wait_until(lambda: [line for line in server.output().splitlines() if line.isdigit()])[0]
        monkeypatch.setenv("DISPLAY", f":{number}")
        assert "30 bits of colour" in display_problem()

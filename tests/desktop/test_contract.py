"""What every back end must do, on real windows."""

import subprocess
import sys
import threading
import time

import psutil
import pytest

from bot.core.errors import Cause, GameStopped, UserError
from bot.core.keys import KEY_NAMES
from bot.core.pixels import Rect
from bot.desktop.game_window import GameWindow, WindowTarget, display_problem, list_windows, release_keys
from bot.desktop.geometry import contains
from tests.desktop.support import REPOSITORY, Probe, is_alive, keys_down, run_on, send_input, wait_until

TITLE, SIZE, HOME = "Contract Gäme", (320, 240), (100, 100)
RED, GREEN, BLUE, YELLOW, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (0, 0, 0)


@pytest.fixture(scope="module")
def game(display, tmp_path_factory):
    with Probe(tmp_path_factory.mktemp("game"), TITLE, SIZE, HOME).open(display) as probe:
        yield probe


@pytest.fixture(scope="module")
def other(display, tmp_path_factory):
    with Probe(tmp_path_factory.mktemp("other"), "Notes", (200, 160), (700, 100)).open(display) as probe:
        yield probe


@pytest.fixture
def window(desktop, game, other):
    put(other, "Notes", Rect(700, 100, 200, 160))
    put(game, TITLE, Rect(*HOME, *SIZE))
    with GameWindow(WindowTarget(title="contract gä")) as window:
        assert window.obstacle() is None
        wait_until(lambda: is_whole(window.grab()))
        window.move_pointer(1, 1)
        game.forget()
        other.forget()
        yield window


def find(title):
    return wait_until(lambda: [found for found in list_windows() if found.title == title])[0]


def put(probe, title, rect):
    if find(title).rect != rect:
        probe.order("size", rect[2:])
        probe.order("position", rect[:2])
        wait_until(lambda: find(title).rect == rect)


def rgb(frame, x, y):
    return tuple(int(value) for value in frame[y, x, 2::-1])


def is_whole(frame):
    """The corners and the meeting of the quarters are right to the pixel, so no decoration is in the picture."""
    places = [(0, 0), (319, 0), (0, 239), (319, 239), (159, 119), (160, 120)]
    return frame.shape == (240, 320, 4) and [rgb(frame, *p) for p in places] == [RED, GREEN, BLUE, YELLOW, RED, YELLOW]


def tap(window, key):
    window.press(key)
    window.release(key)


def clicks(probe):
    return [(event["x"], event["y"]) for event in probe.events() if event["kind"] == "press" and "x" in event]


def give_focus_away():
    GameWindow(WindowTarget(title="Notes")).close()


def test_an_open_window_is_listed_and_used(window):
    assert display_problem() is None
    assert {found.title: found.size for found in list_windows()} == {TITLE: SIZE, "Notes": (200, 160)}
    assert (window.size, window.launched, window.speed) == (SIZE, False, 1)


def test_capture_follows_the_window_and_leaves_earlier_frames_alone(window, game):
    first = window.grab()
    put(game, TITLE, Rect(-100, 400, *SIZE))
    wait_until(lambda: [rgb(window.grab(), x, 5) for x in (0, 99, 100, 319)] == [BLACK, BLACK, RED, GREEN])
    assert is_whole(first) and window.hidden_parts() == [Rect(0, 0, 100, 240)]
    put(game, TITLE, Rect(333, 444, *SIZE))
    wait_until(lambda: is_whole(window.grab()))


def test_a_resized_window_is_scaled_both_ways(window, game, desktop):
    put(game, TITLE, Rect(20, 300, 640, 480))
    wait_until(lambda: is_whole(window.grab()))
    heard = []
    window.listen(heard.append)
    window.move_pointer(100, 50)
    tap(window, "mouse_left")
    assert wait_until(lambda: clicks(game)) == [(201, 101)]
    send_input(desktop, ("move", 20 + 600, 300 + 400), ("tap", "mouse_left"))
    press = wait_until(lambda: [event for event in heard if event.kind == "press"])[0]
    assert (press.key, press.x, press.y) == ("mouse_left", 300, 200)


def test_black_bars_are_left_out_of_frames_and_places(window, game, request):
    request.addfinalizer(lambda: game.order("bars", 0))
    game.order("bars", 53)
    put(game, TITLE, Rect(*HOME, 426, 240))
    with GameWindow(WindowTarget(title=TITLE, size=SIZE)) as boxed:
        wait_until(lambda: is_whole(boxed.grab()))
        boxed.move_pointer(30, 50)
        tap(boxed, "mouse_left")
        assert wait_until(lambda: clicks(game)) == [(83, 50)]
        assert boxed.pointer() == (30, 50)


def test_a_region_is_captured_and_clicked_in_its_own_coordinates(window, game):
    with GameWindow(WindowTarget(region=Rect(250, 210, 40, 30))) as part:
        frame = part.grab()
        assert (frame.shape, rgb(frame, 9, 9), rgb(frame, 10, 10)) == ((30, 40, 4), RED, YELLOW)
        part.move_pointer(5, 6)
        tap(part, "mouse_left")
    assert wait_until(lambda: clicks(game)) == [(155, 116)]


def test_every_key_and_button_arrives_as_itself(window, game):
    expected = []
    for key in ["caps_lock", *KEY_NAMES]:  # twice, to leave it off
        tap(window, key)
        expected.extend([("press", key), ("release", key)])
        # SDL takes a key that comes again within 2 ms for auto-repeat, and drops its release.
        wait_until(lambda: len(game.strokes()) >= len(expected))
    assert game.strokes() == expected


def test_closing_releases_everything_and_can_be_repeated(window, desktop):
    for key in ("left", "w", "mouse_right"):
        window.press(key)
    wait_until(lambda: keys_down(desktop) == {"left", "w", "mouse_right"})
    window.close()
    window.close()
    wait_until(lambda: keys_down(desktop) == set())


@pytest.mark.parametrize("by", ["what outlives it", "the next start"])
def test_keys_left_down_by_a_killed_process_are_released(window, desktop, by):
    holder = (
        "from bot.desktop.game_window import *; window = GameWindow(WindowTarget(title='contract'));"
        "window.press('d'); window.press('up'); input()"
    )
    with subprocess.Popen([sys.executable, "-c", holder], cwd=REPOSITORY, stdin=subprocess.PIPE) as process:
        wait_until(lambda: keys_down(desktop) == {"d", "up"})
        process.kill()
    assert keys_down(desktop) == {"d", "up"}
    if by == "the next start":
        GameWindow(WindowTarget(title="Notes")).close()
    else:
        release_keys(["d", "up", "space", "mouse_left"])
    wait_until(lambda: keys_down(desktop) == set())


def test_no_input_is_sent_while_another_window_has_the_focus(window, game, other):
    give_focus_away()
    wait_until(lambda: window.obstacle() == "the window 'Notes' has the focus")
    tap(window, "x")
    tap(window, "mouse_left")
    window.focus()
    assert window.obstacle() is None
    tap(window, "y")
    wait_until(lambda: ("release", "y") in game.strokes())
    assert (game.strokes(), other.strokes()) == ([("press", "y"), ("release", "y")], [])


def test_the_pointer_never_clicks_outside(window, game, other, request):
    if "openbox" in request.node.name:
        manager = next(child for child in psutil.Process().children(recursive=True) if child.name() == "openbox")
        manager.suspend()  # a slow one keeps the pointer frozen after a click
        threading.Timer(0.2, manager.resume).start()
    window.move_pointer(650, 50)  # where the other window is
    tap(window, "mouse_left")
    window.move_pointer(300, 70)
    window.nudge_pointer(380, 0)
    tap(window, "mouse_right")
    wait_until(lambda: len(clicks(game)) == 2)
    assert (clicks(game), other.strokes()) == ([(319, 50), (319, 70)], [])


def test_a_pointer_that_a_person_moved_away_is_brought_back_for_a_click(window, game, other, desktop):
    send_input(desktop, ("move", 750, 150))
    tap(window, "mouse_left")
    assert (wait_until(lambda: clicks(game)), other.strokes()) == ([(319, 50)], [])


def test_a_minimised_window_is_an_obstacle_until_focused(window, game, request):
    if "bare" in request.node.name:
        pytest.skip("nothing can be minimised without a window manager")
    game.order("minimize")
    wait_until(lambda: "minimised" in (window.obstacle() or ""))
    assert not window.grab().any()
    window.focus()
    assert window.obstacle() is None
    wait_until(lambda: is_whole(window.grab()))


def test_a_covering_window_is_an_obstacle_and_is_never_clicked(window, game, other, desktop, request):
    other.order("always_on_top", True)
    request.addfinalizer(lambda: other.order("always_on_top", False))

    def cover_from(x, y):
        put(other, "Notes", Rect(x, y, 200, 160))
        window.focus()
        if "bare" in request.node.name:
            run_on(desktop, "xdotool", "windowraise", find("Notes").id)

    cover_from(300, 200)
    wait_until(lambda: window.obstacle() == "the game is covered by the window 'Notes'")
    assert any(contains(part, 300, 200) for part in window.hidden_parts())
    tap(window, "x")
    cover_from(412, 335)  # a corner is put up with
    wait_until(lambda: window.obstacle() is None)
    for x in (317, 10):
        window.move_pointer(x, 238)
        tap(window, "mouse_left")
    assert wait_until(lambda: clicks(game)) == [(10, 238)]
    assert (other.strokes(), ("press", "x") in game.strokes()) == ([], False)


def test_listening_hears_others_in_any_window_but_never_itself(window, desktop):
    heard, heard_too = [], []
    window.listen(lambda event: 1 / 0)
    window.listen(heard.append)
    window.listen(heard_too.append)
    window.move_pointer(50, 60)
    time.sleep(0.5)  # Wine echoes each move without its mark, and a late echo would look like a move back
    window.nudge_pointer(3, 3)
    tap(window, "f8")
    tap(window, "mouse_left")
    window.press("left")  # long enough to repeat
    send_input(desktop, ("wait", 0.8), ("tap", "f8"), ("press", "up"), ("wait", 0.8), ("release", "up"))
    window.release_all()
    give_focus_away()
    send_input(desktop, ("nudge", 5, -4), ("tap", "q"))
    wait_until(lambda: [event for event in heard_too if (event.kind, event.key) == ("release", "q")])
    keys = [(event.kind, event.key) for event in heard if event.kind != "move"]
    assert keys == [(kind, key) for key in ("f8", "up", "q") for kind in ("press", "release")]
    assert [(event.dx, event.dy) for event in heard if event.kind == "move"] == [(5, -4)]
    assert heard == heard_too


def test_relative_motion_is_exact_in_a_window_that_grabs_the_pointer(desktop, tmp_path):
    probe = Probe(tmp_path, "Shooter", position=(400, 500))
    with GameWindow(WindowTarget(title="Shooter", launch=probe.command)) as window:
        window.move_pointer(160, 120)
        probe.order("grab")
        probe.forget()
        for _ in range(50):
            window.nudge_pointer(20, -3)
            time.sleep(0.002)
        tap(window, "z")
        wait_until(lambda: ("release", "z") in probe.strokes())
        assert [sum(event.get(axis, 0) for event in probe.events()) for axis in ("dx", "dy")] == [1000, -150]


def test_a_launched_game_is_followed_to_a_new_window_until_it_dies(desktop, tmp_path):
    probe = Probe(tmp_path, "Launched", position=(400, 500))
    with GameWindow(WindowTarget(title="launched", launch=probe.command)) as window:
        assert window.launched
        probe.order("reopen")
        wait_until(lambda: is_whole(window.grab()))
        window.focus()
        window.press("a")
        wait_until(lambda: keys_down(desktop) == {"a"})
        psutil.Process(probe.pid).kill()
        with pytest.raises(GameStopped) as stopped:
            wait_until(lambda: window.grab() is None)
        assert stopped.value.cause is Cause.WINDOW_GONE
        for method in (window.obstacle, window.focus, lambda: window.press("b"), lambda: window.move_pointer(1, 1)):
            with pytest.raises(GameStopped, match="window gone"):
                method()
    wait_until(lambda: keys_down(desktop) == set())


def test_closing_ends_a_launched_game_but_not_one_that_was_open(window, game, tmp_path):
    probe = Probe(tmp_path, "Launched", position=(400, 500))
    with GameWindow(WindowTarget(launch=probe.command)):
        assert is_alive(probe.pid)
    window.close()
    assert (is_alive(probe.pid), is_alive(game.pid)) == (False, True)


def test_missing_and_ambiguous_windows_are_listed(window):
    with pytest.raises(UserError, match=rf"(?s)No open window matches window.title = 'Tetris'.*{TITLE}"):
        GameWindow(WindowTarget(title="Tetris"))
    with pytest.raises(UserError, match=rf"(?s)Several windows.*{TITLE}.*320x240.*Notes"):
        GameWindow(WindowTarget(title="t"))

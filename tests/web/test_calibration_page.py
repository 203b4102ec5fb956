"""`screenbot calibrate` in a real browser."""

import json
import random
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from bot.core.shipped import SHIPPED_PROFILES
from bot.envs.profile_files import load_profile
from bot.store.run_folder import RunFolder
from bot.vision.images import decode_image, encode_png
from bot.web.calibration.app import serve_calibration
from bot.web.calibration.session import Session
from tests.command import Running, screenbot
from tests.desktop.support import REPOSITORY, Probe, environment_for, needs, send_input, wait_until, x_display
from tests.toy import Toy, draw
from tests.web.client import Client
from tests.web.person import Person

PRESS = ("press", "release")


@contextmanager
def calibrating(*arguments):
    environment = environment_for(None) | {"PYTHONPATH": str(REPOSITORY)}
    command = [sys.executable, "-m", "bot", "calibrate", *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Client(process.stdout.readline().split()[-1])
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 130


def play_until_every_digit_has_shown(client, eyes):
    """Straight through the page's input route, which leaves a busy computer enough time for the game."""
    digits, read, box = set(), set(), ",".join(map(str, eyes.tables.readers["score"].rect))

    chance = random.Random(0)

    def play():
        picture = decode_image(client.send("live")[1], "live")
        dark = cv2.dilate((picture[8:280, 60:, 1] < 90).astype(np.uint8), None, iterations=6)
        bugs = [(int(x) + 60, int(y) + 16) for x, y in cv2.connectedComponentsWithStats(dark)[3][1:5]]
        arm = [(x, 345) for x in chance.sample(range(20, 620), 3)]
        events = [{"kind": kind, "key": "mouse_left", "x": x, "y": y} for x, y in bugs + arm for kind in PRESS]
        client.send("input", {"events": events})
        runs = [run for run in client.json("state")["coverage"]["timeline"] if run["screen"] is None]
        for frame in {frame for run in runs for frame in run["frames"][:-2:2]} - read:
            read.add(frame)
            crop = decode_image(client.send(f"frames/{frame}?rect={box}")[1], "score")
            digits.update(str(eyes.readers["score"].read(crop) or 0))
        return len(digits) == 10

    wait_until(play, 180)


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_a_real_game_goes_from_nothing_to_training_in_40_actions(page, capsys, monkeypatch):
    needs("Xvfb", "bugsquish", "faketime")
    eyes = load_profile(SHIPPED_PROFILES / "bugsquish" / "game.toml")  # reads pictures in the person's place
    person = Person(page)

    def seen():
        frames = client.json("state")["coverage"]["timeline"][-1]["frames"]
        return decode_image(client.send(f"frames/{frames[-1]}")[1], "frame")

    with calibrating("squish") as client:
        page.goto(client.url)
        person.type("Launch command", "bugsquish --disable-sound")
        person.click("Next: Screens")
        person.sees("Which screens")
        wait_until(lambda: client.json("state")["coverage"]["timeline"] and eyes.screen_of(seen()) == "title", 60)

        person.click("Title or menu")
        person.drag(256, 188, 128, 40)
        person.sees("Now get past menu")
        person.press("Space")
        person.click("Done")
        person.sees("To get past it")

        person.click("Next: Controls")
        person.click("Press the controls")
        person.sees("Play, using each control")
        page.mouse.click(*person.place(320, 100), delay=60)
        person.click("Done")
        person.sees("Places to point at")

        address = page.url
        page.goto("about:blank")  # leaving the page loses nothing
        play_until_every_digit_has_shown(client, eyes)
        page.goto(address)

        person.click("Next: Score")
        person.click("Mark the score")
        person.drag(2, 460, 104, 19)
        while not page.get_by_label("All digits seen").count():
            picture = page.locator(".question img").first
            source = picture.get_attribute("src")
            value = eyes.readers["score"].read(decode_image(client.send(source)[1], source))
            if value is None:
                person.click("Skip")
            else:
                person.type("Label for score", str(value))
            expect(page.locator(f'.question img[src="{source}"]')).to_have_count(0)
            assert person.actions <= 40

        person.click("Next: View")
        person.click("Crop to the play area")
        person.drag(0, 0, 640, 440)
        person.sees("Use the whole window")
        expect(page.locator("#agent-view")).to_have_attribute("width", "84")
        page.goto("about:blank")

    assert person.actions <= 40
    assert sum(path.stat().st_size for path in Path("calibration/squish").rglob("*.*")) < 60_000
    fast = ("--headless", "--speed", 4)
    status, out, log = screenbot(capsys, monkeypatch, "check", "squish", *fast, "--minutes", 0.1, "--json")
    assert status == 0, log
    assert json.loads(out)["unreadable"]["score"] < 0.2
    with Running("train", "squish", *fast, "--steps", 600) as run:
        assert run.wait(150) == 0
        assert run.summary["updates"] > 0
        assert run.summary["incidents"] == 0
    print(f"{person.actions} actions")


def test_an_incidents_screenshot_becomes_a_screen_with_a_macro(page, tmp_path):
    needs("Xvfb")
    toy, person = Toy(tmp_path), Person(page)
    toy.edit('[screens.pause]\nrect = [20, 80, 200, 40]\nimages = ["pause.png"]\ndo = [{ key = "enter" }]\n', "")
    toy.edit("[screens.menu]", "# Click anywhere\n[screens.menu]")
    Path("run").mkdir()
    picture = RunFolder(Path("run")).add_incident({}, encode_png(draw(screen="pause")))
    with calibrating(toy.folder, "--image", picture) as client:
        page.goto(client.url)
        person.click("Pause or next level")
        person.drag(20, 80, 200, 40)
        person.sees("noted, not sent")
        person.press("Enter")
        person.click("Done")
        expect(page.get_by_role("group", name="pause")).to_contain_text("enter")
    profile = load_profile(toy.path)
    assert profile.screen_of(draw(7, screen="pause", moment=3)) == "pause"
    assert [step.key for step in profile.tables.screens["pause"].do] == [["enter"]]
    assert toy.log("down") == []
    assert "# Click anywhere\n[screens.menu]" in toy.path.read_text()


def test_typing_ahead_of_a_busy_server_loses_no_edit_and_labels_no_picture_twice(page, tmp_path):
    toy, person = Toy(tmp_path), Person(page)
    session = Session(toy.path, headless=True)
    session.open_screenshot(draw(407))
    with serve_calibration(session) as url:
        page.goto(url)
        person.tab("View")
        with session.lock:
            person.type("Width", "48")
            person.type("Height", "40")
        wait_until(lambda: load_profile(toy.path).tables.view.size[1] == 40)
        assert load_profile(toy.path).tables.view.size == (48, 40)

        person.tab("Score")
        person.click("407", within="score")
        Client(url).do("set", changes=[[["train", "random_score"], 3]])  # as a check does when it ends
        for _ in range(2):  # the second state is surely newer than that change
            page.wait_for_event("response", lambda response: "/state" in response.url)
        with session.lock:
            person.type("Label for score", "407")
            page.keyboard.type("12\n")
            expect(page.get_by_label("Label for score")).to_have_value("407")
        person.sees("Labels (4)")
        expect(page.locator("#header")).to_contain_text("Saved")
        expect(page.locator("#errors")).to_be_empty()
        page.goto("about:blank")


def test_leaving_the_picture_by_keyboard_is_not_recorded(page, tmp_path):
    needs("Xvfb")
    toy, person = Toy(tmp_path), Person(page)
    with serve_calibration(Session(toy.path, headless=True)) as url:
        Client(url).do("open")
        toy.order("")
        wait_until(lambda: Client(url).json("state")["seen"]["screen"] == "playing")
        page.goto(url)
        person.tab("Controls")
        person.click("Press the controls")
        person.sees("Play, using each control")
        person.press("KeyQ")
        person.press("Shift+Tab")
        wait_until(lambda: "left shift" in toy.log("up"))
        person.click("Done")
        wait_until(lambda: "q" in load_profile(toy.path).tables.key_names())
        page.goto("about:blank")
    assert not {"shift", "tab"} & load_profile(toy.path).tables.key_names()


def test_a_bad_edit_leaves_save_and_revert_in_view_beside_line_numbers(page, tmp_path):
    toy, person = Toy(tmp_path), Person(page)
    page.set_viewport_size({"width": 1280, "height": 800})
    with serve_calibration(Session(toy.path, headless=True)) as url:
        page.goto(url)
        person.tab("File")
        page.get_by_label("game.toml").fill("format = 1\n\nrate = = 3")
        person.click("Save")
        expect(page.locator("#errors")).to_contain_text("line 3")
        expect(page.get_by_label("Line numbers")).to_have_text("1 2 3")
        page.get_by_role("button", name="Save").click(trial=True)  # fails if anything covers it
        person.click("Revert")
        expect(page.get_by_label("game.toml")).to_have_value(toy.path.read_text())
        page.goto("about:blank")


def test_a_tall_box_is_legible_and_screens_keep_their_colours(page, tmp_path):
    toy, person = Toy(tmp_path), Person(page)
    session = Session(toy.path, headless=True)
    session.open_screenshot(draw(screen="menu"))
    session.open_screenshot(draw(5))
    with serve_calibration(session) as url:
        client = Client(url)
        client.do("place-reader", name="ships", kind="count", rect=[160, 0, 24, 160])
        page.goto(url)
        person.tab("Score")
        expect(page.get_by_alt_text("The ships box").first).to_have_css("height", "150px")
        person.tab("Screens")
        over = page.get_by_role("group", name="over", exact=True)
        style = over.get_attribute("style")
        client.do("place-screen", name="extra", rect=[20, 80, 200, 40], frame=session.history.frames[0].id)
        expect(page.get_by_role("group", name="extra")).to_be_visible()
        assert over.get_attribute("style") == style
        page.goto("about:blank")


def test_an_open_window_is_listed_as_text_and_its_controls_are_heard_in_it_alone(page, tmp_path, monkeypatch):
    title, person = "<img src=x onerror=alert()> & Co", Person(page)
    game, other = Probe(tmp_path, title), Probe(tmp_path, "Mail", position=(600, 100))
    path = tmp_path / "new" / "game.toml"
    with x_display(manager=True) as display, game.open(display.name), other.open(display.name):
        monkeypatch.setenv("DISPLAY", display.name)
        with serve_calibration(Session(path, headless=False)) as url:
            page.goto(url)
            person.click(title)
            person.tab("Controls")
            person.click("Press the controls")
            person.sees("Play, using each control")
            send_input(display.name, ("tap", "left"), ("tap", "right"))
            expect(page.locator("#banner")).to_contain_text("right")
            send_input(display.name, ("move", 700, 200), ("tap", "mouse_left"))
            wait_until(lambda: Client(url).json("state")["game"]["obstacle"])
            send_input(display.name, ("tap", "p"))
            wait_until(lambda: ("release", "p") in other.strokes())
            person.click("Done")
            person.sees("One of:")
    tables = load_profile(path).tables
    assert (tables.window.title, tables.window.size) == (title, (320, 240))
    assert tables.key_names() == {"left", "right"}

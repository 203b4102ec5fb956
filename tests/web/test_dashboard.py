import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bot.core.errors import UserError
from bot.store.run_folder import RunFolder
from bot.vision.images import encode_png
from bot.web.dashboard import MOST_POINTS, find_run, score_curve, serve_dashboard
from tests.command import Running
from tests.desktop.support import wait_until
from tests.toy import draw
from tests.web.client import Client
from tests.web.person import Person


def next_status(folder):
    written_at = folder.read_status()["time"]
    wait_until(lambda: folder.read_status()["time"] > written_at)
    return folder.read_status()


def test_a_live_run_is_watched_paused_saved_resumed_and_stopped(page):
    folder, person = RunFolder(Path("run")), Person(page)
    with serve_dashboard(folder.path) as url, Running("train", "practice:catch", "--out", "run", "--minutes", 4) as run:
        page.goto(url)
        expect(page.locator("#picture")).to_be_visible()
        expect(page.locator(".head")).to_contain_text("left")
        expect(page.get_by_label("Show where it looks")).to_be_visible()
        expect(page.locator("#curve .trend")).to_be_attached()
        person.click("Pause")
        expect(page.locator("#state")).to_have_text("paused")
        # The first status of a pause may lack the steps played just before it.
        steps, saved = next_status(folder)["steps"], folder.latest()
        person.click("Save")
        wait_until(lambda: folder.latest() != saved)
        assert next_status(folder)["steps"] == steps
        person.click("Resume")
        wait_until(lambda: folder.read_status()["steps"] > steps)
        person.click("Stop")
        person.click("Save and stop")
        assert run.wait() == 0
        expect(page.locator("#state")).to_have_text("finished")


def test_a_dead_run_fits_a_phone_and_its_words_stay_text(page):
    Path("run").mkdir()
    folder, markup = RunFolder(Path("run")), "<img src=x onerror=alert()>" + "w" * 80
    status = {"state": "playing", "time": time.time() - 3600, "game": markup, "mean_score": 30, "random_score": 10}
    folder.write_status(status)
    folder.add_incident({"time": 1, "cause": "frozen picture", "detail": markup}, encode_png(draw()))
    for game in range(50):
        folder.add_episode({"step": 100 * game, "score": game})
    page.set_viewport_size({"width": 360, "height": 740})
    with serve_dashboard(folder.path) as url:
        page.goto(url)
        expect(page.locator("#state")).to_have_text("not running")
        expect(page.locator("h1")).to_have_text(markup)
        expect(page.locator("#tiles")).to_contain_text("random play (10)")
        expect(page.locator("#curve .random")).to_be_attached()
        page.locator(".incident img").scroll_into_view_if_needed()
        expect(page.locator(".incident img")).to_have_js_property("naturalWidth", 240)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.get_by_role("button", name="Stop").count() == 0
        assert Client(url).send("do/stop", {})[0] == 400
    assert not (folder.path / "live").exists()


def test_days_of_games_make_a_small_curve_that_keeps_its_extremes():
    episodes = [{"step": 50 * game, "score": game % 7} for game in range(100_000)]
    episodes[1234]["score"] = 999
    curve = score_curve([*episodes, {"step": 1, "score": None}, {"score": 1}, {"step": 2, "score": float("nan")}])
    assert curve["games"] == 100_000
    assert len(curve["points"]) <= MOST_POINTS
    assert max(point[3] for point in curve["points"]) == 999
    assert curve["points"][-1][0] == episodes[-1]["step"]
    assert curve["points"][-1][4] == pytest.approx(3, abs=0.05)


def test_a_run_is_found_by_name_and_a_mistake_is_explained():
    Path("models/catch").mkdir(parents=True)
    RunFolder(Path("models/catch")).write_status({"state": "finished"})
    assert find_run(Path("catch")) == Path("models/catch")
    with pytest.raises(UserError, match="Did you mean 'catch'"):
        find_run(Path("cach"))

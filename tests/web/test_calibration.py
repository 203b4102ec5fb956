"""The calibration server, through its routes."""

import re
from pathlib import Path

import pytest

from bot.core.errors import UserError
from bot.envs.profile_files import load_profile
from bot.runtime.check.check import CheckReport
from bot.runtime.check.findings import Finding
from bot.vision.images import encode_png
from bot.web.calibration import background_check, history, session
from bot.web.calibration.app import serve_calibration
from bot.web.calibration.draft import profile_to_edit
from bot.web.calibration.session import Session
from bot.web.calibration.window_setup import launch_settings, steady_title
from tests.desktop.support import is_alive, keys_down, needs, wait_until, x_display
from tests.toy import Toy, draw
from tests.web.client import Client

BANNER = [20, 80, 200, 40]


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path / "my jeux é")


@pytest.fixture
def client(toy):
    session = Session(toy.path, headless=True)
    with serve_calibration(session) as url:
        client = Client(url)
        client.session = session
        yield client


def show(client, **scene):
    return client.json("screenshot", encode_png(draw(**scene)))["screenshot"]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_comments_and_line_ends_survive_edits_and_so_do_edits_made_elsewhere(toy, client):
    text = toy.path.read_text().replace("rate = 30", "rate = 30  # brisk").replace("[view]", "# Café\n[view]")
    toy.path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    client.do("set", changes=[[["view", "rate"], 20]])
    assert "# Café\r\n[view]\r\nrate = 20  # brisk\r\n".encode() in toy.path.read_bytes()
    assert "changed since" in client.refusal("replace", text=text, replaces=text)
    assert client.do("undo")["values"]["view"]["rate"] == 30


def test_a_bad_edit_is_explained_and_changes_nothing(toy, client):
    before, frame, text = files(toy.folder), show(client, score=12345), client.json("state")["text"]
    assert "view.rate" in client.refusal("set", changes=[[["view", "rate"], -1]])
    assert "outside" in client.refusal("set", changes=[[["view", "crop"], [0, 0, 999, 9]]])
    assert "cannot take" in client.refusal("set", changes=[[["format", "deeper", 3], 1]])
    assert "not valid TOML" in client.refusal("replace", text="[[", replaces=text)
    assert "empty" in client.refusal("replace", text="", replaces=text)
    assert "Type the number" in client.refusal("label", name="score", frame=frame, text="lots")
    assert "does not seem to show" in client.refusal("label", name="score", frame=frame, text="99")
    assert "no longer kept" in client.refusal("label", name="score", frame=999, text="1")
    assert "one colour" in client.refusal("place-screen", name="x", rect=[0, 50, 20, 20], frame=frame)
    assert "too small" in client.refusal("place-screen", name="x", rect=[5, 5, 1, 1], frame=frame)
    assert "rect" in client.refusal("place-screen", name="x", rect="here", frame=frame)
    assert "no program" in client.refusal("open", command="no-such-game --windowed")
    assert "quotes" in client.refusal("open", command='game "unclosed')
    assert b"PNG" in client.send("screenshot", b"not a picture")[1]
    assert b"240x200" in client.send("screenshot", encode_png(draw()[:50]))[1]
    assert client.send("do/set", b"[")[0] == 400
    assert files(toy.folder) == before


def test_a_broken_file_is_left_alone_until_it_is_put_right(toy, client):
    good = toy.path.read_text()
    toy.edit("rate = 30", "rat = 30")
    assert "Did you mean 'rate'" in client.json("state")["problem"]
    assert "Put the file right" in client.refusal("set", changes=[[["view", "color"], True]])
    assert client.do("replace", text=good, replaces=toy.path.read_text())["problem"] is None


def test_it_asks_about_unread_crops_until_every_digit_is_known(toy, client):
    client.do("remove", section="readers", name="score")
    scores = {show(client, score=score): score for score in (11, 1, 111, 2345, 67, 890, 10)}
    show(client, score=55555, screen="menu")
    reader = client.do("place-reader", name="score", kind="number", rect=[0, 0, 150, 30])["coverage"]["readers"][
        "score"
    ]
    assert reader["missing_digits"] == "0123456789"
    asked = []
    while questions := wait_until(lambda: complete_coverage(client))["readers"]["score"]["questions"]:
        asked.append(scores[questions[0]])
        client.do("label", name="score", frame=questions[0], text=str(asked[-1]))
    assert len(asked) <= 5
    profile = load_profile(toy.path)
    assert profile.readers["score"].missing_digits == ""
    assert profile.read(draw(9081726))["score"] == 9081726
    assert profile.gives_reward

    client.do("place-reader", name="score", kind="number", rect=[0, 0, 156, 34])  # its labels move with it
    assert load_profile(toy.path).read(draw(407))["score"] == 407
    assert len(load_profile(toy.path).tables.readers["score"].samples) == len(asked)


def complete_coverage(client):
    coverage = client.json("state")["coverage"]
    return coverage["complete"] and coverage


def test_a_new_ending_costs_a_point_and_the_score_still_pays(toy, client):
    client.do("place-screen", name="name entry", rect=BANNER, frame=show(client, screen="menu"), ends_episode=True)
    tables = load_profile(toy.path).tables
    assert [(term.reader, term.end, term.weight) for term in tables.reward] == [("score", None, 1), (None, True, -1)]
    assert next(iter(tables.screens)) == "name entry"  # or `menu`, which also matches, would hide it


def test_removing_something_removes_what_refers_to_it_and_can_be_undone(toy, client):
    client.do(
        "set",
        changes=[[["reward", 0], {"reader": "lives"}], [["episode", "end_when"], {"reader": "lives", "at_most": 0}]],
    )
    before = toy.path.read_text()
    client.do("remove", section="readers", name="lives")
    client.do("remove", section="screens", name="playing")
    assert "lives" not in toy.path.read_text()
    assert "playing" not in toy.path.read_text()
    client.do("undo")
    client.do("undo")
    assert toy.path.read_text() == before


def test_a_screen_that_is_commented_out_keeps_its_picture(toy, client):
    text = client.do("place-screen", name="extra", rect=BANNER, frame=show(client, screen="menu"))["text"]
    client.do("replace", text=re.sub(r"\[screens.extra\]\n.*\n.*\n", "", text), replaces=text)
    client.session.close()
    again = Session(toy.path, headless=True)
    assert "extra" not in again.draft.values["screens"]
    again.draft.replace(text)
    assert load_profile(toy.path).screen_of(draw(screen="menu")) == "extra"


def test_undo_goes_back_one_step_whoever_made_it_and_redo_returns(toy, client):
    client.do("set", changes=[[["view", "rate"], 20]])
    toy.edit("size = [32, 32]", "size = [48, 48]")
    views = [client.do(step)["values"]["view"] for step in ("undo", "undo", "redo", "redo")]
    assert [(view["rate"], view["size"][0]) for view in views] == [(20, 32), (30, 32), (20, 32), (20, 48)]


def test_after_a_restart_a_wider_box_asks_before_it_drops_labels(toy, client):
    client.do("label", name="score", frame=show(client, score=407), text="407")
    with serve_calibration(Session(toy.path, headless=True)) as url:
        again, wider = Client(url), {"name": "score", "kind": "number", "rect": [0, 0, 156, 34]}
        before = files(toy.folder)
        status, answer = again.send("do/place-reader", wider)
        assert (status, files(toy.folder)) == (409, before)
        assert b"1 of the 4 labels" in answer
        assert len(again.do("place-reader", **wider, confirmed=True)["values"]["readers"]["score"]["samples"]) == 3
        assert before.keys() <= files(toy.folder).keys()


def test_what_training_would_refuse_is_not_saved(toy, client):
    text = toy.path.read_text()
    assert "learning_rate" in client.refusal("replace", text=f'{text}[train]\nlearning_rate = "fast"', replaces=text)
    misspelt = client.refusal("replace", text=f"{text}[train]\nlearnig_rate = 0.1", replaces=text)
    assert "learning_rate" in misspelt
    assert "--set" not in misspelt
    assert "no program" in client.refusal("set", changes=[[["window", "launch"], ["no-such-game"]]])
    assert toy.path.read_text() == text


def test_a_deleted_file_is_reported_and_can_be_written_again(toy, client):
    text = toy.path.read_text()
    toy.path.unlink()
    assert client.json("state")["deleted"]
    assert not client.do("replace", text=text, replaces=text)["deleted"]
    assert toy.path.read_text() == text


def test_a_check_speaks_for_the_profile_that_it_tried_and_the_newest_one_counts(toy, client, monkeypatch):
    needs("Xvfb")
    client.do("open")

    def check(score, reward="pass"):
        findings = [Finding("play", "pass", ""), Finding("reward", reward, "", "Give more --minutes.")]
        report = CheckReport(findings, {"random_scores": [score]}, None)
        monkeypatch.setattr(background_check, "check_game", lambda *_: report)
        client.do("try", start=True)
        wait_until(lambda: not client.json("state")["check"]["running"])
        return client.json("state")

    first = check(3, reward="warn")
    assert (first["check"]["verdict"], first["values"]["train"]["random_score"]) == ("unproven", 3)
    assert "--" not in first["check"]["findings"][1]["fix"]
    second = check(5)
    assert (second["check"]["verdict"], second["values"]["train"]["random_score"]) == ("ready", 5)
    assert client.do("set", changes=[[["actions"], None]])["check"]["verdict"] == "changed"


def test_a_macro_ends_by_itself_in_play_and_keys_are_let_go_when_the_page_has_gone(toy, client):
    needs("Xvfb")
    client.do("open")
    wait_until(lambda: client.json("state")["seen"]["screen"] == "menu")
    assert client.do("record", what="macro", screen="menu")["capture"]["dry_run"] is False
    click = [{"kind": kind, "key": "mouse_left", "x": 50, "y": 60} for kind in ("press", "release")]
    client.send("input", {"events": click})
    wait_until(lambda: client.json("state")["capture"] is None)
    assert client.json("state")["values"]["screens"]["menu"]["do"] == [{"click": [50, 60]}]
    assert toy.log("click") == ["50 60"]

    client.send("input", {"events": [{"kind": "press", "key": "a"}]})
    wait_until(lambda: toy.log("down") == ["a"])
    wait_until(lambda: not keys_down(client.session.game.window.display))
    client.session.close()
    wait_until(lambda: not is_alive(toy.pid))


@pytest.mark.slow
def test_a_game_is_launched_on_the_desktop_and_checked_in_place(toy, client, monkeypatch):
    with x_display(manager=True) as display:
        monkeypatch.setenv("DISPLAY", display.name)
        client.session.headless = False
        toy.edit('title = "Toy Game"', 'title = "toy"')
        state = client.do("open", command=" ".join(f'"{word}"' for word in toy.command))
        assert state["values"]["window"]["title"] == "toy"  # it still fits, so it is left alone
        client.do("try", start=True)
        wait_until(lambda: client.json("state")["seen"]["readings"]["score"], 60)
        check = client.do("try", start=False)["check"]
        assert [finding["status"] for finding in check["findings"][:2]] == ["pass", "pass"]
        assert check["verdict"] == "stopped"
        assert "no program" in client.refusal("open", command="no-such-game")
        assert not keys_down(display.name)
        assert is_alive(toy.pid)
        client.session.close()


def test_what_game_names(tmp_path):
    said = []
    assert profile_to_edit("New Game", said.append) == Path("calibration/New Game/game.toml")
    assert profile_to_edit("some/where", said.append) == Path("some/where/game.toml")
    assert not said
    assert load_profile(profile_to_edit("xjump", said.append)).folder == tmp_path / "calibration" / "xjump"
    assert "Copied" in said[0]
    for game in ("", "practice:catch"):
        with pytest.raises(UserError, match="cannot name"):
            profile_to_edit(game, said.append)


def test_launch_commands_and_titles(tmp_path):
    assert launch_settings(r'"C:\My Games\a.exe" -w #1') == {"launch": [r"C:\My Games\a.exe", "-w", "#1"]}
    (program := tmp_path / "my game").touch()
    assert launch_settings(str(program)) == {"launch": [program.as_posix()], "cwd": tmp_path.as_posix()}
    titles = {"Blob Wars v1.2": "Blob Wars", "Tux - Level 3": "Tux", "2048": "2048", "LBreakout2": "LBreakout2"}
    assert {title: steady_title(title) for title in titles} == titles


def test_the_history_is_bounded_yet_keeps_its_start_and_what_is_on_show(monkeypatch):
    monkeypatch.setattr(history, "MOST_FRAMES", 20)
    kept = history.FrameHistory()
    first, second = (kept.add(draw(score)) for score in range(2))
    kept.get(second.id)
    for score in range(2, 100):
        kept.add(draw(score))
    assert len(kept.frames) <= 20
    assert kept.frames[0] is first
    assert (kept.get(second.id).image == draw(1)).all()


def test_a_still_screen_is_never_thinned_out(monkeypatch):
    monkeypatch.setattr(history, "MOST_FRAMES", 20)
    kept = history.FrameHistory()
    kept.add(draw(0))
    for _ in range(5):
        over = kept.add(draw(screen="over"))
    for score in range(1, 100):
        kept.add(draw(score))
    assert over in kept.frames


def test_waiting_on_an_animated_menu_does_not_push_the_play_out_of_the_history(client, monkeypatch):
    monkeypatch.setattr(history, "MOST_FRAMES", 20)
    play = [show(client, score=score) for score in range(10)]
    for moment in range(40):
        show(client, score=None, screen="menu", moment=moment)
    state = client.json(f"state?frame={client.session.screenshot.id}")
    assert state["coverage"]["timeline"][0] == {"screen": "playing", "frames": play}
    assert state["seen"] == {"screen": "menu", "readings": {"lives": 3}}


def test_a_coverage_stays_complete_while_new_frames_arrive(client, monkeypatch):
    show(client)
    wait_until(lambda: complete_coverage(client))
    monkeypatch.setattr(session, "_COVERAGE_SECONDS", 0)
    for score in range(1, 9):
        client.session.history.add(draw(score))
    assert complete_coverage(client)


def test_a_score_that_showed_once_outlives_a_long_spell_at_another(client, monkeypatch):
    monkeypatch.setattr(history, "MOST_FRAMES", 40)
    rare = [show(client, score=score) for score in range(3)]
    for moment in range(60):
        show(client, score=9, moment=moment)
    assert [moment.id for moment in client.session.history.frames[:3]] == rare
    assert wait_until(lambda: complete_coverage(client))["readers"]["score"]["readings"][0] == [rare[-1] + 1, 9]


def test_passing_readings_do_not_unpin_the_picture_being_asked_about(client, monkeypatch):
    monkeypatch.setattr(history, "MOST_FRAMES", 8)
    kept = client.session.history
    _, asked = (kept.add(draw(score)) for score in (406, 407))
    client.send(f"frames/{asked.id}?rect=0,0,150,30")
    for score in range(60):
        assert client.send(f"frames/{kept.add(draw(score)).id}?rect=0,0,150,30&passing")[0] == 200
    assert asked not in kept.frames
    assert (
        407
        in client.do("label", name="score", frame=asked.id, text="407")["values"]["readers"]["score"][
            "samples"
        ].values()
    )

"""The calibration server, through its routes."""

import json
from pathlib import Path

import pytest

from bot.core.errors import UserError
from bot.core.pixels import Rect
from bot.desktop.events import InputEvent
from bot.envs.profile_files import load_profile
from bot.vision.images import encode_png
from bot.web.calibration import history, workbench
from bot.web.calibration.app import serve_calibration
from bot.web.calibration.draft import profile_to_edit
from bot.web.calibration.recorders import ControlsRecorder, MacroRecorder
from bot.web.calibration.window_setup import launch_settings, steady_title
from bot.web.calibration.workbench import Workbench
from tests.desktop.support import is_alive, keys_down, needs, wait_until, x_display
from tests.toy import Toy, draw
from tests.web.client import Client

BANNER = [20, 80, 200, 40]


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path / "my jeux é")


@pytest.fixture
def client(toy):
    bench = Workbench(toy.path, headless=True)
    with serve_calibration(bench) as url:
        client = Client(url)
        client.bench = bench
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
    reader = client.do("place-reader", name="score", kind="number", rect=[0, 0, 150, 30])["survey"]["readers"]["score"]
    assert reader["missing_digits"] == "0123456789"
    asked = []
    while questions := wait_until(lambda: complete_survey(client))["readers"]["score"]["questions"]:
        asked.append(scores[questions[0]])
        client.do("label", name="score", frame=questions[0], text=str(asked[-1]))
    assert len(asked) <= 5
    profile = load_profile(toy.path)
    assert profile.readers["score"].missing_digits == ""
    assert profile.read(draw(9081726))["score"] == 9081726
    assert profile.gives_reward

    client.do("place-reader", name="score", kind="number", rect=[0, 0, 156, 34])  # its labels move with it
    assert load_profile(toy.path).read(draw(407))["score"] == 407
    assert len(list((toy.folder / "samples").iterdir())) == len(asked)


def complete_survey(client):
    survey = client.json("state")["survey"]
    return survey["complete"] and survey


def test_a_new_ending_costs_a_point_and_the_score_still_pays(toy, client):
    client.do("place-screen", name="name entry", rect=BANNER, frame=show(client, screen="menu"), ends_episode=True)
    tables = load_profile(toy.path).tables
    assert [(term.reader or term.screen, term.weight) for term in tables.reward] == [("score", 1), ("name entry", -1)]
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


def test_a_macro_ends_by_itself_in_play_and_keys_are_let_go_when_the_page_has_gone(toy, client):
    needs("Xvfb")
    client.do("open")
    wait_until(lambda: client.json("state")["seen"]["screen"] == "menu")
    assert client.do("record", what="macro", screen="menu")["recording"]["rehearsal"] is False
    click = [{"kind": kind, "key": "mouse_left", "x": 50, "y": 60} for kind in ("press", "release")]
    client.send("input", {"events": click})
    wait_until(lambda: client.json("state")["recording"] is None)
    assert client.json("state")["values"]["screens"]["menu"]["do"] == [{"click": [50, 60]}]
    assert toy.log("click") == ["50 60"]

    client.send("input", {"events": [{"kind": "press", "key": "a"}]})
    wait_until(lambda: toy.log("down") == ["a"])
    wait_until(lambda: not keys_down(client.bench.game.window.display))
    client.bench.close()
    wait_until(lambda: not is_alive(toy.pid))


def test_a_game_is_launched_on_the_desktop_and_checked_in_place(toy, client, monkeypatch):
    with x_display(manager=True) as display:
        monkeypatch.setenv("DISPLAY", display.name)
        client.bench.headless = False
        toy.edit('title = "Toy Game"', 'title = "toy"')
        state = client.do("open", command=" ".join(f'"{word}"' for word in toy.command))
        assert state["values"]["window"]["title"] == "toy"  # it still fits, so it is left alone
        client.do("try", start=True)
        wait_until(lambda: client.json("state")["seen"]["readings"]["score"], 60)
        findings = client.do("try", start=False)["tryout"]["findings"]
        assert [finding["status"] for finding in findings[:2]] == ["pass", "pass"]
        assert not keys_down(display.name)
        assert is_alive(toy.pid)
        client.bench.close()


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


def test_macros_keep_chords_drags_and_pauses_but_not_window_switching():
    recorder = MacroRecorder()
    script = [
        (0, "press", "ctrl"), (0, "press", "n"), (0, "release", "ctrl"),
        (0.1, "press", "alt"), (0.1, "press", "tab"), (0.1, "release", "alt"),
        (0.8, "press", "mouse_left", 5, 5), (0.9, "release", "mouse_left", 90, 5),
        (60, "press", "shift"), (60, "release", "shift"),
    ]  # fmt: skip
    for seconds, *event in script:
        recorder.hear(InputEvent(*event), seconds)
    assert recorder.steps == [
        {"key": ["ctrl", "n"]},
        {"wait": 0.8},
        {"drag": [5, 5, 90, 5]},
        {"wait": 3},
        {"key": "shift"},
    ]


def test_controls_become_heads_in_which_opposites_exclude_each_other():
    recorder = ControlsRecorder()
    for key in ("right", "space", "left", "left", "z", "mouse_left"):
        recorder.hear(InputEvent("press", key), 0)
    assert json.loads(json.dumps(recorder.heads({"move": {}}, {"z"}, Rect(0, 0, 240, 120)))) == {
        "aim": {"point": [0, 0, 240, 120], "grid": [10, 5], "click": "left"},
        "move_2": {"keys": [[], ["left"], ["right"]]},
        "space": {"keys": [[], ["space"]]},
    }


def test_the_history_is_bounded_yet_keeps_its_start_and_what_is_on_show(monkeypatch):
    monkeypatch.setattr(history, "MOST_MOMENTS", 20)
    kept = history.History()
    first, second = (kept.add(draw(score)) for score in range(2))
    kept.get(second.id)
    for score in range(2, 100):
        kept.add(draw(score))
    assert len(kept.moments) <= 20
    assert kept.moments[0] is first
    assert (kept.get(second.id).frame == draw(1)).all()


def test_waiting_on_an_animated_menu_does_not_push_the_play_out_of_the_history(client, monkeypatch):
    monkeypatch.setattr(history, "MOST_MOMENTS", 20)
    play = [show(client, score=score) for score in range(10)]
    for moment in range(40):
        show(client, score=None, screen="menu", moment=moment)
    state = client.json(f"state?frame={client.bench.screenshot.id}")
    assert state["survey"]["timeline"][0] == {"screen": "playing", "frames": play}
    assert state["seen"] == {"screen": "menu", "readings": {"lives": 3}}


def test_a_survey_stays_complete_while_new_frames_arrive(client, monkeypatch):
    show(client)
    wait_until(lambda: complete_survey(client))
    monkeypatch.setattr(workbench, "_SURVEY_SECONDS", 0)
    for score in range(1, 9):
        client.bench.history.add(draw(score))
    assert complete_survey(client)


def test_a_score_that_showed_once_outlives_a_long_spell_at_another(client, monkeypatch):
    monkeypatch.setattr(history, "MOST_MOMENTS", 40)
    rare = [show(client, score=score) for score in range(3)]
    for moment in range(60):
        show(client, score=9, moment=moment)
    assert [moment.id for moment in client.bench.history.moments[:3]] == rare
    assert wait_until(lambda: complete_survey(client))["readers"]["score"]["readings"][0] == [rare[-1] + 1, 9]


def test_passing_readings_do_not_unpin_the_picture_being_asked_about(client, monkeypatch):
    monkeypatch.setattr(history, "MOST_MOMENTS", 8)
    kept = client.bench.history
    _, asked = (kept.add(draw(score)) for score in (406, 407))
    client.send(f"frames/{asked.id}?rect=0,0,150,30")
    for score in range(60):
        assert client.send(f"frames/{kept.add(draw(score)).id}?rect=0,0,150,30&passing")[0] == 200
    assert asked not in kept.moments
    assert (
        407
        in client.do("label", name="score", frame=asked.id, text="407")["values"]["readers"]["score"][
            "samples"
        ].values()
    )

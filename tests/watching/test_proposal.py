"""From a watched play to a profile, with real OCR."""

from pathlib import Path

import pytest

from bot.desktop.events import InputEvent
from bot.envs.profile_files import load_profile
from bot.store.recording import Recording
from bot.watching.proposal import propose
from bot.watching.recording import write_recording
from bot.web.calibration.adoption import adopt
from bot.web.calibration.annotations import Annotations
from bot.web.calibration.draft import Draft
from tests.watching.arcade import SHOTS, Arcade, script, watched

WINDOW = 'format = 1\n[window]\ntitle = "Star Dust"\nsize = [320, 240]\n'
CONTROLS = {"move": {"keys": [[], ["left"], ["right"]]}, "space": {"keys": [[], ["space"]]}}


def test_two_games_that_fade_between_screens_give_a_whole_profile_and_a_recording(ocr):
    game, path = Arcade(), Path("game.toml")
    play = watched(game, script())
    proposal = propose(play, ocr)
    assert proposal.doubts == []
    assert proposal.final_scores == game.final_scores
    assert proposal.actions == CONTROLS

    path.write_text(earlier := WINDOW + '[actions.old]\nkeys = [["q"]]\n')
    assert adopt(proposal, play, Annotations(Draft(path))).read_text() == earlier
    profile = load_profile(path)
    screens = profile.tables.screens
    assert {name: [step.key for step in screen.do if step.key] for name, screen in screens.items()} == {
        "title": [["enter"]],
        "game_over": [["enter"]],
    }
    game.screen, game.score, game.shots = "play", 90817, 4  # longer than any score that was watched
    assert profile.read(game.draw()) == {"score": 90817, "lives": 2}

    write_recording(play, profile, "dust", Path("recording"), pytest.fail)
    ticks = list(Recording(Path("recording")).ticks())
    assert [tick.score for tick in ticks if tick.ending] == game.final_scores
    assert {tuple(tick.action) for tick in ticks if tick.role == "step"} >= {(1, 0), (2, 0), (0, 1)}


@pytest.mark.parametrize("score_as", ["nothing", "runes"])
def test_a_clock_or_a_best_score_does_not_stand_in_for_a_score_that_cannot_be_read(ocr, score_as):
    proposal = propose(watched(Arcade(score_as), script(games=1)), ocr)
    assert (proposal.readers, proposal.actions) == ({}, CONTROLS)
    assert "mark and label it under Score" in proposal.doubts[0].text
    assert "pay for surviving under Rewards" in proposal.doubts[0].text


def test_a_clock_is_no_score_in_games_of_a_few_seconds(ocr):
    game = Arcade("nothing")
    brief = [(None, 1.0), ("enter", 0.1), (None, 1.0), *[("space", 0.2)] * SHOTS, (None, 1.8), ("enter", 0.1)]
    assert propose(watched(game, brief * 2), ocr).readers == {}


def test_half_a_game_gives_what_it_can_and_says_what_to_do(ocr):
    proposal = propose(watched(Arcade(), script(games=1, shots=9)), ocr)
    assert (list(proposal.readers), proposal.actions, proposal.final_scores) == (["score"], CONTROLS, [])
    assert any("play until you lose" in doubt.text for doubt in proposal.doubts)


def test_a_key_that_is_held_from_the_start_of_each_game_is_a_control(ocr):
    play = watched(Arcade(), script())
    enters = [frame for frame, event in play.events if event == InputEvent("press", "enter")]
    for start, end in zip(enters[::2], enters[1::2], strict=True):
        play.events += [(start + 1, InputEvent("press", "z")), (end - 40, InputEvent("release", "z"))]
    play.events.sort(key=lambda each: each[0])
    assert ["z"] in propose(play, ocr).actions["z"]["keys"]


def test_no_play_at_all_is_said():
    assert "No play was seen" in propose(watched(Arcade(), [(None, 3)]), None).doubts[0].text

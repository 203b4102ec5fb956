"""From a watched play to the tables of a profile, with what is unsure about them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from bot.core.pixels import Rect
from bot.envs.profile_format import SCORE
from bot.watching.boxes import runs, spread
from bot.watching.controls import Heads, propose_heads
from bot.watching.fields import find_fields, read_lines
from bot.watching.labelling import Taught
from bot.watching.lives import find_lives_icons
from bot.watching.ocr import Ocr
from bot.watching.play import RATE, WatchedPlay
from bot.watching.play_area import find_play_area
from bot.watching.score import find_lives_number, find_score
from bot.watching.screens import FoundScreen, find_screens
from bot.watching.timeline import Timeline, held_keys

LIVES = "lives"
_FRAMES_READ = 10
_LEAST_PRESSES = 3
_SYSTEM_KEYS = {"esc", "caps_lock", *(f"f{number}" for number in range(1, 13))}


class Doubt(NamedTuple):
    """Something about a proposal that the person should check."""

    part: Literal["controls", "score", "screens"]  # the page's tab on which to settle it
    text: str


@dataclass
class Proposal:
    """What watching has found. Any part may be missing, and then a doubt says what to do about it."""

    actions: Heads = field(default_factory=dict)
    readers: dict[str, Taught] = field(default_factory=dict)
    screens: list[FoundScreen] = field(default_factory=list)
    crop: Rect | None = None
    final_scores: list[int] = field(default_factory=list)  # of the games that were seen to end
    doubts: list[Doubt] = field(default_factory=list)


def propose(play: WatchedPlay, ocr: Ocr | None, progress: Callable[[str], None] = lambda step: None) -> Proposal:
    proposal, playing = Proposal(), np.ones(len(play), bool)
    if len(play) < 2 * RATE or not play.events:
        text = "No play was seen. Watch again, and play with the game in front: only its own input is heard."
        return Proposal(doubts=[Doubt("controls", text)])
    score = None
    if ocr:
        progress("Finding the score")
        numbers = spread(sorted({frame for frame, _ in play.events}), _FRAMES_READ)
        lines = {number: read_lines(frame, ocr) for number, frame in zip(numbers, play.frames(numbers), strict=True)}
        fields = find_fields(lines)
        score = find_score(play, fields, ocr)
    if ocr and score:
        progress("Finding the screens")
        timeline = Timeline(play, score.values)
        proposal.screens = find_screens(play, timeline, ocr)
        playing, games = _find_games(timeline, proposal.screens)
        ended = [game for game in games if _has_ended(game, timeline, proposal.screens)]
        proposal.final_scores = [int(np.nanmax(timeline.score[game.start : game.stop])) for game in ended]
        proposal.readers[SCORE] = score
        proposal.doubts += _score_doubts(score, playing) + _screen_doubts(proposal, timeline, playing)
        if games:
            progress("Finding the lives and the view")
            if lives := find_lives_number(play, fields, ocr) or find_lives_icons(play, ended, score.rect):
                proposal.readers[LIVES] = lives
            displays = [reader.rect for reader in proposal.readers.values()]
            displays += [each.rect(play.size) for each in fields if len(each.caption) > 3]
            proposal.crop = find_play_area(play, np.flatnonzero(playing).tolist(), displays)
    else:
        why = "No score could be found and read" if ocr else "Without OCR the score was not looked for"
        text = (
            f"{why}, and so neither were the screens. If the game shows a score, mark and label it under Score; if it "
            "has none, pay for surviving under Rewards. Then mark the title and the game over under Screens."
        )
        proposal.doubts.append(Doubt("score", text))
    _propose_controls(proposal, play, playing)
    return proposal


def _find_games(timeline: Timeline, screens: Sequence[FoundScreen]) -> tuple[np.ndarray, list[range]]:
    """The frames of play, and the stretch that each game took."""
    playing = np.zeros(len(timeline.score), bool)
    for run in runs(~np.isnan(timeline.score), RATE):
        playing[run.start : run.stop] = True
    ends = list(timeline.resets)
    for screen in screens:
        for run in runs(screen.showing, RATE):
            playing[run.start : run.stop] = False
            ends += [run.start] * screen.ends_episode
    games = []
    for start, end in pairwise(sorted({0, *ends, len(playing)})):
        frames = start + np.flatnonzero(playing[start:end])
        if len(frames) > RATE and (timeline.scoring | timeline.busy)[frames].sum() > RATE // 2:
            games.append(range(frames[0], frames[-1] + 1))
        else:
            playing[start:end] = False
    return playing, games


def _has_ended(game: range, timeline: Timeline, screens: Sequence[FoundScreen]) -> bool:
    shown = any(screen.ends_episode and screen.showing[game.stop :].any() for screen in screens)
    return shown or any(reset >= game.stop for reset in timeline.resets)


def _score_doubts(score: Taught, playing: np.ndarray) -> list[Doubt]:
    texts = []
    if score.missing_digits:
        texts.append(
            f"No sample of the score shows {', '.join(score.missing_digits)}. Training learns a digit when it appears, "
            "or you can label it under Score."
        )
    if playing.any() and (share := np.isnan(score.values[playing]).mean()) > 0.1:
        texts.append(f"The score was unreadable in {share:.0%} of your play. Label the pictures offered under Score.")
    if score.falls > 1:
        texts.append(f"The score fell {score.falls} times. Unless the game takes points away, correct its labels.")
    return [Doubt("score", text) for text in texts]


def _screen_doubts(proposal: Proposal, timeline: Timeline, playing: np.ndarray) -> list[Doubt]:
    screens = proposal.screens
    texts = []
    if not proposal.final_scores:
        texts.append(
            "No game was seen to end, so screenbot cannot start the next. Watch again and play until you lose, twice, "
            "or mark the game over under Screens."
        )
    elif not timeline.resets:
        texts.append("No second game was seen, so the way to start one may be missing. Look under Screens.")
    if proposal.final_scores and not any(screen.macro for screen in screens):
        texts.append("No screen was found that leads to a new game. If one needs a key, mark it under Screens.")
    marked = np.logical_or.reduce([playing, *(np.convolve(s.showing, np.ones(RATE), "same") > 0 for s in screens)])
    if stray := {press.event.key for press in timeline.presses if press.deliberate and not marked[press.frame]}:
        keys = ", ".join(sorted(map(str, stray)))
        texts.append(
            f"You pressed {keys} on a picture that was not recognised. If it was a menu, mark it under Screens."
        )
    return [Doubt("screens", text) for text in texts]


def _propose_controls(proposal: Proposal, play: WatchedPlay, playing: np.ndarray) -> None:
    """A key that was hardly used is more likely pause, quit or a menu's than a control."""
    playing = playing.copy()
    for run in runs(playing) if proposal.screens else ():
        playing[run.start : run.start + RATE // 2] = False  # the key that started the game may be pressed once more
    events = [(frame, event) for frame, event in play.events if playing[frame]]
    presses = Counter(event.key for _, event in events if event.kind == "press")
    held = {key: down[playing] for key, down in held_keys(play).items()}
    rare = {key for key in held if key in _SYSTEM_KEYS or (presses[key] < _LEAST_PRESSES and held[key].sum() < RATE)}
    # A key that went down as the game began, and stayed down, has no press within the play.
    events += [(frame, event) for frame, event in play.events if event.key in held and not presses[event.key]]
    events = [(frame, event) for frame, event in events if event.key not in rare]
    proposal.actions = propose_heads(events, proposal.crop or Rect(0, 0, *play.size), play.relative_mouse)
    for key, down in held.items():
        if key in proposal.actions and down.mean() > 0.9 and presses[key] < len(down) / RATE / 4:
            proposal.actions[key]["keys"] = [[key]]  # held all along, as for auto-fire
    if not proposal.actions:
        proposal.doubts.append(Doubt("controls", "No control was used enough to be sure of. Add them under Controls."))
    elif left_out := sorted(key for key in rare if presses[key]):
        keys = ", ".join(left_out)
        text = f"Left out, as they were hardly used in play: {keys}. Add any that the agent needs under Controls."
        proposal.doubts.append(Doubt("controls", text))

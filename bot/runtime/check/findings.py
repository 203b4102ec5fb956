"""What a trial shows about a profile, and what to change."""

import math
from collections.abc import Iterator
from statistics import mean, median
from typing import Literal, NamedTuple

import numpy as np

from bot.core.errors import Cause
from bot.envs.profile_format import PLAYING, SCORE
from bot.runtime.check.reaction import own_pace, reaction_steps
from bot.runtime.check.trial import Play, Trial

UNREADABLE_SHARE = 0.1  # of steps, above which a reader needs attention
_QUIET_SECONDS = 20
_REACTS = "The picture reacts"
_CONCLUSIVE_STEPS = 300
_SLOW_REACTION_MS = 300
_SHORTEST_GAME_STEPS = 4
_MARK_IT = "Mark that screen in `screenbot calibrate`, and record how to get past it."
_STALL_FIXES = {
    Cause.BLACK: "Run the game in a window, not full screen, and see what `screenbot doctor` says.",
    Cause.FROZEN: f"It is probably a menu, a pause or a game over that the profile does not know. {_MARK_IT} "
    "If the game is meant to stand still, set watchdog.frozen_seconds = false.",
    Cause.UNKNOWN_SCREEN: f"{_MARK_IT} If it is part of play, add it as an example of screens.{PLAYING}.",
    Cause.NO_REWARD: f"If a game over or a menu is showing: {_MARK_IT} Otherwise check the score's box, "
    "or raise watchdog.no_reward_seconds.",
    Cause.MACRO_STUCK: "Record that screen's macro again (its `do`), with a wait if the game is slow to respond. "
    "If the screen is not really showing, move its box onto something that only it has.",
    Cause.WINDOW_GONE: "A key in [actions] or in a macro probably quits the game, as Esc often does. Remove it.",
    Cause.FOCUS_LOST: "Leave the game in front while it is checked, or use --headless.",
}


class Finding(NamedTuple):
    """The verdict on one part of a profile."""

    name: str
    status: Literal["pass", "warn", "fail"]  # what is inconclusive only warns
    message: str
    fix: str | None = None


def judge(trial: Trial) -> list[Finding]:
    findings = [_capture(trial), _play(trial)]
    if trial.steps:
        findings += [_input(trial), *_readers(trial), _reward(trial), _game_over(trial), *_screens(trial)]
        findings += [_timing(trial), _baselines(trial)]
    return findings


def unseen(trial: Trial, findings: list[Finding]) -> list[str]:
    """What training needs, and the trial did not show."""
    passed = {finding.name for finding in findings if finding.status == "pass"}
    reacted = any(finding.name == "input" and finding.message.startswith(_REACTS) for finding in findings)
    needs = {
        "play": trial.steps,
        "a reaction to input": reacted or "input" in passed,
        "a reward": "reward" in passed,
        "the end of a game": trial.game_overs,
        "a restart": trial.restarts,
    }
    for name in trial.values:
        needs[f"steady readings of {name}"] = trial.unreadable[name] <= UNREADABLE_SHARE * trial.steps
        if digits := trial.env.profile.wanted_digits(name):
            needs[f"{', '.join(digits)} in {name}"] = False
    return [need for need, was_seen in needs.items() if not was_seen]


def seems_stuck(trial: Trial) -> bool:
    """Whether the game may be standing on a game-over screen that nobody has marked."""
    return not trial.game_overs and trial.steps_since_gain >= _QUIET_SECONDS * trial.env.profile.tables.view.rate


def _capture(trial: Trial) -> Finding:
    if trial.frames and not trial.lit_frames:
        return Finding("capture", "fail", "The window shows nothing but black.", _STALL_FIXES[Cause.BLACK])
    width, height = trial.env.window.size
    return Finding("capture", "pass", f"The window is captured at {width}x{height}.")


def _play(trial: Trial) -> Finding:
    if trial.stall:
        message = f"Play stopped after {trial.seconds:.0f} s ({trial.stall})."
        return Finding("play", "fail", message, _STALL_FIXES.get(trial.stall.cause, "Start the game again."))
    if trial.steps:
        return Finding("play", "pass", f"Played {trial.steps} steps in {trial.seconds:.0f} s with no stall.")
    screen = trial.screens.most_common(1)[0][0] if trial.screens else None
    status: Literal["warn", "fail"] = "fail" if trial.seconds >= 10 else "warn"
    if screen is None:
        return Finding("play", status, "Play never began: no known screen showed.", _STALL_FIXES[Cause.UNKNOWN_SCREEN])
    return Finding("play", status, f"Play never began: {screen} kept showing.", _STALL_FIXES[Cause.MACRO_STUCK])


def _input(trial: Trial) -> Finding:
    spec, tables = trial.env.game_spec, trial.env.profile.tables
    if delays := reaction_steps(spec.heads, np.array(trial.actions), np.array(trial.changes)):
        milliseconds = 1000 * min(delays.values()) / tables.view.rate
        message = f"{_REACTS} to {', '.join(delays)} within {milliseconds:.0f} ms of game time."
        if milliseconds > _SLOW_REACTION_MS and min(delays.values()) > 2:
            return Finding(
                "input", "warn", message, "That is late. Lower view.rate or --speed, or close other programs."
            )
        return Finding("input", "pass", message)
    idle, random = trial.idle, trial.random
    for effect, counts in (("scores", (idle.gains, random.gains)), ("lasts", (idle.endings, random.endings))):
        # If input made no difference, these would fall to the two in proportion to their steps.
        share, total = random.steps / trial.steps, sum(counts)
        if abs(counts[1] - total * share) > 2 * math.sqrt(total * share * (1 - share)) > 0:
            what = "what the game scores" if effect == "scores" else "how long a game lasts"
            return Finding("input", "pass", f"Input changes {what}. Its delay could not be measured.")
    fix = "Check that [actions] has the game's keys and that view.crop shows the player. Then try `screenbot doctor`."
    only_keys = all(action.keys for action in tables.actions.values())
    still = bool(trial.changes) and not np.any(trial.changes)
    no_better = random.gains * idle.steps <= 2 * idle.gains * random.steps
    no_shorter = random.endings * idle.steps <= 2 * max(1, idle.endings) * random.steps
    moves = random.steps * (own_pace(np.array(trial.changes)) or 1)
    if (still and random.steps >= 30) or (only_keys and no_better and no_shorter and moves >= _CONCLUSIVE_STEPS):
        return Finding("input", "fail", f"The game did not react to {random.steps} random actions.", fix)
    return Finding(
        "input", "warn", f"No reaction was seen in {random.steps} random actions, which may be too few.", fix
    )


def _readers(trial: Trial) -> Iterator[Finding]:
    profile = trial.env.profile
    for name in profile.readers:
        share, values = trial.unreadable[name] / trial.steps, trial.values[name]
        message = f"Unreadable in {share:.0%} of steps"
        message += f"; it ran from {min(values):.6g} to {max(values):.6g}." if values else "."
        fix = f"In `screenbot calibrate`, label the pictures that it asks about, or correct readers.{name}.rect."
        if missing := profile.wanted_digits(name):
            fix = f"No sample shows {', '.join(missing)}. {fix}"
        if share > 0.5:
            yield Finding(name, "fail", message, f"{fix} If a menu was showing: {_MARK_IT}")
        elif share > UNREADABLE_SHARE or missing:
            yield Finding(name, "warn", message, fix)
        elif doubtful := profile.doubtful_samples(name):
            message += f" These samples read back only by their labels: {', '.join(doubtful)}."
            yield Finding(name, "warn", message, "Check their labels. If something covers the digits, all is well.")
        elif name == SCORE and trial.score_falls > 1 + len(trial.game_overs):
            message += f" It fell {trial.score_falls} times during play."
            yield Finding(name, "warn", message, "Unless the game takes points away, a sample's label is wrong.")
        else:
            yield Finding(name, "pass", message)


def _reward(trial: Trial) -> Finding:
    if not trial.env.profile.gives_reward:
        return Finding("reward", "fail", "Nothing gives a reward.", "Mark the score, or add a [[reward]].")
    gains, rewarded = trial.idle.gains + trial.random.gains, trial.idle.rewarded + trial.random.rewarded
    terms = trial.env.profile.tables.reward
    can_gain = not terms or any(term.call or (term.weight > 0 and term.reader in (None, SCORE)) for term in terms)
    if gains or (rewarded and not can_gain):
        message = f"Of {trial.steps} steps, {gains} gave a reward and {rewarded - gains} a penalty."
        if trial.score_rises > 0.5 * trial.steps:
            message += " The score rises with time; the default agent weighs that against a lost life."
        return Finding("reward", "pass", message)
    fix = "Check that the game had really started and that the box is on the score. If random play cannot score, "
    message = f"No step gave a reward; {rewarded} gave a penalty." if rewarded else "No step gave a reward."
    return Finding("reward", "warn", message, fix + "show it how with `screenbot record`.")


def _game_over(trial: Trial) -> Finding:
    tables, lengths = trial.env.profile.tables, trial.game_overs
    if len(lengths) >= 3 and median(lengths) < _SHORTEST_GAME_STEPS:
        fix = "A screen with ends_episode, or episode.end_when, also matches play. Move its box."
        return Finding("game over", "fail", f"{len(lengths)} games ended almost as they began.", fix)
    if trial.restarts:
        return Finding("game over", "pass", f"Games ended: {len(lengths)}. New games that followed: {trial.restarts}.")
    if lengths:
        fix = "Record the game-over screen's macro (its `do`), or give episode.restart."
        waited = trial.stall or trial.seconds_since_step >= tables.watchdog.hang_seconds
        return Finding("game over", "fail" if waited else "warn", "A game ended, and no new one began.", fix)
    if not trial.stall and trial.score_resets:
        fix = "Mark the game-over screen, or set episode.ends_on_score_reset = true."
        return Finding("game over", "fail", "The score went back to zero, yet no game was seen to end.", fix)
    message, fix = "No game ended, so restarting is untested.", "If one did end, mark its screen. "
    if seems_stuck(trial):
        message += f" Nothing was scored in the last {trial.steps_since_gain / tables.view.rate:.0f} s."
    if trial.falls_to_zero:
        message += " The score fell to zero, which may have been a penalty."
    return Finding("game over", "warn", message, fix + "Otherwise it needs more time: give more --minutes.")


def _screens(trial: Trial) -> Iterator[Finding]:
    names = trial.env.profile.tables.screens
    if missed := [name for name in names if not trial.screens[name]]:
        fix = "That is fine if they are rare. If one did show, add its picture as another example."
        yield Finding("screens", "warn", f"Never seen, and so untested: {', '.join(missed)}.", fix)
    elif names:
        yield Finding("screens", "pass", f"All were seen: {', '.join(names)}.")


def _baselines(trial: Trial) -> Finding:
    return Finding("baselines", "pass", f"Random play {_scored(trial.random)}; idle {_scored(trial.idle)}.")


def _timing(trial: Trial) -> Finding:
    share, rate = trial.missed_ticks / (trial.steps + trial.missed_ticks), trial.env.profile.tables.view.rate
    message = f"{share:.1%} of ticks were missed at {rate:g} a second."
    if share > 0.05:
        return Finding("timing", "warn", message, "Lower view.rate or --speed, or close other programs.")
    if pace := own_pace(np.array(trial.changes)):
        message += f" The game itself moves about {pace * rate:.2g} times a second."
        fix = f"Lower view.rate to {math.ceil(round(pace * rate, 1))} only if the agent does not find the player."
        return Finding("timing", "pass", message, fix)
    return Finding("timing", "pass", message)


def _scored(play: Play) -> str:
    if play.scores:
        return f"scored {round(mean(play.scores), 1):,.10g} (games: {len(play.scores)})"
    if play.unfinished_score is None:
        return "has no score"
    return f"had {round(play.unfinished_score, 1):,.10g} in a game that was not seen to end"

import numpy as np
import pytest

from bot.core.errors import Cause
from bot.core.tick import Tick
from bot.envs.profile_files import load_profile
from bot.envs.referee import Referee
from bot.envs.stalls import StallWatch
from tests.toy import SIZE, Toy, draw

RULES = "[watchdog]\nfrozen_seconds = 10\nno_reward_seconds = 40\nlost_steps = 20\n"


def first_stall(tmp_path, picture, rules=RULES, speed=1):
    """The cause and the second at which it was found, at a frame a second; and which frames were suspect."""
    profile = load_profile(Toy(tmp_path, rules).path)
    referee, watch = Referee(profile, SIZE), StallWatch(profile.tables)
    suspect = []
    for second in range(80):
        frame = draw(second, moment=second) if second < 5 else picture(second)
        stall = watch.check(referee.observe(frame, second, second * speed), referee.view_frame)
        suspect.append(watch.suspect)
        if stall:
            return stall.cause, second, suspect
    return None, None, suspect


@pytest.mark.parametrize(
    ("picture", "cause", "second"),
    [
        (lambda second: draw(4, moment=4), Cause.FROZEN, 14),
        (lambda second: draw(screen="black"), Cause.BLACK, 14),
        (lambda second: draw(screen="unknown", moment=second), Cause.UNKNOWN_SCREEN, 24),
        (lambda second: draw(4, moment=second), Cause.NO_REWARD, 45),
        (lambda second: draw(second, moment=second), None, None),
        (lambda second: draw(second, moment=4), None, None),  # it moves only outside the agent's view
    ],
)
def test_each_stall_is_told_apart(tmp_path, picture, cause, second):
    assert first_stall(tmp_path, picture)[:2] == (cause, second)


@pytest.mark.parametrize("score", [4, None])
def test_a_lack_of_reward_is_blamed_on_the_score_if_that_cannot_be_read(tmp_path, score):
    profile = load_profile(Toy(tmp_path, RULES).path)
    referee, watch = Referee(profile, SIZE), StallWatch(profile.tables)
    ticks = (referee.observe(draw(score if second > 5 else 4, moment=second), second, second) for second in range(60))
    stall = next(filter(None, (watch.check(tick, referee.view_frame) for tick in ticks)))
    assert stall.cause == Cause.NO_REWARD and ("cannot be read" in stall.detail) == (score is None)


def test_the_frames_of_a_stall_are_suspect_from_its_start(tmp_path):
    assert first_stall(tmp_path, lambda second: draw(4, moment=4))[2][1:] == [False] * 4 + [True] * 10


def test_false_turns_a_rule_off(tmp_path):
    rules = "[watchdog]\nfrozen_seconds = false\nno_reward_seconds = false\n"
    cause, _, suspect = first_stall(tmp_path, lambda second: draw(4, moment=4), rules)
    assert cause is None
    assert not any(suspect)


def test_a_faster_clock_shortens_the_wait_for_reward_but_not_for_a_hang(tmp_path):
    assert first_stall(tmp_path / "a", lambda second: draw(4, moment=second), speed=4)[:2] == (Cause.NO_REWARD, 15)
    assert first_stall(tmp_path / "b", lambda second: draw(4, moment=4), speed=2)[:2] == (Cause.FROZEN, 14)


def first_lack_of_reward(tmp_path, rules, reward=lambda second: 0, ends=lambda second: False):
    """The second at which it is reported, in an hour of a picture that keeps moving; and the suspect seconds."""
    watch, suspect = StallWatch(load_profile(Toy(tmp_path, rules).path).tables), 0
    for second in range(3600):
        frame, ending = np.full((1, 1, 4), 100 + second % 2, np.uint8), "terminated" if ends(second) else None
        tick = Tick(frame, second, second, "step", reward=reward(second), ending=ending, screen="playing")
        if watch.check(tick, frame):
            return second, suspect
        suspect += watch.suspect and second > 0
    return None, suspect


@pytest.mark.parametrize("rules", ["", RULES])
def test_games_that_end_are_alive_though_they_never_pay(tmp_path, rules):
    assert first_lack_of_reward(tmp_path, rules, ends=lambda second: second % 15 == 0) == (None, 0)


@pytest.mark.parametrize(
    ("reward", "alarm"),
    [
        (lambda second: second % 200 == 199, None),
        (lambda second: second % 900 == 899, None),
        (lambda second: second <= 100, 220),
        (lambda second: second % 100 == 0 and second <= 2000, 2400),
        (lambda second: -1, 1800),
    ],
    ids=["rare", "very rare", "frequent, then none", "rare, then none", "only costs"],
)
def test_by_default_the_wait_for_reward_suits_the_game(tmp_path, reward, alarm):
    assert first_lack_of_reward(tmp_path, "", reward) == (alarm, 59 if alarm else 0)

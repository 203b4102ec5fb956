import pytest

from bot.core.errors import Cause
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

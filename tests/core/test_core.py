import time

import pytest

from bot.core.clock import Clock, Ticker
from bot.core.errors import UserError
from bot.core.keys import keys_to_type
from bot.core.spec import ChoiceHead, ContinuousHead, GameSpec, PointerHead
from bot.core.user_code import load_function


class StillClock(Clock):
    moment = 0.0

    def now(self):
        return self.moment

    def sleep_until(self, moment):
        self.moment = max(self.moment, moment)


def test_ticks_keep_to_their_deadlines_and_late_ones_are_skipped():
    clock = StillClock(speed=2)
    ticker = Ticker(clock, rate=5)
    seen = []
    for work in (0.03, 0.07, 0.35, 0.0):
        clock.moment += work
        seen.append((ticker.wait(), round(clock.moment, 2)))
    assert seen == [(0, 0.1), (0, 0.2), (2, 0.55), (0, 0.59)]


def test_ticks_meet_a_games_frames_at_every_phase_and_do_not_drift():
    clock = StillClock()
    ticker = Ticker(clock, rate=1)
    moments = [(ticker.wait(), clock.moment)[1] for _ in range(1280)]
    assert {int(moment % 1 * 10) for moment in moments[:128]} == set(range(10))
    assert moments[-1] == pytest.approx(1280)


def test_a_long_sleep_can_be_ended():
    deadline = time.monotonic() + 0.1

    def check():
        if time.monotonic() > deadline:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Clock(on_wake=check).sleep(10**6)


@pytest.mark.parametrize(
    "heads",
    [(ChoiceHead("é", ("a", "b")), PointerHead("aim", 3, 2, (0, 0.5, 1, 0.5), 90)), (ContinuousHead("x", -2, 2),)],
)
def test_a_spec_survives_json(heads):
    spec = GameSpec((1, 84, 84), 4, heads)
    assert GameSpec.from_json(spec.to_json()) == spec


def test_typing_uses_a_us_keyboard():
    assert [keys_to_type(each) for each in "a? Z"] == [("a",), ("shift", "slash"), ("space",), ("shift", "z")]
    with pytest.raises(UserError, match="cannot be typed"):
        keys_to_type("é")


def test_a_mistake_in_a_persons_function_gives_its_line(tmp_path):
    (tmp_path / "mon joueur.py").write_bytes(b"\xef\xbb\xbfdef act(frame):\r\n    return 1 / frame\r\n")
    act = load_function("mon joueur.py:act", tmp_path)
    assert act(4) == 0.25
    with pytest.raises(UserError, match="line 2: ZeroDivisionError"):
        act(0)
    with pytest.raises(UserError, match="no function called 'play'"):
        load_function("mon joueur.py:play", tmp_path)

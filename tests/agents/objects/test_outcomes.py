"""How rewards become gains and losses."""

import numpy as np

from bot.agents.objects.memory import History
from bot.agents.objects.outcomes import judge
from bot.tracking.table import AGE, COLUMNS

STEPS = np.arange(1200)
NEVER = STEPS < 0


def outcomes_of(rewards=NEVER, lives_lost=NEVER, ends=NEVER, touches=NEVER, obeyed=0):
    objects = np.zeros((len(STEPS), 2, COLUMNS), np.float32)
    objects[:, 0, AGE] = STEPS
    history = History(objects, 0 * STEPS[:, None], 1.0 * rewards, lives_lost, ends, NEVER, NEVER, ends.cumsum() - ends)
    return judge(history, ~NEVER, touches[:, None].astype(np.float32), obeyed)


def test_points_for_a_fatal_crash_are_no_gain():
    paid = np.isin(STEPS, (0, 50, 100, 150, 200, 250))
    outcomes = outcomes_of(paid, paid & (STEPS % 100 == 50))
    assert np.flatnonzero(outcomes.gains).tolist() == [0, 100, 200]
    assert np.flatnonzero(outcomes.losses).tolist() == [50, 150, 250]


def test_a_score_that_counts_seconds_pays_every_step_alike():
    gains = outcomes_of(STEPS % 15 == 0).gains
    assert gains.min() == gains.max() > 0


def test_gains_at_a_steady_beat_are_no_clock_if_a_touch_brings_each():
    beat = STEPS % 15 == 0
    assert ((outcomes_of(beat, touches=beat).gains > 0) == beat).all()


def test_gains_at_uneven_times_are_no_clock():
    paid = np.random.default_rng(0).random(len(STEPS)) < 1 / 15
    assert ((outcomes_of(paid).gains > 0) == paid).all()


def test_a_loss_is_dated_to_the_very_step_of_its_touch():
    outcomes = outcomes_of(lives_lost=STEPS % 100 == 60, touches=STEPS % 100 == 50)
    assert (np.flatnonzero(outcomes.losses) % 100 == 50).all()


def test_short_games_are_not_blamed_on_a_touch_at_their_first_step():
    ends = np.isin(STEPS, np.random.default_rng(0).integers(10, 30, 80).cumsum())
    assert np.array_equal(outcomes_of(ends=ends, touches=np.roll(ends, 1)).losses, ends)


def test_a_loss_dates_from_the_touch_after_which_the_keys_did_nothing():
    obeyed = (STEPS % 5 == 0) * np.where((STEPS > 100) & (STEPS <= 130), -1, 1)
    touches = np.isin(STEPS, (60, 102, 125))
    assert np.flatnonzero(outcomes_of(lives_lost=STEPS == 130, touches=touches, obeyed=obeyed).losses) == [102]
    obeyed[200:800] *= -1  # keys that often fail say nothing
    assert np.flatnonzero(outcomes_of(lives_lost=STEPS == 130, touches=touches, obeyed=obeyed).losses) == [130]


def test_an_end_that_pays_is_a_loss_only_if_most_steps_pay_as_much():
    ends = STEPS % 400 == 399
    assert outcomes_of(STEPS % 2, ends=ends).losses.sum() == 3
    assert outcomes_of(ends, ends=ends).losses.sum() == 0

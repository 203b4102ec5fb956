"""Which events the losses are put down to, and what a loss costs."""

import numpy as np
import pytest

from bot.agents.objects.memory import History
from bot.agents.objects.outcomes import judge
from bot.tracking.table import AGE, COLUMNS

STEPS = 6000
STARS, BULLETS = 0, 1


def history_of(rewards, lives_lost):
    objects, never = np.zeros((STEPS, 2, COLUMNS), np.float16), np.zeros(STEPS, bool)
    objects[:, 0, AGE] = np.arange(STEPS) % 100
    return History(objects, np.zeros((STEPS, 1), int), rewards, lives_lost, never, never, never, np.zeros(STEPS, int))


def touches(seed):
    """Harmless stars all the time, 40 bullets, and 30 more kinds that are each met about twice."""
    rng = np.random.default_rng(seed)
    touched = (rng.random((STEPS, 32)) < [0.1, 0, *[2 / STEPS] * 30]).astype(np.float32)
    touched[np.arange(100, 5700, 140) + rng.integers(40, size=40), BULLETS] = 1
    return touched


def judged(touched, shown):
    history = history_of(np.zeros(STEPS, np.float32), np.isin(np.arange(STEPS), shown))
    return judge(history, np.ones(STEPS, bool), touched, 0 * touched)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("lag", [0, 16, 60])
def test_bullets_get_the_blame_though_only_every_third_one_kills(seed, lag):
    touched = touches(seed)
    fatal = np.flatnonzero(touched[:, BULLETS])[::3]
    blame = judged(touched, fatal + lag).blame
    assert np.abs(blame.causes - fatal).max() <= 1
    assert blame.shares[:, BULLETS].mean() > 0.85 and blame.shares[:, STARS].mean() < 0.05


def test_losses_at_random_are_seldom_put_down_to_rare_events_or_dated_back():
    blamed, dated = [], []
    for seed in range(20):
        shown = np.sort(np.random.default_rng([seed, 1]).choice(np.arange(100, STEPS), 14, replace=False))
        blame = judged(touches(seed), shown).blame
        blamed.append(blame.shares[:, 2:].sum(1).mean())
        dated.append((blame.causes != shown).any())
    assert np.mean(blamed) < 0.1 and np.mean(dated) < 0.2


@pytest.mark.parametrize(("takes_a_life", "gains_for_a_loss"), [(True, 12), (False, 4)])
def test_a_life_that_earns_much_costs_more_than_a_penalty_does(takes_a_life, gains_for_a_loss):
    steps, nothing = np.arange(STEPS), np.zeros((STEPS, 1), np.float32)
    lost = steps % 1000 == 505
    history = history_of((steps % 10 == 0) - lost.astype(np.float32), lost & takes_a_life)
    assert judge(history, np.ones(STEPS, bool), nothing, nothing).gains.max() == pytest.approx(1 / gains_for_a_loss)

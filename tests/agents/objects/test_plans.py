"""The plans that the look-ahead tries."""

import numpy as np

from bot.agents.objects.plans import Plans


def test_varying_the_last_best_plan_finds_one_of_more_than_two_moves():
    plans, wanted = Plans(4, is_brief=False, varies=True), np.arange(220) // 4 % 4
    best, move = [], 0
    for step in range(200):
        totals = (plans.propose(move) == wanted[step : step + 20, None, None]).sum(0)
        move = plans.values(totals).argmax()
        best.append(totals.max())
    assert np.mean(best[20:]) > best[0] + 3

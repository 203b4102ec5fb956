"""The cross-validation by which the keys are found to move something."""

import numpy as np
import pytest

from bot.agents.objects.regression import errors_with_and_without


@pytest.mark.parametrize(("effect", "least", "most"), [(0, 0, 0.02), (0.15, 0.08, 0.3)])
def test_a_weak_effect_of_many_keys_shows_in_few_steps_and_chance_does_not(effect, least, most):
    rng, steps = np.random.default_rng(0), np.arange(400)
    keys = rng.integers(2, size=(400, 72))
    moves = effect * keys @ rng.normal(size=(72, 1)) + rng.normal(size=(400, 1))
    left, errors = errors_with_and_without(np.ones((400, 1)), keys, moves, steps).sum((1, 2))
    assert least <= 1 - left / errors <= most

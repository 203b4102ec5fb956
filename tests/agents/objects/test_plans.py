"""The plans that the look-ahead tries."""

import numpy as np

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.edges import turns_at_once
from bot.agents.objects.events import EDGES
from bot.agents.objects.lookahead import LookAhead
from bot.agents.objects.plans import Plans
from bot.tracking.table import APPEARANCE, COLUMNS, POSITION, SIZE, TRACK, make_table
from tests.agents.objects.playing import random_play
from tests.agents.tiny_games import Snake, Tower


def test_varying_the_last_best_plan_finds_one_of_more_than_two_moves():
    plans, wanted = Plans(4, is_brief=False, varies=True), np.arange(220) // 4 % 4
    best, move = [], 0
    for step in range(200):
        totals = (plans.propose(move) == wanted[step : step + 20, None, None]).sum(0)
        move = plans.values(totals).argmax()
        best.append(totals.max())
    assert np.mean(best[20:]) > best[0] + 3


def test_a_runner_can_plan_to_jump_at_any_of_the_next_ten_steps():
    plans = Plans(3, is_brief=False, varies=False).propose(0)[:, 0]
    assert set(range(1, 11)) <= set((plans == 1).argmax(0))


def test_a_snake_turns_back_for_food_beside_a_deadly_wall():
    env = Snake()
    history, fit = random_play(env, 1500)
    model, step = fit.model, np.flatnonzero(fit.player.velocity[:, 0] == env.cell)[-1]
    assert turns_at_once(model.motion)
    kinds, values = model.kinds, np.zeros_like(model.contacts.values)
    food = (kinds[:, 0] - kinds[:, 1]).argmax()
    values[food], values[-EDGES:] = 0.2, -1
    model = model._replace(contacts=model.contacts._replace(values=values), hazards=None, home=np.zeros(3))
    row = np.zeros((1, COLUMNS))
    row[0, POSITION], row[0, SIZE], row[0, APPEARANCE], row[0, TRACK] = (12, 20), env.cell, kinds[food], 1
    player = fit.player.at(step)._replace(slot=1, position=np.array([84, 36], np.float32))
    look_ahead = LookAhead(model, ActionSet(env.game_spec), curious=False)
    choices = look_ahead(make_table(row, 160, 120), player, np.full_like(history.actions[:12], 2))
    assert env.ways[choices.argmax()] == (0, -1)


def test_a_player_with_weight_cannot_turn_at_once():
    assert not turns_at_once(random_play(Tower(), 600)[1].model.motion)

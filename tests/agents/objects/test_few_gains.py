"""What the model makes of a game that has paid only once or twice."""

import numpy as np

from bot.agents.objects.contacts import fit_contacts
from bot.agents.objects.events import EDGES, Events
from bot.agents.objects.memory import History
from bot.agents.objects.outcomes import Outcomes
from bot.agents.objects.places import fit_home
from bot.agents.objects.world_model import pointer_state

STEPS = np.arange(2000)
NEVER = STEPS < 0


def paid_at(*steps):
    return Outcomes(np.isin(STEPS, steps).astype(np.float32), NEVER, NEVER)


def test_a_place_that_has_long_stopped_paying_is_no_home():
    player = pointer_state(np.column_stack([STEPS % 100, STEPS % 100]).astype(np.float32))
    lately, long_ago = (fit_home(player, paid_at(last - 100, last), 0 * STEPS) for last in (1910, 510))
    assert lately.tolist() == [10, 10, 0.5] and long_ago[2] == 0


def test_a_touch_that_was_barely_seen_is_worth_no_more_than_its_gain():
    outcomes, nothing = paid_at(300, 900, 1500), np.zeros((len(STEPS), 1), np.float32)
    touches = 0.3 * outcomes.gains[:, None]
    events = Events(touches, nothing.repeat(EDGES, 1), nothing, nothing, touches, np.zeros(1, bool))
    history = History(nothing, nothing, outcomes.gains, NEVER, NEVER, NEVER, NEVER, 0 * STEPS)
    assert fit_contacts(history, events, np.zeros((1, 7), np.float32), outcomes, 0, False).values[0] == 1

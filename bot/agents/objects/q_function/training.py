"""Training the Q-function on the replay memory, by fitted Q-iteration with Peng's Q(lambda) returns."""

import numpy as np
import torch
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.fitting import Fit
from bot.agents.objects.lookahead import DISCOUNT
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats
from bot.agents.objects.q_function.inputs import PAST, Surroundings, surroundings
from bot.agents.objects.q_function.network import QFunction, QNetwork

_LAMBDA = 0.4
_BATCH, _REPLAYS, _ROUNDS = 128, 32, 3  # the targets are worked out again for each round
_MOST_NEW_STEPS = 2000
_SHRINK = 0.01  # pulls an advantage towards nothing, unless the play bears it out
_KEPT = 0.7  # of the Q-function's record, at each fit
# The slope of real advantages on foreseen ones. Its own values are in its targets, so even noise gets some slope.
_USELESS_SLOPE, _SOUND_SLOPE = 0.3, 0.7
_SLOPE_PRIOR = 0.1  # a ridge penalty, since the slope on a few faint advantages is mostly chance
_LOSING, _WINNING = 1.25, 1.75  # what the play gains for each loss
_MANY_LOSSES = 40  # in recent play. With fewer, the Q-function has too little to learn from
_UNEXPLAINED = 0.4, 0.8  # of the gains: from where foresight begins to count, to where it does in full
_CHUNK = 1024


def train_q_function(
    q_function: QFunction,
    history: History,
    fit: Fit,
    actions: ActionSet,
    new: NDArray[np.bool_],
    rng: np.random.Generator,
) -> QFunction:
    """Tests the Q-function on the `new` steps, which it has not seen, and then trains it on all of them."""
    known = (fit.player.slot >= 0) & ~fit.outcomes.dying
    if not known.any():
        return q_function
    taken, worth = actions.combination_of(history.actions), fit.outcomes.worth
    past = np.stack([actions.codes[taken[history.earlier(age)]] for age in range(PAST, 0, -1)])
    inputs = surroundings(history.objects, fit.player, past, fit.model.motion)
    network = QNetwork(actions, q_function.weights)
    updates = 1 + min(int(new.sum()), _MOST_NEW_STEPS) * _REPLAYS // _BATCH // _ROUNDS
    layers = [layer.requires_grad_() for layer in network.layers]
    optimiser = torch.optim.AdamW(layers, 1e-3, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.1, updates * _ROUNDS)
    record = _KEPT * q_function.record
    for turn in range(_ROUNDS):
        values, advantages = _evaluate(network, inputs)
        targets = _returns(history, worth, values + advantages.max(1), known)
        if turn == 0 and len(steps := np.flatnonzero(new & known)):
            foreseen = advantages[steps, taken[steps]]
            record += (foreseen - foreseen.mean()) @ np.column_stack([(targets - values)[steps], foreseen])
        for batch in rng.choice(np.flatnonzero(known), (updates, _BATCH)):
            optimiser.zero_grad()
            _loss(network, inputs.at(torch.from_numpy(batch)), taken[batch], targets[batch]).backward()
            optimiser.step()
            schedule.step()
    need = 0 if fit.model.shots else _need(worth[history.planned][-2 * _MOST_NEW_STEPS :])  # gunners lose often anyway
    slope = record[0] / (record[1] + _SLOPE_PRIOR)
    return QFunction(network.weights(), record, _trust(slope, need, fit.unexplained, float(q_function.trust)))


def _need(worth: Floats) -> float:
    """How little the play has to lose by a change, from 0 to 1."""
    gains, losses = worth.clip(0).sum(), np.maximum(-worth, 0).sum()
    return float(np.interp(gains / (losses + 1e-9), (_LOSING, _WINNING), (1, 0)) * min(losses / _MANY_LOSSES, 1) ** 2)


def _trust(slope: float, need: float, unexplained: float, trust_so_far: float) -> Floats:
    """Trust lasts while the Q-function is of some use, or it would be dropped as soon as it had ended the need."""
    foresight = np.interp(slope, (_USELESS_SLOPE, _SOUND_SLOPE), (0, 1))
    foresight *= np.interp(unexplained, _UNEXPLAINED, (0, 1))  # to foresee what the look-ahead does adds only noise
    return np.array(max(foresight, need * (slope > 0), trust_so_far * (slope > _USELESS_SLOPE)), np.float32)


def _evaluate(network: QNetwork, inputs: Surroundings) -> tuple[Floats, Floats]:
    with torch.no_grad():
        parts = [network(inputs.at(slice(start, start + _CHUNK))) for start in range(0, len(inputs.player), _CHUNK)]
    values, advantages = (torch.cat(each).numpy() for each in zip(*parts, strict=True))
    return values, advantages


def _loss(network: QNetwork, inputs: Surroundings, taken: NDArray[np.int64], targets: Floats) -> torch.Tensor:
    values, advantages = network(inputs)
    errors = values + advantages.gather(1, torch.from_numpy(taken)[:, None])[:, 0] - torch.from_numpy(targets)
    return errors.square().mean() + _SHRINK * advantages.square().mean()


def _returns(history: History, worth: Floats, best: Floats, known: NDArray[np.bool_]) -> Floats:
    """`best` is the value of the best action at each step. Steps at which it is not `known` are summed through."""
    bootstraps = np.roll((1 - _LAMBDA) * known, -1)
    # Where a stretch is cut off, the next step's value is taken to be this one's.
    following = np.where(history.continues, bootstraps * np.roll(best, -1), best * known * ~history.terminated)
    returns = (worth + DISCOUNT * following).tolist()
    carried = (DISCOUNT * (1 - bootstraps) * history.continues).tolist()
    for step in reversed(range(len(returns) - 1)):
        returns[step] += carried[step] * returns[step + 1]
    return np.array(returns, np.float32)

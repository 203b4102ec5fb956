"""The sequences of moves that the look-ahead tries."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.motion import Floats

_HORIZON, _SHORT_HORIZON = 20, 3
_MOST_PLANS = 200
_SWITCHES = (1, 3, 6, 12)  # the steps after which a plan may change to its second move
_FINE_SWITCHES = (*range(1, 11), 12, 14)  # for few moves. A jump must be timed to the step
_VARIANTS = 8  # of the last best plan, for each first move
TAPPED_MOVES, _TAPPED_VARIANTS = 2, 64  # a player with one key holds a course only by well-timed taps
_OTHERS = 0.15  # counting the other plans a little keeps it from leaving everything to the last moment
_OTHERS_IF_UNSURE = 0.5  # where small errors decide, the best of many plans is mostly the luckiest

Moves = NDArray[np.int64]  # steps by first moves by plans


class Plans:
    """Every plan of one move and then another, and random variants of the plan that was best a step ago.

    The variants are a rolling-horizon evolution. They find what takes three moves or more.
    """

    def __init__(self, moves: int, is_brief: bool, varies: bool, is_unsure: bool = False) -> None:
        self._taps = moves == TAPPED_MOVES  # then all simple plans crash, and say nothing
        self._others = _OTHERS_IF_UNSURE if is_unsure else 0 if self._taps else _OTHERS
        self._rng, self._best = np.random.default_rng(0), np.zeros((0, moves), np.int64)
        switches = _switches(moves)
        is_long = moves**2 * len(switches) <= _MOST_PLANS and not is_brief
        self._varies = (varies or self._taps) and is_long
        if is_long:
            first, switch, second = np.meshgrid(range(moves), switches, range(moves), indexing="ij")
            self._simple = np.where(np.arange(_HORIZON)[:, None, None, None] < switch, first, second)
        else:
            self._simple = np.arange(moves)[None].repeat(1 if is_brief else _SHORT_HORIZON, 0)
        self._simple = self._latest = self._simple.reshape(len(self._simple), moves, -1)

    def propose(self, last_move: int) -> Moves:
        if self._varies and len(self._best):
            rest = self._best[1:, last_move]
            self._latest = np.concatenate([self._simple, self._variants(np.append(rest, rest[-1]))], 2)
        return self._latest

    def values(self, totals: Floats) -> Floats:
        """Of each first move, from the `totals` of the plans last proposed."""
        self._best = self._latest[:, np.arange(len(totals)), totals.argmax(1)]
        best, usual = totals.max(1), totals[:, : self._simple.shape[2]].mean(1)
        return np.asarray((1 - self._others) * best + self._others * usual)

    def _variants(self, plan: NDArray[np.int64]) -> Moves:
        """Each but the first has one span of steps changed to a random move. All first moves get the same ones."""
        moves, rng, steps = self._simple.shape[1], self._rng, np.arange(_HORIZON)[:, None]
        count = _TAPPED_VARIANTS if self._taps else _VARIANTS
        start = (rng.random(count) ** 2 * _HORIZON).astype(np.int64) + 1
        length = rng.geometric(0.25, count) * (np.arange(count) > 0)
        changed = np.where((steps >= start) & (steps < start + length), rng.integers(moves, size=count), plan[:, None])
        if self._taps:  # moving one tap upsets all the later ones, so half of the plans start afresh
            changed[:, count // 2 :] = rng.random((_HORIZON, count // 2)) < rng.random(count // 2) ** 2 * 0.6
        variants = changed[:, None].repeat(moves, 1)
        variants[0] = np.arange(moves)[:, None]
        return variants


def _switches(moves: int) -> tuple[int, ...]:
    if moves <= 3:
        return _FINE_SWITCHES
    return _SWITCHES if moves <= 7 else _SWITCHES[::2] if moves <= 10 else (4,)

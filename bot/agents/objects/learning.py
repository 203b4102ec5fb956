"""Keeping a world model fitted to the newest play."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.arbiter import Arbiter, Performance
from bot.agents.objects.camera import keys_move_view
from bot.agents.objects.fitting import Fit, fit_world
from bot.agents.objects.knowledge import Knowledge, Status
from bot.agents.objects.memory import History, Memory
from bot.agents.objects.outcomes import judge
from bot.agents.objects.q_function.network import QFunction, new_q_function
from bot.agents.objects.q_function.training import train_q_function
from bot.agents.objects.slow_games import first_steps, longest_wait, merged
from bot.agents.objects.sprite.learning import SpriteLearner
from bot.core.interfaces import AlgorithmState
from bot.core.segment import Segment
from bot.core.spec import GameSpec
from bot.tracking.table import present, view_follows

_FIRST_FIT = 96  # steps
_GAP_SHARE, _SHORTEST_GAP, _LONGEST_GAP = 0.1, 64, 2000
_RECENT, _WELL_SEEN = 600, 0.85  # a player that the tracker shows in this share of so many steps needs no detector
_SURELY_SEEN = 0.95  # to give up a clip that has been begun. With one bound, a share near it would never finish one
_FIRST_Q_FUNCTION = 1000  # steps
_VIEW_TRIAL = 600  # steps
_PATIENCE = 1500  # steps without a player, after which the person is told


class ModelLearner:
    """Fits the model afresh whenever the play so far has grown by a tenth."""

    def __init__(self, spec: GameSpec, capacity: int, seed: int) -> None:
        self.knowledge = Knowledge()
        self._memory = Memory(len(spec.heads), capacity)
        self._arbiter = Arbiter()
        self._actions = ActionSet(spec)
        self._rng = np.random.default_rng(seed)
        self._sprites = SpriteLearner(spec, np.random.default_rng([seed, 1]))
        self._q_rng = np.random.default_rng([seed, 2])
        self._experience = self._q_trained_at = 0
        self._next_fit = _FIRST_FIT

    def add(self, segment: Segment) -> None:
        self._memory.add(segment)
        self._experience += len(segment)
        if self.knowledge.wants_pictures:
            self._sprites.add(segment)
        self._arbiter.count(int(segment.planned.sum()), self._experience)

    def fit_due(self) -> bool:
        return self._experience >= self._next_fit or self._sprites.due()

    def fit(self) -> None:
        if self._sprites.due():
            self._learn_sprite()
            return
        gap = np.clip(_GAP_SHARE * self._experience, _SHORTEST_GAP, _LONGEST_GAP)
        history, model = self._memory.history(), self.knowledge.model
        new = self._memory.newest(self._experience - self._q_trained_at)
        follows = self.knowledge.view_follows
        if not (usable := view_follows(history.objects) == follows).all():  # the tracker then saw things another way
            history, new = history.part(usable), new[usable]
            if len(new) < _FIRST_FIT:
                self._next_fit = self._experience + _SHORTEST_GAP
                return
        if self._misjudges_view(history):
            self._start_again(self.knowledge._replace(view_follows=not follows, sprite=None, wants_pictures=False))
            return
        if wait := 0 if self._actions.has_pointer else longest_wait(history):
            first = first_steps(history, wait)
            history, new = merged(history, first), new[first]
        if fit := fit_world(history, self._actions, model, self._rng):
            model = fit.model._replace(longest_wait=wait)
        elif model and model.player is None and not self._arbiter.look_ahead_leads:
            model = None  # the pointer seemed to matter only by chance
        if model:  # an old model plays on when no new one fits, and is judged all the same
            outcomes = (
                fit.outcomes
                if fit
                else judge(history, history.planned, np.zeros((len(history.planned), 1), np.float32))
            )
            worth = outcomes.worth
            self._arbiter.judge(worth[history.planned], worth[~history.planned & ~history.demonstration])
            status = Status.PLANNING if self._arbiter.prefers_look_ahead else Status.NO_BETTER
        elif self._experience < _PATIENCE:
            status = Status.SEARCHING
        else:
            status = Status.NO_PLAYER if present(history.objects).any(1).mean() > 0.1 else Status.NO_OBJECTS
        sprite = self.knowledge.sprite
        needed = bool(sprite) or (not follows and self._needs_detector(history, fit))
        wanted = self._sprites.wants_pictures(self._experience, needed)
        q_function = self._trained_q_function(history, fit, new) if fit else self.knowledge.q_function
        is_best = self._arbiter.look_ahead_is_best
        self.knowledge = Knowledge(status, model, self._experience, sprite, wanted, q_function, is_best, follows)
        if status == Status.NO_BETTER:  # a short record of the network's play soon changes the verdict
            gap = min(gap, max(_SHORTEST_GAP, self._arbiter.network.steps // 2))
        self._next_fit = self._experience + int(gap)

    def _misjudges_view(self, history: History) -> bool:
        """Whether the view is found to follow the player, or was thought to and yet no player has shown there."""
        if self.knowledge.view_follows:
            return self.knowledge.model is None and len(history.stretch) > _VIEW_TRIAL
        if self._arbiter.look_ahead_leads or view_follows(self._memory.rows.objects).any():
            return False
        return keys_move_view(history, self._actions)

    def _needs_detector(self, history: History, fit: Fit | None) -> bool:
        """Whether the player is often missing, or may be something else. What plays well is left alone."""
        if self._arbiter.look_ahead_leads or fit is None:
            return not self._arbiter.look_ahead_leads
        seen = (fit.player.slot >= 0) | fit.outcomes.dying
        if seen[-_RECENT:].mean() < (_SURELY_SEEN if self.knowledge.wants_pictures else _WELL_SEEN):
            return True
        return not fit.model.steering and self._sprites.is_doubtful(history, fit.player)

    def _trained_q_function(self, history: History, fit: Fit, new: NDArray[np.bool_]) -> QFunction | None:
        """There is none for a pointer's many cells, nor in a maze, whose walls it cannot see.

        Nor is there for a player that flies by taps, since one tap out of turn is fatal.
        """
        old, rng = self.knowledge.q_function, self._q_rng
        if self._actions.has_pointer or fit.model.maze or fit.model.flies:
            return None
        if self._experience < _FIRST_Q_FUNCTION:
            return old
        self._q_trained_at, history = self._experience, history._replace(objects=fit.model.seen(history.objects))
        return train_q_function(old or new_q_function(self._actions, rng), history, fit, self._actions, new, rng)

    def _learn_sprite(self) -> None:
        old = self.knowledge
        sprite, is_new = self._sprites.learn(old.sprite, old.model.player if old.model else None, self._experience)
        self.knowledge = old._replace(sprite=sprite, wants_pictures=False)
        if is_new:
            self._start_again(self.knowledge)

    def _start_again(self, knowledge: Knowledge) -> None:
        """Forgets what was taken for the player before, and how well it played."""
        self.knowledge = knowledge._replace(status=Status.SEARCHING, model=None, q_function=None)
        self._arbiter = Arbiter(network=self._arbiter.network)
        self._next_fit = self._experience + _FIRST_FIT

    def state(self) -> AlgorithmState:
        values = {"experience": self._experience, "next_fit": self._next_fit, "arbiter": asdict(self._arbiter)}
        return AlgorithmState(self._memory.arrays(), values)

    def restore(self, knowledge: Knowledge, state: AlgorithmState) -> None:
        self.knowledge = knowledge
        self._memory.restore(state.arrays)
        self._experience, self._next_fit = state.values["experience"], state.values["next_fit"]
        self._q_trained_at = knowledge.experience if knowledge.q_function else 0
        arbiter = state.values["arbiter"]
        self._arbiter = Arbiter(**arbiter | {name: Performance(*arbiter[name]) for name in ("look_ahead", "network")})

    def start_from(self, knowledge: Knowledge) -> None:
        """Plays by another run's model until there is enough new play to fit as good a one."""
        self.knowledge = knowledge
        if knowledge.model:
            self._next_fit = min(knowledge.experience, self._memory.capacity // 4)

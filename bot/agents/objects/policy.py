"""The object agent's acting half."""

import math

import numpy as np

from bot.agents.objects.control import PlannedStep, PlanningController
from bot.agents.objects.following import without_player
from bot.agents.objects.kinds import kind_of
from bot.agents.objects.knowledge import Knowledge, Status
from bot.agents.objects.sprite.clip import to_jpeg
from bot.agents.objects.sprite.detector import SpriteDetector
from bot.agents.policy import Insight, Mark, MarkRole, NetworkPolicy
from bot.core.interfaces import Decision, Weights
from bot.core.spec import GameSpec, Observation, original_of
from bot.tracking.observations import ObservationTracker, starts_episode
from bot.tracking.table import POSITION, SIZE, Objects, picture_size

_NOTABLE = 0.15  # of the greatest value: things worth less, either way, are not marked
_SEARCHING_HOLD = 3  # steps. Many players answer only to a key that stays down


class ObjectPolicy:
    """The object agent's policy.

    It tracks the objects at every step. It plans if the learner says so, and otherwise asks the network.
    """

    def __init__(
        self, spec: GameSpec, network: NetworkPolicy, weights: Weights | None, seed: int, training: bool
    ) -> None:
        self._spec, self._network, self._training = spec, network, training
        self._tracker = ObservationTracker(spec)
        self._controller = PlanningController(spec, seed, training)
        self._plans = self._keeps_pictures = False
        self._hold = 1
        self.picture = b""  # the last observation's, for the actor to pass on while the learner wants it
        self.objects: Objects | None = None  # in the last observation, for the actor to pass on
        if weights is not None:
            self.load(weights)

    @property
    def version(self) -> int:
        return self._network.version

    def load(self, weights: Weights) -> None:
        self._network.load(weights)
        knowledge = Knowledge.from_arrays(weights.arrays)
        self._controller.load(knowledge.model, knowledge.experience, knowledge.q_function)
        self._plans = knowledge.plans(self._training)
        is_slow_to_find = self._training and knowledge.status == Status.SEARCHING and knowledge.experience > 0
        self._hold = _SEARCHING_HOLD if is_slow_to_find else 1
        self._keeps_pictures = knowledge.wants_pictures and self._training
        self._tracker.tracker.view_follows = knowledge.view_follows
        self._tracker.tracker.detector = SpriteDetector(knowledge.sprite).box if knowledge.sprite else None

    def act(self, observation: Observation) -> Decision:
        observation = original_of(observation)
        self.objects = objects = self._tracker.track(observation)
        self.picture = to_jpeg(self._tracker.tracker.picture) if self._keeps_pictures else b""
        if starts_episode(observation):
            self._controller.begin_episode()
        if self._plans:
            tracker = self._tracker.tracker
            return Decision(self._controller.choose(objects, tracker.scenery, tracker.picture), math.nan)
        decision = self._network.act(observation, self._hold)
        self._controller.note(decision.action)
        return decision

    def explain(self, observation: Observation) -> Insight:
        """While it plans, this is about the last observation that it acted on. Another thread may call it."""
        last_step = self._controller.last_step
        if not self._plans or last_step is None:
            return self._network.explain(observation)
        heads = zip(self._spec.heads, last_step.action, strict=True)
        chosen = {
            head.name: (np.arange(size) == choice).astype(np.float32)
            for (head, choice), size in zip(heads, self._spec.sizes, strict=True)
        }
        return Insight(None, chosen, last_step.value, _marks(last_step))


def _marks(last_step: PlannedStep) -> tuple[Mark, ...]:
    objects, player, contacts = last_step.objects, last_step.player, last_step.model.contacts
    size = picture_size(objects)

    def mark(role: MarkRole, centre: np.ndarray, extent: np.ndarray) -> Mark:
        return Mark(role, *((centre - extent / 2) / size).tolist(), *(extent / size).tolist())

    marks = [mark("player", player.position, player.size)] if player.slot >= 0 else []
    rows = without_player(objects, player)
    values, shots = contacts.values[: len(last_step.model.kinds)], last_step.model.shots
    least = _NOTABLE * np.abs(values).max()
    if shots:
        values = np.where(values < -least, values, values + shots.values)
    for row, value in zip(rows, values[kind_of(rows, last_step.model.kinds)], strict=True):
        if abs(value) > least:
            marks.append(mark("sought" if value > 0 else "avoided", row[POSITION], row[SIZE]))
    return tuple(marks)

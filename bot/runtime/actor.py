"""The actor: the loop that observes, decides and acts. Every kind of play uses it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

from bot.core.game import GameEnv, StepInfo
from bot.core.interfaces import Link, Policy, Weights
from bot.core.segment import Ending
from bot.core.spec import ChoiceHead, Observation
from bot.core.tick import Role, Tick
from bot.runtime.adder import SegmentAdder, Step


class UpdatablePolicy(Policy, Protocol):
    """A policy that takes new weights from a learner."""

    @property
    def version(self) -> int: ...

    def load(self, weights: Weights) -> None: ...


@dataclass
class ActorStats:
    """An actor's counters, since they were last taken."""

    steps: int = 0
    sound_steps: int = 0  # those that cannot be part of a stall
    rewarded_steps: int = 0
    missed_ticks: int = 0
    longest_gap_ms: float = 0.0
    latencies_ms: list[float] = field(default_factory=list)
    episodes: list[dict[str, int | float]] = field(default_factory=list)  # `step` is a value of `steps` above
    choices: dict[str, int] = field(default_factory=dict)  # how often a person chose each
    score: float | None = None


class Actor:
    """Plays an environment with a policy, one step at a time.

    With a link, it sends its steps to a learner and loads new weights between ticks, so it needs an UpdatablePolicy.
    `on_tick` is for recording a simulation. A desktop game reports its own ticks, menus included.
    """

    def __init__(
        self,
        env: GameEnv,
        policy: Policy,
        seed: int | None,
        link: Link | None = None,
        segment_steps: int = 256,
        on_tick: Callable[[Tick], None] | None = None,
    ) -> None:
        self.env = env
        self.policy = policy
        self.steps = self.episodes = 0
        self.observation: Observation | None = None  # None between episodes
        self._seed = seed
        self._link = link
        self._on_tick = on_tick
        self._adder = SegmentAdder(env.game_spec, segment_steps, env.reward_lag, link.send) if link else None
        self._return, self._episode_steps = 0.0, 0
        self._stats = ActorStats()
        self._stats_lock = threading.Lock()

    def take_stats(self) -> ActorStats:
        with self._stats_lock:
            stats, self._stats = self._stats, ActorStats(score=self._stats.score)
        return stats

    def reset(self, options: dict[str, Any] | None = None) -> Observation:
        observation, _ = self.env.reset(seed=self._seed, options=options)
        self.observation, self._seed, self._return, self._episode_steps = observation, None, 0.0, 0
        if self._adder:
            self._adder.begin(observation)
        self._record(observation, "start")
        return observation

    def abandon(self) -> None:
        """Give up the episode in progress. It gets no score, and any steps of a stall are dropped."""
        self.observation = None
        if self._adder:
            self._adder.abandon()

    def step(self) -> None:
        observation = self.reset() if self.observation is None else self.observation
        policy = cast(UpdatablePolicy, self.policy)
        if self._link and (weights := self._link.receive()):
            policy.load(weights)
        decision = self.policy.act(observation)
        next_observation, reward, terminated, truncated, untyped_info = self.env.step(decision.action)
        info = cast(StepInfo, untyped_info)
        action, by_person = info.get("action", decision.action), info.get("by_person", False)
        ending: Ending | None = "terminated" if terminated else "truncated" if truncated else None
        self.observation = None if ending else next_observation
        self._return += float(reward)
        if (score := info.get("score")) is None:
            score = self._return
        self._count(float(reward), score, ending, info)
        self._record(next_observation, "step", action=action, reward=float(reward), ending=ending, score=score)
        if self._adder and info.get("interrupted"):
            self._adder.begin(next_observation)
        elif self._adder:
            # The log-probability belongs to the chosen action, even where the game made a no-op of it.
            taken = action if by_person else decision.action
            log_prob = 0.0 if by_person else decision.log_prob
            step = Step(taken, float(reward), log_prob, policy.version, by_person, info.get("suspect", False))
            step.life_lost, step.objects = info.get("life_lost", False), getattr(policy, "objects", None)
            step.picture = getattr(policy, "picture", b"")
            self._adder.add(step, next_observation, ending)

    def _count(self, reward: float, score: float, ending: Ending | None, info: StepInfo) -> None:
        self.steps += 1
        self._episode_steps += 1
        with self._stats_lock:
            stats = self._stats
            stats.steps += 1
            stats.sound_steps += not info.get("suspect", False)
            stats.rewarded_steps += reward > 0
            stats.missed_ticks += info.get("missed_ticks", 0)
            stats.longest_gap_ms = max(stats.longest_gap_ms, info.get("gap_ms", 0.0))
            stats.score = score
            if "latency_ms" in info:
                stats.latencies_ms.append(info["latency_ms"])
            if info.get("by_person"):
                for head, choice in zip(self.env.game_spec.heads, info["action"], strict=True):
                    name = f"{head.name}: {head.labels[choice]}" if isinstance(head, ChoiceHead) else head.name
                    stats.choices[name] = stats.choices.get(name, 0) + 1
            if ending:
                self.episodes += 1
                episode = {"score": score, "return": self._return, "length": self._episode_steps, "step": stats.steps}
                stats.episodes.append(episode | info.get("figures", {}))

    def _record(self, observation: Observation, role: Role, **fields: Any) -> None:
        if self._on_tick:
            frame = self.env.game_spec.newest_frame(observation)
            self._on_tick(Tick(frame, time.monotonic(), float(self.steps), role, **fields))

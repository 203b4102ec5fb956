"""PPO and A2C. They differ in one line of the loss, and in their settings."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bot.agents.batches import is_usable
from bot.agents.focus import Focus
from bot.agents.mirror import Mirror
from bot.agents.rehearsal import Rehearsal, can_rehearse
from bot.agents.replay import Replay
from bot.agents.returns import RewardRange, advantages, discounts_for, out_of_play, standardised
from bot.agents.rollout import RecentSteps, Rollout
from bot.agents.settings import AgentSettings
from bot.agents.trainer import Trainer
from bot.agents.weights import load_arrays, to_arrays
from bot.core.interfaces import AlgorithmState, Weights
from bot.core.segment import Segment
from bot.core.spec import GameSpec
from bot.nets.distributions import Gaussians
from bot.nets.glimpse import Glimpse, player_is_absent
from bot.nets.network import Network, Output

CHUNK = 64  # pictures through the network at once; more would only fall out of the cache
MAX_IMPORTANCE = 2.0
RETURN_MEMORY = 2000  # steps over which the scale of the returns is averaged
DEMONSTRATION_BATCH = 32
SLOWEST_PACE = 0.25
FREE_MEAN = 2.0  # in half-ranges from the middle
# After a start from another model the critic learns alone, and then the policy gathers pace.
CRITIC_WARMUP_STEPS, PACE_RAMP_STEPS = 512, 8192
# It is also held to that model by a loss that fades. Noisy rewards wear a skill down faster than they teach it back.
TEACHER_WEIGHT, TEACHER_STEPS = 0.5, 40_000


class Targets(NamedTuple):
    """For each step of a rollout, as the network stood before the update or during the one before."""

    log_probs: Tensor
    importance: Tensor  # the action's probability then, over its probability when it was taken
    advantages: Tensor
    values: Tensor  # in the value head's units
    next_features: Tensor


class PolicyGradient:
    def __init__(self, spec: GameSpec, settings: AgentSettings, seed: int, device: str) -> None:
        self._settings = settings
        self._trainer = Trainer(spec, settings, seed, device)
        self._network = self._trainer.network
        inputs = self._network.input_spec
        self._chunk = CHUNK if inputs.is_image else 64 * CHUNK
        glimpse, mirror = self._network.normaliser, Mirror(spec)
        symmetrical = isinstance(glimpse, Glimpse) and settings.mirror and mirror.swaps_anything
        self._focus = Focus(glimpse, symmetrical) if isinstance(glimpse, Glimpse) and glimpse.focus else None
        self._rehearsal = None
        if isinstance(glimpse, Glimpse) and settings.rehearsal_weight and can_rehearse(spec):
            self._rehearsal = Rehearsal(glimpse, spec, seed)
        features = self._network.trunk.encoder.size if self._trainer.transition else 0
        self._recent = RecentSteps(settings, features, mirror if symmetrical else None)
        self._demonstrations = Replay(inputs, settings.demonstration_steps, settings.gamma, 1)
        self._steps = 0
        self._warm_start = False
        self._teacher: Network | None = None
        self._rewards = RewardRange(settings.gamma)

    def add(self, segment: Segment) -> None:
        if not is_usable(segment):
            self._recent.dropped += len(segment)
        elif segment.demonstration:
            self._demonstrations.add(self._trainer.perceive(segment))
        elif self._trainer.updates - segment.version > self._settings.max_policy_lag:
            self._recent.dropped += len(segment)
        else:
            sight = self._trainer.sight
            was_lost = sight and not sight.found
            segment = self._trainer.perceive(segment, self._rehearsal.watch if self._rehearsal else None)
            if was_lost and sight and sight.found:
                self._recent.forget()  # those glimpses were of another place
                if self._focus:
                    self._focus.forget()
            if self._focus:
                self._focus.add(segment)
            self._recent.add(segment)

    def update_due(self) -> bool:
        return self._recent.ready()

    def update_useful(self) -> bool:
        return False

    def update(self) -> dict[str, float]:
        rollout = self._recent.take(self._trainer.rng)
        frames = self._trainer.tensor(rollout.fresh_frames())
        # A new policy ignores its input, so this once the statistics can change without changing it.
        is_new = self._steps == 0 and not self._warm_start
        if is_new:
            self._network.normaliser.observe(frames)
        self._steps += rollout.fresh
        if self._steps >= TEACHER_STEPS:
            self._teacher = None
        targets, figures = self._targets(rollout)
        measured = defaultdict(list)
        for batch in self._minibatches(rollout):
            for start in range(0, len(batch), self._chunk):
                steps = batch[start : start + self._chunk]
                loss, parts = self._loss(rollout, targets, steps)
                (loss * len(steps) / len(batch)).backward()
                for name, part in parts.items():
                    measured[name].append(part.detach())
            if len(self._demonstrations):
                measured["cloning_loss"].append(self._learn_from_demonstrations())
            if self._rehearsal and self._rehearsal.ready:
                loss = self._rehearsal.loss(self._network)
                (self._settings.rehearsal_weight * loss).backward()
                measured["rehearsal_loss"].append(loss.detach())
            self._trainer.step(self._pace())
        if not is_new:
            self._network.normaliser.observe(frames)
        figures["policy_lag"] = float(self._trainer.updates - rollout.versions[-rollout.fresh :].mean())
        figures["dropped_steps"] = self._recent.dropped
        self._trainer.updates += 1
        return figures | {name: float(torch.stack(parts).mean()) for name, parts in measured.items()}

    @torch.no_grad()
    def _targets(self, rollout: Rollout) -> tuple[Targets, dict[str, float]]:
        settings, network, tensor = self._settings, self._network, self._trainer.tensor
        self._refresh_estimates(rollout)
        rows, estimates = rollout.rows, rollout.estimates
        log_probs = estimates["log_prob"][rows]
        ratios = np.exp(np.minimum(log_probs - rollout.log_probs, 10))

        values = estimates["value"] * (settings.critic != "none")
        self._rewards.add(rollout.rewards)
        values = values.clip(*self._rewards.possible_returns())
        ends = rollout.terminal | (settings.returns_end_at_reward & (rollout.rewards != 0))
        away = np.zeros(len(rollout), bool)
        if self._trainer.sight:
            away = np.concatenate([out_of_play(player_is_absent(each.frames[:-1])) for each in rollout.segments])
        discounts = discounts_for(settings.gamma, away) * ~ends
        traces = np.float32(settings.gae_lambda) * ~rollout.last
        gains = advantages(rollout.rewards, values[rows], values[rows + 1], discounts, traces, ratios)
        returns = values[rows] + np.minimum(ratios, 1) * gains
        self._follow_scale(returns, rollout.fresh)

        figures = {
            "first_ratio": float(ratios[-rollout.fresh :].mean()),
            "explained_variance": float(1 - np.var(returns - values[rows]) / (np.var(returns) + 1e-8)),
        }
        # A2C's few steps are too few to standardise by.
        gains = standardised(gains, away) if settings.algo == "ppo" else gains / float(network.value.scale)
        importance = tensor(np.minimum(ratios, MAX_IMPORTANCE))
        value_targets = network.value.from_return(tensor(returns))
        next_features = tensor(estimates["features"][rows + 1])
        return Targets(tensor(log_probs), importance, tensor(gains), value_targets, next_features), figures

    def _refresh_estimates(self, rollout: Rollout) -> None:
        """Those from the last update's minibatches are recent enough, which saves a fifth of the work."""
        tensor = self._trainer.tensor
        stale = np.flatnonzero(rollout.estimates["update"] < self._trainer.updates - 1)
        for rows in np.array_split(stale, math.ceil(len(stale) / self._chunk)):
            output = self._network(tensor(rollout.observations(rows)))
            log_probs = self._network.distribution(output.scores).log_prob(tensor(rollout.row_actions[rows]))
            self._keep_estimates(rollout, rows, output, log_probs)

    def _keep_estimates(self, rollout: Rollout, rows: NDArray[np.int64], output: Output, log_probs: Tensor) -> None:
        rollout.estimates["update"][rows] = self._trainer.updates
        values = self._network.value.to_return(output.value)
        features = output.encoding.features[:, : rollout.estimates["features"].shape[1]]
        for name, estimate in (("value", values), ("log_prob", log_probs), ("features", features)):
            rollout.estimates[name][rows] = estimate.detach().cpu().numpy()

    def _follow_scale(self, returns: NDArray[np.float32], fresh: int) -> None:
        head = self._network.value
        share = min(1, fresh / min(self._steps, RETURN_MEMORY))
        mean = (1 - share) * float(head.mean) + share * returns.mean(dtype=np.float64)
        variance = (1 - share) * float(head.scale) ** 2 + share * np.square(returns - mean, dtype=np.float64).mean()
        if variance > 1e-8:
            head.rescale(float(mean), math.sqrt(variance))

    def _minibatches(self, rollout: Rollout) -> Iterator[NDArray[np.int64]]:
        """The work depends on the new steps alone, and has a ceiling, so that a learner that is behind catches up."""
        settings = self._settings
        if not settings.batch_size:
            yield from [np.arange(len(rollout))] * settings.epochs
            return
        size = min(settings.batch_size, len(rollout))
        count = math.ceil(settings.epochs * min(rollout.fresh, settings.rollout_steps) / size)
        passes = math.ceil(count * size / len(rollout))
        order = np.concatenate([self._trainer.rng.permutation(len(rollout)) for _ in range(passes)])
        yield from order[: count * size].reshape(count, size)

    def _loss(self, rollout: Rollout, targets: Targets, steps: NDArray[np.int64]) -> tuple[Tensor, dict[str, Tensor]]:
        settings, trainer = self._settings, self._trainer
        observations = trainer.tensor(rollout.observations(rollout.rows[steps]))
        output = self._network(observations)
        actions, index = trainer.tensor(rollout.actions[steps]), trainer.tensor(steps)
        old_log_probs, importance, gains, values, next_features = (target[index] for target in targets)
        distribution = self._network.distribution(output.scores)
        log_probs = distribution.log_prob(actions)
        assert log_probs.shape == gains.shape == importance.shape == output.value.shape == values.shape
        self._keep_estimates(rollout, rollout.rows[steps], output, log_probs)

        log_ratio = (log_probs - old_log_probs).clamp(max=10)
        ratio = log_ratio.exp()
        if settings.algo == "ppo":
            objective = torch.minimum(ratio * gains, ratio.clamp(1 - settings.clip, 1 + settings.clip) * gains)
        else:
            objective = log_probs * gains
        parts = {
            "policy_loss": -(importance * objective).mean(),
            "entropy": distribution.entropy().mean(),
            "kl": (ratio - 1 - log_ratio).mean(),
            "motion_loss": trainer.motion_loss(output, rollout.past_actions[steps]),
        }
        loss = parts["policy_loss"] - settings.entropy_weight * parts["entropy"]
        loss = loss + settings.motion_weight * parts["motion_loss"]
        if isinstance(distribution, Gaussians):
            # Where the game clips, every draw does the same thing, and no reward could bring the mean back.
            loss = loss + (output.scores[0].abs() - FREE_MEAN).relu().square().sum(1).mean()
        if self._teacher:
            advice = self._teacher.distribution(self._teacher.scores(observations))
            parts["teacher_loss"] = distribution.divergence_from(advice).mean()
            loss = loss + TEACHER_WEIGHT * (1 - self._steps / TEACHER_STEPS) ** 2 * parts["teacher_loss"]
        if settings.critic != "none":
            parts["value_loss"] = (output.value - values).square().mean()
            loss = loss + settings.value_weight * parts["value_loss"]
        if trainer.transition:
            parts["transition_loss"] = trainer.transition.loss(output.encoding.features, actions, next_features)
            loss = loss + settings.transition_weight * parts["transition_loss"]
        return loss, parts

    def _learn_from_demonstrations(self) -> Tensor:
        steps = self._demonstrations.steps(
            self._demonstrations.draw(DEMONSTRATION_BATCH, self._trainer.rng, balanced=True)
        )
        scores = self._network.scores(self._trainer.tensor(steps.observations))
        loss = -self._network.distribution(scores).log_prob(self._trainer.tensor(steps.actions)).mean()
        (self._settings.demonstration_weight * loss).backward()
        return loss.detach()

    def _pace(self) -> float:
        settings, sight = self._settings, self._trainer.sight
        if sight and sight.searching:
            return 0.0
        pace = max(SLOWEST_PACE, (1 + self._steps / settings.settle_steps) ** -0.5) if settings.settle_steps else 1.0
        if self._warm_start:
            warmup = CRITIC_WARMUP_STEPS if settings.critic != "none" else 0
            pace = min(pace, max(0, self._steps - warmup) / PACE_RAMP_STEPS)
        return pace

    def weights(self) -> Weights:
        return self._trainer.weights()

    def state(self) -> AlgorithmState:
        values = {"steps": self._steps, "warm_start": self._warm_start, "rewards": self._rewards.seen}
        teacher = to_arrays(self._teacher, "teacher.") if self._teacher else {}
        hazards = to_arrays(self._rehearsal.hazards, "hazards.") if self._rehearsal else {}
        return AlgorithmState(self._trainer.arrays() | teacher | hazards, values)

    def restore(self, weights: Weights, state: AlgorithmState) -> None:
        self._trainer.restore(weights, state.arrays)
        self._steps, self._warm_start = state.values["steps"], state.values["warm_start"]
        self._rewards.seen = state.values["rewards"]
        self._teacher = self._trainer.restored_copy(state.arrays, "teacher.")
        if self._rehearsal and "hazards.mix" in state.arrays:
            load_arrays(self._rehearsal.hazards.state_dict(), state.arrays, "hazards.")

    def start_from(self, weights: Weights, made_by: str) -> None:
        self._trainer.load_as_policy(weights)
        self._teacher = self._trainer.frozen_copy()
        self._warm_start = True

"""Acting with a network."""

from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from bot.agents.encoders import make_network, make_numpy_network
from bot.agents.settings import AgentSettings
from bot.agents.weights import load_arrays
from bot.core.interfaces import Decision, Weights
from bot.core.spec import GameSpec, Observation
from bot.nets.distributions import Gaussians

PLAYING_EPSILON = 0.01  # enough to get a DQN out of a loop


MarkRole = Literal["player", "sought", "avoided"]


class Mark(NamedTuple):
    """A box round something that matters to the agent, in fractions of the upright view."""

    role: MarkRole
    x: float
    y: float
    width: float
    height: float


class Insight(NamedTuple):
    """What a policy makes of an observation, for a person to look at."""

    attention: NDArray[np.float32] | None  # rows by columns over the view, summing to 1
    probabilities: dict[str, NDArray[np.float32]]  # for each discrete head
    value: float
    marks: tuple[Mark, ...] = ()


class NetworkPolicy:
    """A policy that draws its actions from a network."""

    def __init__(
        self,
        spec: GameSpec,
        settings: AgentSettings,
        weights: Weights | None = None,
        *,
        seed: int = 0,
        greedy: bool = False,
        device: str = "cpu",
        training: bool = True,
    ) -> None:
        self._spec = spec
        self._by_value = settings.algo == "dqn"
        self._greedy = greedy
        self._training = training
        self._temperature = 1.0 if training else settings.play_temperature
        self._device = device
        self._rng = np.random.default_rng(seed)
        self._draws: dict[int, float] = {}
        self._network = make_network(spec, settings, seed, device).requires_grad_(False)
        self._tensors = self._network.state_dict()
        self._numpy_network = make_numpy_network(self._network, spec, settings) if device == "cpu" else None
        self.version = 0
        if weights is not None:
            self.load(weights)

    def load(self, weights: Weights) -> None:
        load_arrays(self._tensors, weights.arrays)
        self.version = weights.version

    def act(self, observation: Observation, hold: float = 1) -> Decision:
        """Each head keeps its random number for `hold` steps on average, so its choice lasts but is no likelier."""
        if self._spec.is_continuous:
            return self._draw_numbers(observation)
        heads = self._numpy_network.scores(observation) if self._numpy_network else self._scores(observation)
        if self._by_value:
            return Decision(np.array([self._best_or_random(head) for head in heads], np.int64))
        action, log_prob = [], 0.0
        for head, logits in enumerate(heads):
            if hold == 1 or head not in self._draws or self._rng.random() < 1 / hold:
                self._draws[head] = self._rng.random()
            logits = (logits - logits.max()) / self._temperature
            running_total = np.exp(logits).cumsum(dtype=np.float64)
            drawn = running_total[:-1].searchsorted(self._draws[head] * running_total[-1], side="right")
            action.append(logits.argmax() if self._greedy else drawn)
            log_prob += logits[action[-1]] - np.log(running_total[-1])
        return Decision(np.array(action, np.int64), float(log_prob))

    @torch.inference_mode()
    def explain(self, observation: Observation) -> Insight:
        observations = self._batch_of_one(observation)
        scores, value, encoding = self._network(observations)
        maps = self._network.attention(observations, encoding)
        attention = None if maps is None else maps[0].cpu().numpy()
        probabilities = {}
        if not self._spec.is_continuous:
            for head, score in zip(self._spec.heads, scores, strict=True):
                logits = score[0] * self._network.sharpness / self._temperature
                probabilities[head.name] = logits.softmax(0).cpu().numpy()
        return Insight(attention, probabilities, float(self._network.value.to_return(value)))

    def _batch_of_one(self, observation: Observation) -> torch.Tensor:
        return torch.from_numpy(np.array(observation)[None]).to(self._device)

    @torch.inference_mode()
    def _scores(self, observation: Observation) -> list[NDArray[np.float32]]:
        return [score[0].cpu().numpy() for score in self._network.scores(self._batch_of_one(observation))]

    @torch.inference_mode()
    def _draw_numbers(self, observation: Observation) -> Decision:
        gaussians = self._network.distribution(self._network.scores(self._batch_of_one(observation)))
        assert isinstance(gaussians, Gaussians)
        action = gaussians.mean
        if not self._greedy:
            action = action + gaussians.log_deviation.exp() * action.new_tensor(self._rng.normal(size=action.shape))
        return Decision(action[0].cpu().numpy(), float(gaussians.log_prob(action)))

    def _best_or_random(self, advantages: NDArray[np.float32]) -> int:
        epsilon = float(self._network.epsilon) if self._training else PLAYING_EPSILON
        if not self._greedy and self._rng.random() < epsilon:
            return int(self._rng.integers(len(advantages)))
        return int(advantages.argmax())

"""Behaviour cloning. The value head learns too, so that another algorithm can go on from the result."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.agents.batches import is_usable
from bot.agents.replay import Replay, Steps
from bot.agents.settings import AgentSettings
from bot.agents.trainer import Trainer
from bot.core.interfaces import AlgorithmState, Weights
from bot.core.segment import Segment
from bot.core.spec import GameSpec, PointerHead

RETURN_STEPS = 512
MAX_MISSING_RETURN = 0.25  # a return that its segment's end cuts shorter than this teaches the value head nothing
FULL_PACE_UPDATES = 500  # later steps shrink, so that the weights settle whenever training stops
WARMUP_UPDATES = 50
MOVED_PADDLE_SHARE, SLOWED_SHARE = 0.7, 0.3
PADDLE_DRAWS, FEWEST_PADDLE_FRAMES, MOST_PADDLE_FRAMES = 4096, 9, 48


class Paddle:
    """Whatever follows a pointer that moves along one line, and a way to put it somewhere else in a picture.

    A good player's paddle is nearly always in the right place already. A clone that sees only that learns to stay
    where it is, and never recovers from a slip.
    """

    def __init__(self, spec: GameSpec, head: int, demonstrations: Replay, rng: np.random.Generator) -> None:
        self._head, self._stack = head, spec.stack
        slots = rng.permutation(np.unique(demonstrations.draw(PADDLE_DRAWS, rng, balanced=True)))
        batches = map(demonstrations.steps, np.array_split(slots, 1 + len(slots) // 64))
        now, before = np.hstack([(steps.actions[:, head], steps.past_actions[:, 0, head]) for steps in batches])
        background = np.median(demonstrations.newest_frames(slots[: 2 * MOST_PADDLE_FRAMES]), axis=0)
        self._pictures = np.zeros((spec.sizes[head], *spec.frame_shape), np.int16)
        places = []
        for place, picture in enumerate(self._pictures):
            # As the pointer leaves a place, what drew it there has gone, and what followed it is still there.
            leaving = slots[(before == place) & (now != place)][:MOST_PADDLE_FRAMES]
            if len(leaving) >= FEWEST_PADDLE_FRAMES:
                low, usual, high = np.quantile(demonstrations.newest_frames(leaving), (0.25, 0.5, 0.75), axis=0)
                picture[:] = (usual - background) * ((background < low) | (background > high))
                places.append(place)
        self._places = np.array(places, np.int64)

    def moved(self, steps: Steps, rng: np.random.Generator) -> NDArray[Any]:
        observations, before = steps.observations.astype(np.int16), steps.past_actions[:, 0, self._head]
        for index in np.flatnonzero(np.isin(before, self._places) & (rng.random(len(before)) < MOVED_PADDLE_SHARE)):
            change = self._pictures[rng.choice(self._places)] - self._pictures[before[index]]
            observations[index] += np.tile(change, (self._stack, 1, 1))
        return observations


def slowed(observations: NDArray[Any], stack: int, rng: np.random.Generator) -> NDArray[Any]:
    """Some stacks repeat their newer frames. A good player soon leaves the slow levels, so few steps show them."""
    count = len(observations)
    speeds = np.where(rng.random(count) < SLOWED_SHARE, rng.random(count), 1)
    ages = (speeds[:, None] * np.arange(stack)[::-1]).astype(np.int64)
    frames = observations.reshape(count, stack, -1)
    return frames[np.arange(count)[:, None], stack - 1 - ages].reshape(observations.shape)


class Cloning:
    def __init__(self, spec: GameSpec, settings: AgentSettings, seed: int, device: str) -> None:
        self._spec, self._settings = spec, settings
        self._trainer = Trainer(spec, settings, seed, device)
        self._network = self._trainer.network
        self._demonstrations = Replay(
            self._network.input_spec, settings.demonstration_steps, settings.gamma, RETURN_STEPS
        )
        self._paddles: list[Paddle] | None = None

    def add(self, segment: Segment) -> None:
        if segment.demonstration and is_usable(segment):
            self._demonstrations.add(self._trainer.perceive(segment))
            self._paddles = None

    def update_due(self) -> bool:
        return False

    def update_useful(self) -> bool:
        return len(self._demonstrations) > 0

    def update(self) -> dict[str, float]:
        settings, trainer, network = self._settings, self._trainer, self._network
        trainer.observe(self._demonstrations)
        steps = self._demonstrations.steps(self._demonstrations.draw(settings.batch_size, trainer.rng, balanced=True))
        if trainer.updates == 0 and steps.returns.any():
            network.value.rescale(
                float(steps.returns.mean()), float(steps.returns.std() + abs(steps.returns).mean() / 4)
            )

        for paddle in self._find_paddles():
            steps = steps._replace(observations=slowed(paddle.moved(steps, trainer.rng), self._spec.stack, trainer.rng))
        output = network.from_inputs(*trainer.augmented(steps.observations))
        distribution = network.distribution(output.scores)
        values = network.value.from_return(trainer.tensor(steps.returns))
        known = trainer.tensor(steps.discounts <= MAX_MISSING_RETURN)
        assert output.value.shape == values.shape == known.shape
        parts = {
            "cloning_loss": -distribution.log_prob(trainer.tensor(steps.actions)).mean(),
            "value_loss": (known * (output.value - values).square()).mean(),
            "motion_loss": trainer.motion_loss(output, steps.past_actions),
            "entropy": distribution.entropy().mean(),
        }
        side_losses = settings.value_weight * parts["value_loss"] + settings.motion_weight * parts["motion_loss"]
        (parts["cloning_loss"] + side_losses).backward()
        trainer.updates += 1
        trainer.step(min(trainer.updates / WARMUP_UPDATES, 1, (FULL_PACE_UPDATES / trainer.updates) ** 0.5))
        return {name: float(part.detach()) for name, part in parts.items()}

    def _find_paddles(self) -> list[Paddle]:
        if self._paddles is None:
            self._paddles = [
                Paddle(self._spec, index, self._demonstrations, self._trainer.rng)
                for index, head in enumerate(self._spec.heads)
                if self._spec.is_image and isinstance(head, PointerHead) and 1 in (head.rows, head.columns)
            ]
        return self._paddles

    def weights(self) -> Weights:
        return self._trainer.weights()

    def state(self) -> AlgorithmState:
        return AlgorithmState(self._trainer.arrays(), {})

    def restore(self, weights: Weights, state: AlgorithmState) -> None:
        self._trainer.restore(weights, state.arrays)

    def start_from(self, weights: Weights, made_by: str) -> None:
        self._trainer.load_as_policy(weights)

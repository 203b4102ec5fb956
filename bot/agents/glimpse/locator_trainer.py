"""Teaching a glimpse where the player is, and turning segments of pictures into segments of glimpses.

The player is the thing whose moves give away which keys were pressed. No reward is needed to find it.
"""

from collections import deque
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bot.agents.device import has_fused_adam
from bot.agents.glimpse.clips import MOVES, Clip, ClipBatch
from bot.agents.glimpse.features import Glimpse
from bot.agents.glimpse.locator_search import best_strip
from bot.core.segment import Segment
from bot.core.spec import GameSpec

CLIP_STEPS, CLIPS_KEPT, LESSON_STEPS = 32, 64, 100
# Steps between lessons, up to each count of steps. The search is brisk, and later lessons only follow slow changes.
BRISK_UNTIL, SEARCH_UNTIL = 2048, 8192
BRISK_EVERY, SEARCH_EVERY, LATER_EVERY = 16, 32, 256
MOST_UPDATES_AT_ONCE = 16
SEARCH_RATE, LATER_RATE = 1e-2, 1e-3
# A ridge keeps a faint share of the attention from explaining as much as all of it. At first it would hide the trace.
LEAST_RIDGE, RIDGE_GROWTH = 1e-5, 0.15
MEMORY = 0.9  # of the running statistics, for each gradient step
LEAST_EXPLAINED = 0.12  # choices' worth of variance, in a thing that counts as the player
LEAST_OVERLAP = 0.33  # of the attention with that in the next frame; scenery that scrolls is spread too wide
# A policy stops waiting after a first look that explains no trace, or a second that leaves the attention spread out.
FIRST_LOOK, TRACE, SECOND_LOOK, GATHERING = 256, 0.03, 768, 0.12
SURVEY_EVERY, SURVEY_CLIPS, LEAST_LEAD = 256, 16, 0.1  # steps; clips; choices' worth of variance
OBSERVED_AT_ONCE = 128
CHUNK = 128


class LocatorTrainer:
    """The inverse-dynamics training that points a locator at the player."""

    def __init__(self, glimpse: Glimpse, spec: GameSpec, rng: np.random.Generator) -> None:
        device = glimpse.mean.device
        self._glimpse, self._spec, self._rng, self._device = glimpse, spec, rng, device
        self._locator = locator = glimpse.locator
        self._optimiser = torch.optim.Adam(locator.parameters(), betas=(0.8, 0.99), fused=has_fused_adam(device.type))
        self._clips: deque[Clip] = deque(maxlen=CLIPS_KEPT)
        self._unobserved: list[NDArray[np.uint8]] = []
        self._owed = 0.0
        self._untaught = deepcopy(locator)
        self._freedoms = sum(size - 1 for size in spec.sizes)
        self._covariance = torch.zeros(2 * MOVES, 2 * MOVES + sum(spec.sizes), device=device)
        self._explained = self._overlap = 0.0

    @property
    def unexplained(self) -> float:
        """The share of the actions' variance that the moves of what it follows do not explain."""
        return 1 - self._explained

    @property
    def found(self) -> bool:
        return bool(self._locator.found)

    @property
    def may_yet_find(self) -> bool:
        """Whether the search is still open. To find the player later would move the zones under a trained policy."""
        return not self.found and float(self._glimpse.steps) <= SEARCH_UNTIL

    @property
    def searching(self) -> bool:
        """Whether it may well find the player soon, which would undo what a policy had learnt."""
        patience = FIRST_LOOK
        if self._evidence > TRACE:
            patience = BRISK_UNTIL if self._overlap > GATHERING else SECOND_LOOK
        return not self.found and float(self._glimpse.steps) < patience

    @property
    def _evidence(self) -> float:
        return self._explained * self._freedoms

    def learn(self, segment: Segment) -> None:
        self._follow_background(segment.frames[segment.stack :])
        for start in range(0, len(segment) - MOVES + 1, CLIP_STEPS):
            frames = segment.frames[segment.stack - 1 + start :][: CLIP_STEPS + 1]
            self._clips.append((frames.copy(), segment.actions[start : start + CLIP_STEPS].astype(np.int64)))
        every, rate = self._schedule()
        self._owed = min(self._owed + len(segment) / every, MOST_UPDATES_AT_ONCE)
        while self._owed >= 1 and self._clips:
            self._owed -= 1
            self._learn(rate)
        if self._survey_due(len(segment)):
            self._survey()

    def _tensor(self, array: NDArray) -> Tensor:
        return torch.tensor(array, device=self._device)

    def _follow_background(self, frames: NDArray[np.uint8]) -> None:
        self._unobserved.append(frames)
        self._glimpse.steps.add_(len(frames))
        if sum(map(len, self._unobserved)) >= min(OBSERVED_AT_ONCE, float(self._glimpse.steps) / 2):
            self._glimpse.frames.observe(self._tensor(np.concatenate(self._unobserved)))
            self._unobserved.clear()

    def _schedule(self) -> tuple[int, float]:
        steps = float(self._glimpse.steps)
        if steps <= BRISK_UNTIL:
            return BRISK_EVERY, SEARCH_RATE
        if self.may_yet_find:
            return SEARCH_EVERY, SEARCH_RATE
        return LATER_EVERY, LATER_RATE

    def _survey_due(self, new_steps: int) -> bool:
        steps = int(self._glimpse.steps)
        lost = self.may_yet_find and self._evidence < LEAST_EXPLAINED
        return lost and bool(self._clips) and steps % SURVEY_EVERY < new_steps

    def _learn(self, rate: float) -> None:
        batch = self._draw()
        logits = self._locator.logits(self._glimpse.frames(batch.frames))
        (moves, overlap), choices = batch.moves(self._locator, logits), batch.choices
        if not choices.any():
            return
        # The regression is fitted to earlier batches. One fitted to this batch would reward chance.
        among_moves, with_choices = self._covariance.tensor_split([2 * MOVES], 1)
        ridge = LEAST_RIDGE + RIDGE_GROWTH * max(self._explained, 0)
        steadied = among_moves + ridge * torch.eye(2 * MOVES, device=self._device)
        loss = (choices - moves @ torch.linalg.solve(steadied, with_choices)).square().sum() / choices.square().sum()
        self._optimiser.zero_grad()
        loss.backward()
        if all(each.grad is not None and each.grad.isfinite().all() for each in self._locator.parameters()):
            self._optimiser.param_groups[0]["lr"] = rate
            self._optimiser.step()
            with torch.no_grad():
                self._covariance.lerp_(moves.T @ torch.cat([moves, choices], 1) / len(moves), 1 - MEMORY)
                self._judge(1 - float(loss), float(overlap), logits)

    def _draw(self) -> ClipBatch:
        clips: list[Clip] = []
        while sum(len(frames) for frames, _ in clips) < LESSON_STEPS:
            clips.append(self._clips[self._rng.integers(len(self._clips))])
        return ClipBatch(clips, self._spec.sizes, self._device)

    @torch.no_grad()
    def _survey(self) -> None:
        """Starts again from the best strip of the view, if that beats what it follows now."""
        batch = ClipBatch(list(self._clips)[-SURVEY_CLIPS:], self._spec.sizes, self._device)
        if not batch.choices.any():
            return
        logits = torch.cat([self._untaught.logits(self._glimpse.frames(run)) for run in batch.frames.split(CHUNK)])
        lead = best_strip(self._untaught, logits, batch)
        if lead and lead.explained > max(self._explained, 0) + LEAST_LEAD / self._freedoms:
            self._locator.load_state_dict(self._untaught.state_dict() | {"leanings": lead.leanings})
            self._optimiser.state.clear()
            self._covariance, self._explained, self._overlap = lead.covariance, lead.explained, 0.0

    def _judge(self, explained: float, overlap: float, logits: Tensor) -> None:
        self._explained += (1 - MEMORY) * (max(explained, -0.1) - self._explained)
        self._overlap += (1 - MEMORY) * (overlap - self._overlap)
        mass = logits.logsumexp((1, 2)).cpu().quantile(0.7)  # quantile may use float64, which some devices lack
        self._locator.usual_mass.lerp_(mass.to(logits.device), 0.3)
        if self.may_yet_find and self._evidence > LEAST_EXPLAINED and self._overlap > LEAST_OVERLAP:
            self._locator.found.fill_(1)
            self._glimpse.count.zero_()

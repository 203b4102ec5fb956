"""Side tasks that teach the encoder at every step, rewarded or not."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bot.core.spec import ChoiceHead, GameSpec
from bot.nets.layers import linear

PAST_ACTIONS = 3
UNKNOWN = -1


class MotionModel(nn.Module):
    """Guesses the last few keys from what one attention head sees.

    Only the thing that the keys move gives them away, so that head learns to follow the player.
    """

    def __init__(self, spec: GameSpec, channels: int) -> None:
        super().__init__()
        keyed = {index: head.size for index, head in enumerate(spec.heads) if isinstance(head, ChoiceHead)}
        self.guesses = nn.ModuleDict(
            {str(index): linear(channels, size * PAST_ACTIONS, gain=0.1) for index, size in keyed.items() if size > 1}
        )

    def loss(self, player: Tensor, past_actions: Tensor) -> Tensor:
        """`past_actions` is (batch, PAST_ACTIONS, heads), with UNKNOWN before a segment's start."""
        total = player.new_zeros(())
        for index, guess in self.guesses.items():
            logits = 4 * guess(player).view(len(player) * PAST_ACTIONS, -1)
            actions = past_actions[:, :, int(index)].flatten()
            total = total + F.cross_entropy(logits, actions, ignore_index=UNKNOWN, reduction="sum") / len(logits)
        return total


class TransitionModel(nn.Module):
    """Predicts the next features. The features attend over themselves and one token for each head's action."""

    def __init__(self, spec: GameSpec, features: int, width: int, heads: int) -> None:
        super().__init__()
        self._sizes = spec.sizes
        self._heads = heads
        self.state_token = linear(features, width, gain=1)
        self.action_tokens = nn.ModuleList(linear(size, width, gain=1) for size in spec.sizes or [len(spec.heads)])
        self.query = linear(width, width, gain=1)
        self.key = linear(width, width, gain=1)
        self.predict = nn.Sequential(linear(width, width), nn.ReLU(), linear(width, features, gain=0.1))

    def forward(self, features: Tensor, actions: Tensor) -> Tensor:
        codes = [F.one_hot(actions[:, head], size).float() for head, size in enumerate(self._sizes)] or [actions]
        state = self.state_token(features)
        tokens = torch.stack([state, *(token(code) for token, code in zip(self.action_tokens, codes, strict=True))], 1)
        query = self.query(state).view(len(state), 1, self._heads, -1)
        keys, values = (each.unflatten(2, (self._heads, -1)) for each in (self.key(tokens), tokens))
        weights = ((query * keys).sum(3, keepdim=True) / query.shape[3] ** 0.5).softmax(1)
        return self.predict(state + (weights * values).sum(1).flatten(1))

    def loss(self, features: Tensor, actions: Tensor, next_features: Tensor) -> Tensor:
        # With gradient through the target, constant features would be the best answer.
        return F.mse_loss(self(features, actions), next_features.detach())

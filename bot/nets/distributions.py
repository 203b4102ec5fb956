"""What a network's outputs mean as a distribution over whole actions."""

import math

import numpy as np
import torch
from torch import Tensor

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(24)


class Choices:
    """Independent categorical heads."""

    def __init__(self, logits: list[Tensor]) -> None:
        self.logs = [head.log_softmax(1) for head in logits]

    def log_prob(self, actions: Tensor) -> Tensor:
        return torch.stack([logs.gather(1, actions[:, [head]])[:, 0] for head, logs in enumerate(self.logs)]).sum(0)

    def entropy(self) -> Tensor:
        return -torch.stack([(logs.exp() * logs).sum(1) for logs in self.logs]).sum(0)

    def divergence_from(self, other: "Choices | Gaussians") -> Tensor:
        assert isinstance(other, Choices)
        pairs = zip(self.logs, other.logs, strict=True)
        return torch.stack([(theirs.exp() * (theirs - ours)).sum(1) for ours, theirs in pairs]).sum(0)


class Gaussians:
    """Independent normal heads. Actions are never clipped here, so their densities stay true."""

    def __init__(self, mean: Tensor, log_deviation: Tensor) -> None:
        self.mean = mean
        self.log_deviation = log_deviation.expand_as(mean)

    def log_prob(self, actions: Tensor) -> Tensor:
        distance = (actions - self.mean) / self.log_deviation.exp()
        return (-0.5 * distance**2 - self.log_deviation - 0.5 * math.log(2 * math.pi)).sum(1)

    def entropy(self) -> Tensor:
        return (self.log_deviation + 0.5 * math.log(2 * math.pi * math.e)).sum(1)

    def divergence_from(self, other: "Choices | Gaussians") -> Tensor:
        assert isinstance(other, Gaussians)
        widening = self.log_deviation - other.log_deviation
        distance = (self.mean - other.mean) / self.log_deviation.exp()
        return (widening + 0.5 * ((-2 * widening).exp() + distance**2 - 1)).sum(1)


def argmax_logits(means: Tensor) -> Tensor:
    """The log-probability that each of several unit Gaussians draws the largest value, by quadrature.

    Sampling from these is taking the arg-max of a Gaussian draw, and only the choice need be stored.
    """
    nodes, weights = means.new_tensor(_NODES), means.new_tensor(_NODE_WEIGHTS)
    leads = (means[:, :, None] - means[:, None, :])[..., None] + nodes
    others = 1 - torch.eye(means.shape[1], device=means.device)[..., None]
    below = (0.5 * torch.erfc(-leads / math.sqrt(2))).clamp(min=1e-12).log()
    return ((below * others).sum(2) + weights.log()).logsumexp(2)

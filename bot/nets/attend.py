"""Attention's arithmetic. It is bound by memory, so its gradient is written out to work in place."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

LEAST_ACTIVITY = 0.1


def activity_of(cells: Tensor) -> Tensor:
    """(batch, 1, cells). Empty cells far outnumber the others, and would drown them unless weighted by this."""
    return (cells @ cells.new_ones(cells.shape[2])).relu()[:, None] + LEAST_ACTIVITY


def attention_weights(cells: Tensor, queries: Tensor, leanings: Tensor, activity: Tensor) -> Tensor:
    """(batch, heads, cells), summing to 1 over the cells. `leanings` is each head's liking for each cell."""
    logits = torch.add(leanings, activity.log(), alpha=2)
    return logits.baddbmm_(queries.expand(len(cells), -1, -1), cells.mT).softmax(2)


class Attend(torch.autograd.Function):
    """Each head's weighted mean of the cells, and of their places."""

    @staticmethod
    def forward(ctx: Any, cells: Tensor, queries: Tensor, leanings: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        activity = activity_of(cells)
        weights = attention_weights(cells, queries, leanings, activity)
        seen, where = weights @ cells, weights @ places
        ctx.save_for_backward(cells, queries, places, activity, weights, seen, where)
        return seen, where

    @staticmethod
    def backward(ctx: Any, d_seen: Tensor, d_where: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        cells, queries, places, activity, weights, seen, where = ctx.saved_tensors
        # A softmax passes back each weight's gradient less their weighted mean, which the outputs already hold.
        mean = (d_seen * seen).sum(2, keepdim=True) + (d_where * where).sum(2, keepdim=True)
        d_logits = torch.cat([d_where, mean], 2) @ F.pad(places, (0, 1), value=-1.0).T
        d_logits.baddbmm_(d_seen, cells.mT).mul_(weights)
        d_activity = 2 * d_logits.sum(1, keepdim=True) / activity * (activity > LEAST_ACTIVITY)
        d_cells = torch.baddbmm(d_activity.mT, weights.mT, d_seen)
        d_cells.baddbmm_(d_logits.mT, queries.expand(len(cells), -1, -1))
        return d_cells, (d_logits @ cells).sum(0), d_logits.sum(0), None

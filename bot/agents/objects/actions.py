"""A game's actions, in the forms that the motion model and the look-ahead need."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from bot.core.spec import ChoiceHead, GameSpec, PointerHead


class ActionSet:
    """An action is one combination of the choice heads, and one cell of the pointer's grid if there is a pointer."""

    def __init__(self, spec: GameSpec) -> None:
        self.sizes = np.array(spec.sizes)
        self.choice_heads = [index for index, head in enumerate(spec.heads) if isinstance(head, ChoiceHead)]
        self.pointer_head = next((i for i, head in enumerate(spec.heads) if isinstance(head, PointerHead)), None)
        sizes = self.sizes[self.choice_heads]
        self.combinations = np.array(list(itertools.product(*map(range, sizes))), np.int64)
        self._strides = np.array([math.prod(sizes[index + 1 :]) for index in range(len(sizes))], np.int64)
        # For each combination: a 1, and then each head's choice, one-hot.
        columns = [choices for choices in self.choices_by_head() if choices.shape[1] > 1]
        self.codes = np.column_stack([np.ones(len(self.combinations)), *columns]).astype(np.float32)
        self.cells = np.zeros((1, 2), np.float32)  # the centre of each, as fractions of the picture
        if self.pointer_head is not None:
            head = spec.heads[self.pointer_head]
            assert isinstance(head, PointerHead)
            rows, across = np.divmod(np.arange(head.size), head.columns)
            within = np.column_stack([(across + 0.5) / head.columns, (rows + 0.5) / head.rows])
            self.cells = (head.area[:2] + within * head.area[2:]).astype(np.float32)

    @property
    def has_pointer(self) -> bool:
        return self.pointer_head is not None

    def choices_by_head(self) -> list[NDArray[np.float32]]:
        """For each choice head, its choice in each combination, one-hot."""
        sizes = self.sizes[self.choice_heads]
        return [np.eye(size, dtype=np.float32)[made] for size, made in zip(sizes, self.combinations.T, strict=True)]

    def combination_of(self, actions: NDArray[np.int64]) -> NDArray[np.int64]:
        return actions[..., self.choice_heads] @ self._strides

    def cell_of(self, actions: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.zeros(actions.shape[:-1], np.int64) if self.pointer_head is None else actions[..., self.pointer_head]

    def action(self, combination: int, cell: int) -> NDArray[np.int64]:
        action = np.full(len(self.sizes), cell, np.int64)
        action[self.choice_heads] = self.combinations[combination]
        return action

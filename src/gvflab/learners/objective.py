"""What the user's own auxiliary loss is given.

An objective is an `nn.Module` with heads of its own, made as ``Mine(features, shape, actions)``.
Its ``forward(encoder, batch)`` takes an `Encode` and `Transitions`, and gives one number.
"""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

Encode = Callable[[Tensor], Tensor]
"""From a batch of observations to their features, (batch, features)."""


class Transitions(NamedTuple):
    """A batch from replay. Images have their channels first."""

    observations: Tensor
    actions: Tensor
    rewards: Tensor
    next_observations: Tensor
    terminal: Tensor

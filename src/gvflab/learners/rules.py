"""The learning rules, as pure functions of tensors. The compiled back end is held to them.

Shapes are in B transitions, A actions and K GVFs.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Backup = Callable[[Tensor], Tensor]
BACKUPS: dict[str, Backup] = {"max": lambda q: q.amax(1), "mean": lambda q: q.mean(1)}
"""From action values (B, A, K) to state values (B, K): Q-learning's, and the uniform policy's."""


def td_target(c: Tensor, discounts: Tensor, terminal: Tensor, v_next: Tensor) -> Tensor:
    """``c + γ v(s')``, where a terminal s' is worth nothing. (B, K), (K), (B), (B, K) → (B, K)"""
    return c + (1 - terminal[:, None]) * discounts * v_next


def of_actions(q: Tensor, actions: Tensor) -> Tensor:
    """``q(s, a)`` for the actions that were taken. (B, A, K), (B) → (B, K)"""
    return q[torch.arange(len(q)), actions]


def td_loss(predictions: Tensor, targets: Tensor) -> Tensor:
    """The mean of ``δ²``. Its gradient is the semi-gradient: none flows into the targets."""
    return (predictions - targets.detach()).square().mean()

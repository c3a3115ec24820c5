"""The learning rules, as pure functions of tensors. The compiled back end is held to them.

Shapes are in B transitions, A actions and K GVFs. A backup turns the next state's action values,
(B, A, K), into its value, (B, K).
"""

import torch
from torch import Tensor


def q_learning_backup(q: Tensor) -> Tensor:
    """``max_a q̄(s', a)``"""
    return q.amax(1)


def double_q_backup(q: Tensor, q_online: Tensor) -> Tensor:
    """``q̄(s', argmax_a q(s', a))``: the online network picks, and the target network values."""
    return q.gather(1, q_online.argmax(1, keepdim=True))[:, 0]


def expected_sarsa_backup(q: Tensor, probabilities: Tensor) -> Tensor:
    """``Σ_a π(a | s') q̄(s', a)``, with π as (B, A)."""
    return (probabilities[..., None] * q).sum(1)


def td_target(c: Tensor, discounts: Tensor, terminal: Tensor, v_next: Tensor) -> Tensor:
    """``c + γ v(s')``, where a terminal s' is worth nothing. (B, K), (B, K), (B), (B, K) → (B, K)

    For a transition that spans k steps, c is their discounted sum and `discounts` holds ``γ^k``.
    """
    return c + torch.where(terminal[:, None], 0, discounts * v_next)


def of_actions(q: Tensor, actions: Tensor) -> Tensor:
    """``q(s, a)`` for the actions taken; state values have only one. (B, A, K), (B) → (B, K)"""
    if q.shape[1] == 1:
        return q.squeeze(1)
    return q.gather(1, actions.view(-1, 1, 1).expand(-1, 1, q.shape[2])).squeeze(1)


def squared_loss(predictions: Tensor, targets: Tensor) -> Tensor:
    """The mean of ``δ²``. Its gradient is the semi-gradient: none flows into the targets."""
    return torch.nn.functional.mse_loss(predictions, targets.detach())


def huber_loss(predictions: Tensor, targets: Tensor) -> Tensor:
    """The mean of ``δ² / 2`` where ``|δ| ≤ 1``, and of ``|δ| - 1/2`` elsewhere.

    Its semi-gradient is that of ``δ² / 2``, with δ clipped to [-1, 1].
    """
    return torch.nn.functional.huber_loss(predictions, targets.detach())


LOSSES = {"squared": squared_loss, "huber": huber_loss}

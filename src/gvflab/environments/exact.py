"""Exact values on a tabulated task, by dynamic programming."""

from collections.abc import Callable

import numpy as np

from gvflab.arrays import Array
from gvflab.environments.tabulated import Table

MOST_SWEEPS = 10_000
"""Reached only with a discount near 1, under a policy that takes long to end."""


def _fixed_point(update: Callable[[Array], Array], shape: tuple[int, ...]) -> Array:
    values = np.zeros(shape)
    for _ in range(MOST_SWEEPS):
        values, previous = update(values), values
        if np.abs(values - previous).max() <= 1e-9 * np.abs(values).max():
            break
    return values


def action_values(
    table: Table, cumulants: Array, discounts: Array | float, policy: Array | None = None
) -> Array:
    """The fixed point of ``q(s, a) = c(s, a) + γ v(s')``, as (states, actions, GVFs).

    `policy` has the probabilities of the next action, for each state and action. Without it, v is
    each GVF's own maximum.
    """
    continues = discounts * ~table.terminal[table.successor, None]

    def update(q: Array) -> Array:
        if policy is None:
            return np.asarray(cumulants + continues * q.max(axis=1)[table.successor])
        return np.asarray(
            cumulants + continues * (policy[:, :, None] @ q[table.successor])[:, :, 0]
        )

    return _fixed_point(update, cumulants.shape)


def optimal_action_values(table: Table, discount: float) -> Array:
    """The main task's optimal action values, as (states, actions)."""
    return action_values(table, table.reward[..., None], discount)[..., 0]


def backward_values(
    table: Table, cumulants: Array, discounts: Array, taken: Array, opened: Array
) -> tuple[Array, Array]:
    """The fixed point of ``v(s') = c + γ v(s)``, as (states, GVFs), and each state's arrivals.

    It is the mean over the times that each action was `taken` in each state. Where that `opened`
    an episode, v(s) counts as 0.
    """
    size = len(taken)
    arrivals = np.bincount(table.successor.ravel(), taken.ravel(), size)
    paid = np.zeros((size, cumulants.shape[-1]))
    carried = np.zeros((size, size))
    np.add.at(paid, table.successor, taken[..., None] * cumulants)
    np.add.at(carried, (table.successor, np.arange(size)[:, None]), taken - opened)
    times = arrivals.clip(1)[:, None]
    return _fixed_point(lambda v: (paid + discounts * (carried @ v)) / times, paid.shape), arrivals

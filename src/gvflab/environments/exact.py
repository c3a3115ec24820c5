"""Exact values on a tabulated task, by dynamic programming."""

from collections.abc import Callable

import numpy as np

from gvflab.arrays import Array
from gvflab.environments.tabulated import Table

MOST_SWEEPS = 10_000
"""Reached only with a discount near 1, under a policy that takes long to end."""


def action_values(
    table: Table, cumulants: Array, discounts: Array | float, backup: Callable[[Array], Array]
) -> Array:
    """The fixed point of ``q(s, a) = c(s, a) + γ backup(q)(s')``, as (states, actions, GVFs)."""
    q, continues = np.zeros(cumulants.shape), discounts * ~table.terminal[:, None]
    for _ in range(MOST_SWEEPS):
        q, previous = cumulants + (continues * backup(q))[table.successor], q
        if np.abs(q - previous).max() <= 1e-9 * np.abs(q).max():
            break
    return q


def optimal_action_values(table: Table, discount: float) -> Array:
    """Of the main task, as (states, actions)."""
    return action_values(table, table.reward[..., None], discount, lambda q: q.max(axis=1))[..., 0]

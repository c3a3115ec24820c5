"""TD-PR, the paper's Algorithm 1."""

from dataclasses import dataclass

import numpy as np

from gvflab.jit import cached
from gvflab.predecessor import algebra
from gvflab.predecessor.algebra import add, add_outer
from gvflab.predecessor.checks import Floats, Integers
from gvflab.predecessor.prediction import Parameters, Run, summarise
from gvflab.predecessor.process import Episodes


@dataclass(frozen=True)
class Reading:
    """The two points on which the paper's listing and its derivation disagree."""

    discounts_by_lambda: bool
    """M's discount g is γλ, or else γ."""
    starts_at_identity: bool
    """M starts at I, or else at 0."""


AS_LISTED = Reading(discounts_by_lambda=False, starts_at_identity=False)
AS_DERIVED = Reading(discounts_by_lambda=True, starts_at_identity=True)


def td_pr(episodes: Episodes, parameters: Parameters, reading: Reading) -> Run:
    """Learn the successor matrix M = (I − gP)⁻¹, and assign credit by its columns."""
    n = episodes.size
    g = parameters.decay if reading.discounts_by_lambda else parameters.gamma
    M = np.eye(n + 1, n) if reading.starts_at_identity else np.zeros((n + 1, n))
    values, credit = _td_pr(*episodes.arrays, M, float(g), *parameters.floats)
    return summarise(episodes, values, credit, M[:n])


@cached(algebra.__name__)
def _td_pr(
    S: Integers,
    R: Floats,
    S_next: Integers,
    bounds: Integers,
    M: Floats,
    g: float,
    alpha: float,
    beta: float,
    lambda_: float,
    gamma: float,
) -> tuple[Floats, Floats]:
    """The last row of M and the last entry of v are the terminal state's, and stay zero."""
    episodes = len(bounds) - 1
    n = M.shape[1]
    values, credit = np.zeros((episodes, n)), np.zeros((episodes, n))
    v = np.zeros(n + 1)
    for episode in range(episodes):
        e = np.zeros(n)
        for t in range(bounds[episode], bounds[episode + 1]):
            i, j = S[t], S_next[t]
            e[i] += 1
            row_error = g * M[j] - M[i]
            row_error[i] += 1
            add_outer(M, beta, e, row_error)
            add(v[:n], alpha * (R[t] + gamma * v[j] - v[i]), M[:n, i])
            e *= gamma * lambda_
        add(values[episode], 1.0, v[:n])
        add(credit[episode], 1.0, M[:n, i])
    return values, credit

"""How well a learner predicts its GVFs.

The fit is an R², pooled over the GVFs as the loss pools them: 1 is exact, and 0 is no better than
knowing each GVF's mean.
"""

from collections.abc import Callable
from itertools import count, product

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary.policies.policy import Policy
from gvflab.environments.environment import Act, play
from gvflab.environments.exact import action_values
from gvflab.environments.tabulated import Table
from gvflab.learners.learner import Learner

Signals = Callable[[Observation, int, Observation], Array]


def against_exact_values(
    learner: Learner, policy: Policy, signals: Signals, table: Table, taken: Array
) -> float | None:
    """Weighted by `taken`, the times that each action was taken in each state.

    State values are those of acting at these frequencies. That is where TD(0) settles even for a
    policy with a memory, such as the sticky one.
    """
    visits, discounts = taken.sum(axis=1, keepdims=True), learner.questions.discount_of_each
    frequencies = np.where(visits, taken / visits.clip(1), 1 / taken.shape[1])
    backups: dict[str | None, Callable[[Array], Array]] = {
        None: lambda q: np.einsum("sa,sak->sk", frequencies, q),
        "max": lambda q: q.max(axis=1),
        "mean": lambda q: q.mean(axis=1),
    }
    backup = backups[policy.backup]
    cumulants = np.zeros((*taken.shape, len(discounts)))
    for s, a in product(np.flatnonzero(~table.terminal).tolist(), range(taken.shape[1])):
        cumulants[s, a] = np.resize(signals(s, a, int(table.successor[s, a])), len(discounts))
    q = action_values(table, cumulants, discounts, backup)
    exact, weights = (q, taken) if policy.backup else (backup(q), visits)
    learned = np.array([learner.values(s).copy() for s in range(len(taken))])
    rows = (weights.size, len(discounts))
    return r_squared(learned.reshape(rows), exact.reshape(rows), weights.reshape(-1, 1))


def against_returns(
    learner: Learner, policy: Policy, signals: Signals, step_limit: int, steps: int
) -> float | None:
    """On about `steps` fresh steps of the GVFs' target policy. If each has its own, in turn.

    Returns are noisy, so even exact values fall short of 1.
    """
    discounts = learner.questions.discount_of_each
    learned, returns, weights = [], [], []
    for episode in count():
        policy.start(episode)
        gvf = episode % len(discounts)
        act = _target_policy(learner, policy, gvf)
        path = list(play(policy.environment, act, step_limit, policy.rng))
        *_, last, terminal = path[-1]
        G = 0 if terminal else learner.values(last)[act(last) if policy.backup else 0].copy()
        counts = np.arange(len(discounts)) == gvf if policy.backup == "max" else discounts >= 0
        for s, a, c in reversed([(s, a, signals(s, a, s_next)) for s, a, _, s_next, _ in path]):
            G = np.resize(c, len(discounts)) + discounts * G
            learned.append(learner.values(s)[a if policy.backup else 0].copy())
            returns.append(G)
            weights.append(counts)
        if len(returns) >= steps:
            break
    return r_squared(np.array(learned), np.array(returns), np.array(weights))


def _target_policy(learner: Learner, policy: Policy, gvf: int) -> Act:
    acts: dict[str | None, Act] = {
        None: policy.act,
        "max": lambda observation: int(learner.values(observation)[:, gvf].argmax()),
        "mean": lambda _: policy.uniform(),
    }
    return acts[policy.backup]


def r_squared(learned: Array, true: Array, weights: Array) -> float | None:
    """Each has a column for each GVF. None if there is no variance to explain, or no prediction."""
    true = true.astype(np.float64)
    with np.errstate(all="ignore"):
        mean = (weights * true).sum(axis=0) / weights.sum(axis=0).clip(1)
        fit = 1 - (weights * (learned - true) ** 2).sum() / (weights * (true - mean) ** 2).sum()
    return float(fit) if np.isfinite(fit) else None

"""How well a learner predicts its GVFs.

The fit is an R², pooled over the GVFs as the loss pools them: 1 is exact, and 0 is no better than
knowing each GVF's mean. A head's bias could mend a constant error without any change to the
features, so the fit is also given with each GVF's mean error removed.
"""

from itertools import count, product
from typing import NamedTuple

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary import plug_ins
from gvflab.auxiliary.auxiliary_learner import AuxiliaryLearner
from gvflab.auxiliary.visits import Visits
from gvflab.environments.environment import Act, play
from gvflab.environments.exact import action_values, backward_values
from gvflab.environments.tabulated import Table, Tabulated


class Fit(NamedTuple):
    """Both are None if there is no variance to explain, or if the predictions are not finite."""

    r_squared: float | None
    without_offsets: float | None
    """The R² once each GVF's mean error has been subtracted from its predictions."""


def gvf_fit(trained: AuxiliaryLearner, visits: Visits, step_limit: int, steps: int) -> Fit:
    environment = trained.policy.environment
    if isinstance(environment, Tabulated):
        return against_exact_values(trained, environment.table, visits)
    return against_returns(trained, step_limit, steps)


def against_exact_values(trained: AuxiliaryLearner, table: Table, visits: Visits) -> Fit:
    exact, weights = exact_values(trained, table, visits.taken, visits.opened)
    learned = np.array([trained.learner.values(s).copy() for s in range(len(exact))])
    rows = (weights.size, exact.shape[-1])
    return fit_of(learned.reshape(rows), exact.reshape(rows), weights.reshape(-1, 1))


def exact_values(
    trained: AuxiliaryLearner, table: Table, taken: Array, opened: Array
) -> tuple[Array, Array]:
    """The fixed point of TD under pre-training's own visits, and how often each value was learned.

    State values are those of acting at the visits' frequencies. That is where TD(0) settles even
    for a policy with a memory, such as the sticky one.
    """
    assert trained.gvfs
    assert trained.signals
    discounts = trained.gvfs.discount_of_each
    cumulants = np.zeros((*taken.shape, len(discounts)))
    times = taken.sum(axis=1, keepdims=True)
    frequencies = np.where(times, taken / times.clip(1), 1 / taken.shape[1])
    next_policy = frequencies[table.successor]
    for s, a in product(np.flatnonzero(~table.terminal).tolist(), range(taken.shape[1])):
        s_next = int(table.successor[s, a])
        signals = trained.signals(s, a, float(table.reward[s, a]), s_next)
        cumulants[s, a] = np.resize(signals, len(discounts))
        if trained.probabilities and not table.terminal[s_next]:
            next_policy[s, a] = trained.probabilities(s_next, a)

    if trained.backward:
        return backward_values(table, cumulants, discounts, taken, opened)
    q = action_values(table, cumulants, discounts, None if trained.policy.backup else next_policy)
    if trained.gvfs.actions > 1:
        return q, taken
    return np.einsum("sa,sak->sk", frequencies, q), times


def against_returns(trained: AuxiliaryLearner, step_limit: int, steps: int) -> Fit:
    """The fit to the returns of about `steps` fresh steps of the GVFs' target policy.

    If each GVF has a policy of its own, they take an episode each in turn.
    Returns are noisy, so even exact values fall short of 1.
    """
    assert trained.gvfs
    assert trained.signals
    policy = trained.policy
    values = trained.learner.values
    discounts = trained.gvfs.discount_of_each
    heads = trained.gvfs.actions
    learned, returns, weights = [], [], []
    for episode in count():
        policy.start(episode)
        gvf = episode % len(discounts)
        act = _target_policy(trained, gvf)
        path = list(play(policy.environment, act, step_limit, policy.rng))
        *_, last, terminal = path[-1]
        signals = [
            (s_next if trained.backward else s, a, trained.signals(s, a, r, s_next))
            for s, a, r, s_next, _ in path
        ]
        G = 0 if terminal or trained.backward else values(last)[act(last) % heads].copy()
        # A greedy GVF is held only to the episodes of its own policy.
        counts = (
            np.arange(len(discounts)) == gvf if policy.backup else np.full(len(discounts), True)
        )
        for s, a, c in signals if trained.backward else reversed(signals):
            G = np.resize(c, len(discounts)) + discounts * G
            learned.append(values(s)[a % heads].copy())
            returns.append(G)
            weights.append(counts)
        if len(returns) >= steps:
            break
    return fit_of(np.array(learned), np.array(returns), np.array(weights))


def _target_policy(trained: AuxiliaryLearner, gvf: int) -> Act:
    def greedy(observation: Observation) -> int:
        return int(trained.learner.values(observation)[:, gvf].argmax())

    return greedy if trained.policy.backup else plug_ins.actions(trained.policy)


def fit_of(learned: Array, true: Array, weights: Array) -> Fit:
    """The weighted fit of arrays with a column for each GVF."""

    def centred(values: Array) -> Array:
        mean = (weights * values).sum(axis=0) / weights.sum(axis=0).clip(1)
        return np.asarray(values - mean)

    def r_squared(errors: Array) -> float | None:
        explained = 1 - (weights * errors**2).sum() / (weights * centred(true) ** 2).sum()
        return float(explained) if np.isfinite(explained) else None

    true = true.astype(np.float64)
    with np.errstate(all="ignore"):
        errors = learned - true
        return Fit(r_squared(errors), r_squared(centred(errors)))

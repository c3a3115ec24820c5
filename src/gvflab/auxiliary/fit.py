"""How well a learner predicts its GVFs.

The fit is an R², pooled over the GVFs as the loss pools them: 1 is exact, and 0 is no better than
knowing each GVF's mean.
"""

from itertools import count, product

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary import plug_ins
from gvflab.auxiliary.auxiliary_learner import AuxiliaryLearner
from gvflab.auxiliary.visits import Visits
from gvflab.environments.environment import Act, play
from gvflab.environments.exact import action_values, backward_values
from gvflab.environments.tabulated import Table, Tabulated


def gvf_fit(lessons: AuxiliaryLearner, visits: Visits, step_limit: int, steps: int) -> float | None:
    environment = lessons.policy.environment
    if isinstance(environment, Tabulated):
        return against_exact_values(lessons, environment.table, visits)
    return against_returns(lessons, step_limit, steps)


def against_exact_values(lessons: AuxiliaryLearner, table: Table, visits: Visits) -> float | None:
    exact, weights = exact_values(lessons, table, visits.taken, visits.opened)
    learned = np.array([lessons.learner.values(s).copy() for s in range(len(exact))])
    rows = (weights.size, exact.shape[-1])
    return r_squared(learned.reshape(rows), exact.reshape(rows), weights.reshape(-1, 1))


def exact_values(
    lessons: AuxiliaryLearner, table: Table, taken: Array, opened: Array
) -> tuple[Array, Array]:
    """The fixed point of TD under pre-training's own visits, and how often each value was learned.

    State values are those of acting at the visits' frequencies. That is where TD(0) settles even
    for a policy with a memory, such as the sticky one.
    """
    assert lessons.questions and lessons.signals  # noqa: PT018
    discounts = lessons.questions.discount_of_each
    cumulants, times = np.zeros((*taken.shape, len(discounts))), taken.sum(axis=1, keepdims=True)
    frequencies = np.where(times, taken / times.clip(1), 1 / taken.shape[1])
    next_policy = frequencies[table.successor]
    for s, a in product(np.flatnonzero(~table.terminal).tolist(), range(taken.shape[1])):
        s_next = int(table.successor[s, a])
        signals = lessons.signals(s, a, float(table.reward[s, a]), s_next)
        cumulants[s, a] = np.resize(signals, len(discounts))
        if lessons.probabilities and not table.terminal[s_next]:
            next_policy[s, a] = lessons.probabilities(s_next, a)

    if lessons.backward:
        return backward_values(table, cumulants, discounts, taken, opened)
    q = action_values(table, cumulants, discounts, None if lessons.policy.backup else next_policy)
    return (
        (q, taken)
        if lessons.questions.actions > 1
        else (np.einsum("sa,sak->sk", frequencies, q), times)
    )


def against_returns(lessons: AuxiliaryLearner, step_limit: int, steps: int) -> float | None:
    """On about `steps` fresh steps of the GVFs' target policy. If each has its own, in turn.

    Returns are noisy, so even exact values fall short of 1.
    """
    assert lessons.questions and lessons.signals  # noqa: PT018
    policy, values = lessons.policy, lessons.learner.values
    discounts, heads = lessons.questions.discount_of_each, lessons.questions.actions
    learned, returns, weights = [], [], []
    for episode in count():
        policy.start(episode)
        gvf = episode % len(discounts)
        act = _target_policy(lessons, gvf)
        path = list(play(policy.environment, act, step_limit, policy.rng))
        *_, last, terminal = path[-1]
        signals = [
            (s_next if lessons.backward else s, a, lessons.signals(s, a, r, s_next))
            for s, a, r, s_next, _ in path
        ]
        G = 0 if terminal or lessons.backward else values(last)[act(last) % heads].copy()
        counts = np.arange(len(discounts)) == gvf if policy.backup else discounts >= 0
        for s, a, c in signals if lessons.backward else reversed(signals):
            G = np.resize(c, len(discounts)) + discounts * G
            learned.append(values(s)[a % heads].copy())
            returns.append(G)
            weights.append(counts)
        if len(returns) >= steps:
            break
    return r_squared(np.array(learned), np.array(returns), np.array(weights))


def _target_policy(lessons: AuxiliaryLearner, gvf: int) -> Act:
    def greedy(observation: Observation) -> int:
        return int(lessons.learner.values(observation)[:, gvf].argmax())

    return greedy if lessons.policy.backup else plug_ins.actions(lessons.policy)


def r_squared(learned: Array, true: Array, weights: Array) -> float | None:
    """Each has a column for each GVF. None if there is no variance to explain, or no prediction."""
    true = true.astype(np.float64)
    with np.errstate(all="ignore"):
        mean = (weights * true).sum(axis=0) / weights.sum(axis=0).clip(1)
        fit = 1 - (weights * (learned - true) ** 2).sum() / (weights * (true - mean) ** 2).sum()
    return float(fit) if np.isfinite(fit) else None

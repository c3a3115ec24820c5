"""How well a learner predicts its GVFs.

The fit is an R², pooled over the GVFs as the loss pools them: 1 is exact, and 0 is no better than
knowing each GVF's mean. A head's bias could mend a constant error without any change to the
features, so the fit is also given with each GVF's mean error removed.
"""

from collections.abc import Iterator
from itertools import count, islice, product
from math import ceil, log
from typing import NamedTuple

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary import plug_ins
from gvflab.auxiliary.auxiliary_learner import AuxiliaryLearner
from gvflab.auxiliary.visits import Visits
from gvflab.environments.environment import Act, Transition, play
from gvflab.environments.exact import action_values, backward_values
from gvflab.environments.tabulated import Table, Tabulated

FEWEST_STATES = 10
"""Of each greedy GVF, so that its returns have a spread however many GVFs there are."""
BOOTSTRAP_WEIGHT = 0.05
"""The most that a learned value weighs in a greedy return that no step limit cuts short."""


class Fit(NamedTuple):
    """Both are None if there is no variance to explain, or if the predictions are not finite."""

    r_squared: float | None
    without_offsets: float | None
    """The R² once each GVF's mean error has been subtracted from its predictions."""


class Rollout(NamedTuple):
    path: list[Transition]
    act: Act
    gvfs: Array
    """For each GVF, whether `act` is its target policy."""
    scored_states: int
    """Only the first states are scored. The others complete their returns."""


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
    """The fit to the returns from about `steps` fresh states, under the GVFs' target policy.

    Returns are noisy, so even exact values fall short of 1.
    """
    rollouts = _greedy_rollouts if trained.policy.backup else _episodes
    learned, returns, weights = [], [], []
    for rollout in rollouts(trained, step_limit, steps):
        for value, G in islice(_values_and_returns(trained, rollout), rollout.scored_states):
            learned.append(value)
            returns.append(G)
            weights.append(rollout.gvfs)
    return fit_of(np.array(learned), np.array(returns), np.array(weights))


def _episodes(trained: AuxiliaryLearner, step_limit: int, steps: int) -> Iterator[Rollout]:
    """Whole episodes of the one policy that all the GVFs are about."""
    assert trained.gvfs
    policy = trained.policy
    act = plug_ins.actions(policy)
    every_gvf = np.full(len(trained.gvfs.discount_of_each), True)
    for episode in count():
        policy.start(episode)
        path = list(play(policy.environment, act, step_limit, policy.rng))
        yield Rollout(path, act, every_gvf, len(path))
        steps -= len(path)
        if steps <= 0:
            return


def _greedy_rollouts(trained: AuxiliaryLearner, step_limit: int, steps: int) -> Iterator[Rollout]:
    """Each GVF's own greedy policy in turn, for an equal share of `steps`.

    A rollout starts where the one before it stopped, so that even short ones reach all parts of
    an episode.
    """
    assert trained.gvfs
    policy = trained.policy
    discounts = trained.gvfs.discount_of_each

    def act(observation: Observation) -> int:
        return int(trained.learner.values(observation)[:, gvf].argmax())

    episode: Iterator[Transition] = iter(())
    for gvf, discount in enumerate(discounts):
        left = max(ceil(steps / len(discounts)), FEWEST_STATES)
        while left > 0:
            path = list(islice(episode, left + _horizon(discount, step_limit)))
            if path:
                yield Rollout(path, act, np.arange(len(discounts)) == gvf, left)
                left -= len(path)
            else:
                episode = play(policy.environment, act, step_limit, policy.rng)


def _horizon(discount: float, step_limit: int) -> int:
    """The steps after which the rest of a return weighs too little to be worth playing out."""
    if discount == 0:
        return 0
    if discount == 1:
        return step_limit
    return ceil(log(BOOTSTRAP_WEIGHT, discount))


def _values_and_returns(trained: AuxiliaryLearner, rollout: Rollout) -> list[tuple[Array, Array]]:
    """For each step in order. A return that is cut short bootstraps from the learned values."""
    assert trained.gvfs
    assert trained.signals
    discounts = trained.gvfs.discount_of_each
    heads = trained.gvfs.actions

    def value(s: Observation, a: int) -> Array:
        return np.array(trained.learner.values(s)[a % heads])

    steps = [
        (s, a, np.resize(trained.signals(s, a, reward, s_next), len(discounts)), s_next)
        for s, a, reward, s_next, _ in rollout.path
    ]
    pairs = []
    G = np.zeros_like(discounts)
    if trained.backward:
        for _, a, c, s_next in steps:
            G = c + discounts * G
            pairs.append((value(s_next, a), G))
        return pairs
    *_, last, terminal = rollout.path[-1]
    if not terminal:
        G = value(last, rollout.act(last))
    for s, a, c, _ in reversed(steps):
        G = c + discounts * G
        pairs.append((value(s, a), G))
    return pairs[::-1]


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

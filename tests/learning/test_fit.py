"""The fit of GVFs, for learners whose values are known."""

from types import SimpleNamespace

import numpy as np
import pytest

from gvflab.auxiliary import fit
from gvflab.auxiliary.policies.greedy import Greedy
from gvflab.auxiliary.policies.policy import Context
from gvflab.auxiliary.policies.random import Random
from gvflab.environments.tabulated import Table, Tabulated
from gvflab.learners.learner import GvfSpec
from gvflab.streams import stream

DISCOUNTS = np.array([0, 0.9])
SIZE = 6
GAIN = np.array([[1, 1], [-1, 2]])
"""Of each action on each of the two signals."""


def corridor(stride):
    """Action 0 takes a step toward the end, and action 1 takes `stride`."""
    successor = np.minimum(np.arange(SIZE)[:, None] + [1, stride], SIZE - 1)
    terminal = np.arange(SIZE) == SIZE - 1
    return Table(np.eye(SIZE), successor, 0.0 * successor, terminal, np.array([0]))


def signals(s, a, reward, s_next):
    return GAIN[a] * s_next


def true_values(table, backup):
    """By recursion, as (actions, discounts × signals)."""

    def q(s):
        ahead = [0 if table.terminal[n] else backup(q(n)) for n in table.successor[s]]
        return np.array(
            [
                np.tile(signals(s, a, 0, n), 2) + DISCOUNTS.repeat(2) * ahead[a]
                for a, n in enumerate(table.successor[s])
            ]
        )

    return q


def trained_of(kind, table, values, off_policy=False, backward=False):
    policy = kind(Context(Tabulated(table), stream("test"), 0.5, values))
    return SimpleNamespace(
        policy=policy,
        learner=SimpleNamespace(values=values),
        gvfs=GvfSpec(tuple(DISCOUNTS), 2, len(values(0))),
        signals=signals,
        probabilities=off_policy and policy.probabilities,
        backward=backward,
    )


@pytest.mark.parametrize(
    ("kind", "off_policy", "backup"),
    [
        (Greedy, False, lambda q: q.max(0)),
        (Random, True, lambda q: q.mean(0)),
        (Random, False, lambda q: [0.25, 0.75] @ q),
    ],
)
def test_exact_values_fit_perfectly_and_their_means_not_at_all(kind, off_policy, backup):
    table = corridor(2)
    q, visits = (
        true_values(table, backup),
        SimpleNamespace(taken=np.outer(~table.terminal, [1, 3]), opened=None),
    )
    exact = q if kind.backup or off_policy else lambda s: backup(q(s))[None]
    mean = np.mean([[0.25, 0.75] @ q(s) for s in range(SIZE - 1)], axis=0)

    def fit_of(values):
        return fit.against_exact_values(trained_of(kind, table, values, off_policy), table, visits)

    assert fit_of(exact) == pytest.approx((1, 1))
    shifted = fit_of(lambda s: exact(s) + np.array([5, -9, 0, 20]))
    assert shifted.r_squared < 0
    assert shifted.without_offsets == pytest.approx(1)
    # Halved values have errors of half the true spread, once their offsets are gone.
    assert fit_of(lambda s: exact(s) / 2).without_offsets == pytest.approx(0.75)
    assert fit_of(lambda s: mean + 0 * exact(s)) == pytest.approx((0, 0), abs=1e-6)
    assert fit_of(lambda s: np.nan * exact(s)) == (None, None)


@pytest.mark.parametrize("step_limit", [2, 99])
def test_each_greedy_gvf_is_held_to_the_returns_of_its_own_policy(step_limit):
    table = corridor(2)
    q = true_values(table, lambda q: q.max(0))

    def fit_of(values):
        return fit.against_returns(trained_of(Greedy, table, values), step_limit, 100)

    assert fit_of(q) == pytest.approx((1, 1))
    shifted = fit_of(lambda s: q(s) + 2)
    assert shifted.r_squared < 0.8 < shifted.without_offsets


def test_every_greedy_gvf_has_an_equal_share_even_if_one_episode_would_fill_the_sample():
    endless = Table(
        np.eye(2), np.array([[1, 0], [0, 1]]), np.zeros((2, 2)), np.zeros(2, bool), np.array([0])
    )

    def fit_of(wrong):
        """Action 0 changes the state. Each of 40 undiscounted GVFs predicts the next one."""

        def values(s):
            predicted = np.full(40, 1.0 - s)
            predicted[wrong] += 0.5
            return np.array([predicted, predicted - 1])

        trained = trained_of(Greedy, endless, values)
        trained.gvfs = GvfSpec((0,), 40, 2)
        trained.signals = lambda s, a, reward, s_next: np.full(40, s_next)
        return fit.against_returns(trained, 10_000, 800)

    # An error of one standard deviation costs each GVF's share, whichever it is.
    for wrong in 0, 17, 39:
        assert fit_of(wrong) == pytest.approx((1 - 1 / 40, 1))


@pytest.mark.parametrize("backward", [False, True])
def test_returns_of_a_random_policy_are_best_fitted_by_their_expectation(backward):
    table = corridor(1)
    q = true_values(table, lambda q: q.mean(0))

    def past(s):
        return np.tile(GAIN.mean(0) * s, 2) + (DISCOUNTS.repeat(2) * past(s - 1) if s else 0)

    def trained(scale):
        expected = past if backward else lambda s: q(s).mean(0)
        return trained_of(Random, table, lambda s: scale * expected(s)[None], backward=backward)

    under, right, over = (
        fit.against_returns(trained(scale), 99, 5000).r_squared for scale in (0.9, 1, 1.1)
    )
    assert max(under, over, 0) < right < 1
    taken = np.outer(~table.terminal, [1, 1])
    visits = SimpleNamespace(taken=taken, opened=taken * (np.arange(SIZE) == 0)[:, None])
    assert fit.against_exact_values(trained(1), table, visits) == pytest.approx((1, 1))

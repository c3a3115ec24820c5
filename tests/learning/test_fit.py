"""The fit of GVFs, for learners whose values are known."""

from types import SimpleNamespace

import numpy as np
import pytest

from gvflab.auxiliary import fit
from gvflab.auxiliary.policies.greedy import Greedy
from gvflab.auxiliary.policies.policy import Context
from gvflab.auxiliary.policies.random import Random
from gvflab.auxiliary.policies.random_action_values import RandomActionValues
from gvflab.environments.tabulated import Table, Tabulated
from gvflab.learners.learner import Questions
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


def signals(s, a, s_next):
    return GAIN[a] * s_next


def true_values(table, backup):
    """By recursion, as (actions, discounts × signals)."""

    def q(s):
        ahead = [0 if table.terminal[n] else backup(q(n)) for n in table.successor[s]]
        return np.array(
            [
                np.tile(signals(s, a, n), 2) + DISCOUNTS.repeat(2) * ahead[a]
                for a, n in enumerate(table.successor[s])
            ]
        )

    return q


def learner_of(values):
    return SimpleNamespace(values=values, questions=Questions(tuple(DISCOUNTS), 2))


def policy_of(kind, table, values):
    return kind(Context(Tabulated(table), stream("test"), 0.5, values))


@pytest.mark.parametrize(
    ("kind", "backup"),
    [
        (Greedy, lambda q: q.max(0)),
        (RandomActionValues, lambda q: q.mean(0)),
        (Random, lambda q: [0.25, 0.75] @ q),
    ],
)
def test_exact_values_fit_perfectly_and_their_means_not_at_all(kind, backup):
    table = corridor(2)
    q, taken = true_values(table, backup), np.outer(~table.terminal, [1, 3])
    exact = q if kind.backup else lambda s: backup(q(s))[None]
    mean = np.mean([[0.25, 0.75] @ q(s) for s in range(SIZE - 1)], axis=0)

    def fit_of(values):
        policy = policy_of(kind, table, values)
        return fit.against_exact_values(learner_of(values), policy, signals, table, taken)

    assert fit_of(exact) == pytest.approx(1)
    assert fit_of(lambda s: mean + 0 * exact(s)) == pytest.approx(0, abs=1e-6)
    assert fit_of(lambda s: np.nan * exact(s)) is None


@pytest.mark.parametrize("step_limit", [2, 99])
def test_each_greedy_gvf_is_held_to_the_returns_of_its_own_policy(step_limit):
    table = corridor(2)
    q = true_values(table, lambda q: q.max(0))

    def fit_of(values):
        policy = policy_of(Greedy, table, values)
        return fit.against_returns(learner_of(values), policy, signals, step_limit, 100)

    assert fit_of(q) == pytest.approx(1)
    assert fit_of(lambda s: q(s) + 2) < 0.8


def test_returns_of_a_random_policy_are_best_fitted_by_their_expectation():
    table = corridor(1)
    q = true_values(table, lambda q: q.mean(0))

    def fit_of(scale):
        learner = learner_of(lambda s: scale * q(s).mean(0, keepdims=True))
        return fit.against_returns(learner, policy_of(Random, table, None), signals, 99, 5000)

    assert max(fit_of(0.9), fit_of(1.1), 0) < fit_of(1) < 1

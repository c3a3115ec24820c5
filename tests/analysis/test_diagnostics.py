"""The measures of a representation, on cases with known answers."""

import numpy as np
import pytest
from protocol import parameters

from gvflab.analysis import diagnostics
from gvflab.auxiliary.policies.policy import Context, EpsilonGreedy
from gvflab.environments.empty import Empty
from gvflab.environments.enumeration import tabulate
from gvflab.environments.environment import play
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.tabulated import Tabulated
from gvflab.predecessor.on_features import METHODS, Evaluation, near_optimal_chain, with_bias


@pytest.fixture(scope="module")
def empty():
    return tabulate(Empty())


def test_one_hot_features_with_dead_units():
    features, rng = np.tile(np.eye(5, 10), (400, 1)), np.random.default_rng(0)
    expected = {"live_units": 0.5, "effective_rank": 4, "sparsity": 0.8, "dynamics_awareness": 1}
    assert diagnostics.of_features(features, features, rng) == pytest.approx(expected)
    unrelated = diagnostics.of_features(features, rng.permutation(features), rng)
    assert unrelated["dynamics_awareness"] == pytest.approx(0, abs=0.05)


def test_visits():
    assert diagnostics.of_visits(np.array([7, 7, 0, 0])) == pytest.approx(
        {"coverage": 0.5, "evenness": 0.5}
    )


def test_states_that_share_their_features():
    features = np.float32([[0, 0], [1, 0], [-0.0, 0], [1, 1e-6], [0, 0], [2, 2], [2, 2]])
    assert diagnostics.aliased_states(features) == 5


def test_value_fit_is_a_squared_correlation():
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    assert diagnostics.value_fit(x[:, None], x + noise) == pytest.approx(
        np.corrcoef(x, x + noise)[0, 1] ** 2
    )


def test_optimal_values_and_the_agents_cell(empty):
    assert optimal_action_values(empty, 0.9)[empty.starts].max() == pytest.approx(0.9**4)
    cells = diagnostics.agent_cells(empty.frames)
    assert cells[empty.starts].tolist() == [[1, 3]]
    assert {tuple(cell) for cell in cells[empty.terminal]} == {(3, 1)}
    assert set(np.unique(cells[~empty.terminal], axis=0, return_counts=True)[1]) == {4}


def test_the_chain_has_the_values_of_playing_its_policy(empty):
    chain, rng = near_optimal_chain(empty, 0.9, 0.3), np.random.default_rng(0)
    q, world = optimal_action_values(empty, 0.9), Tabulated(empty)
    policy = EpsilonGreedy(
        Context(world, rng, 0.3), lambda s: (q[s] + 1e-9 * rng.random(6))[:, None]
    )
    returns = [0.9 ** (len(list(play(world, policy.act, 999, rng))) - 1) for _ in range(3000)]
    assert chain.start @ chain.values(0.9) == pytest.approx(np.mean(returns), abs=0.01)

    evaluation, trial = (
        Evaluation(chain, parameters(gamma=0.9)),
        (with_bias(np.eye(32)), chain.sample(2000, rng)),
    )
    for method in ("td_lambda", "td_pf"):
        alpha = evaluation.best_alpha(method, [1e-6, 0.05, 1e3], [trial])
        assert alpha == 0.05
        assert evaluation.errors(evaluation.run(method, alpha, *trial))[-1] < 0.06


def test_on_few_features_td_pf_settles_where_td_0_does_and_not_where_td_lambda_does(empty):
    chain, rng = near_optimal_chain(empty, 0.9, 0.3), np.random.default_rng(0)
    evaluation, features = Evaluation(chain, parameters(gamma=0.9)), with_bias(rng.random((32, 3)))
    limits = {method: evaluation.fixed_point(method, features) for method in METHODS}
    episodes = chain.sample(60_000, rng)
    for method, other in ("td_lambda", "td_0"), ("td_0", "td_lambda"), ("td_pf", "td_lambda"):
        run = evaluation.run(method, 0.003, features, episodes)
        own, far = (evaluation.errors(run, limits[name])[-5000:].mean() for name in (method, other))
        assert own < far / 3
    assert evaluation.bias(limits["td_lambda"]) < evaluation.bias(limits["td_pf"])

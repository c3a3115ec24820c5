"""The prediction algorithms, held against their listings, fixed points and identities."""

from itertools import pairwise

import numpy as np
import protocol
import pytest
from numpy.testing import assert_allclose

from gvflab.predecessor.linear import expected_trace, td_lambda, td_pf
from gvflab.predecessor.methods import METHODS
from gvflab.predecessor.plinko import Plinko
from gvflab.predecessor.prediction import Parameters
from gvflab.predecessor.process import MarkovRewardProcess
from gvflab.predecessor.tabular import AS_DERIVED, AS_LISTED, td_pr

BRISK = Parameters(alpha=0.05, beta=0.2, lambda_=0.7, gamma=0.9)


def transitions(episodes, X):
    """Each episode as a list of (x, reward, next x), where a terminal x is zero."""
    X = np.vstack([X, np.zeros(X.shape[1])])
    steps = list(zip(X[episodes.states], episodes.rewards, X[episodes.next_states], strict=True))
    return [steps[first:end] for first, end in pairwise(episodes.bounds)]


def dense_features(size, count, rng):
    X = rng.normal(size=(size, count))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def relative_distance(matrix, truth):
    return np.linalg.norm(matrix - truth) / np.linalg.norm(truth)


def assert_same(actual, expected):
    assert_allclose(np.asarray(actual), np.asarray(expected), rtol=0, atol=1e-11)


def test_td_lambda_weights_each_past_state_by_its_age(process, rng):
    episodes, X = process.sample(50, rng), dense_features(process.size, 4, rng)
    w = np.zeros(4)
    for steps in transitions(episodes, X):
        for t, (x, r, x_next) in enumerate(steps):
            e = sum(BRISK.decay ** (t - k) * steps[k][0] for k in range(t + 1))
            w = w + BRISK.alpha * (r + BRISK.gamma * w @ x_next - w @ x) * e
    run = td_lambda(episodes, BRISK, X)
    assert_same(run.values[-1], X @ w)
    assert_same(run.credit[-1], e)


@pytest.mark.parametrize(
    ("reading", "g", "start"), [(AS_LISTED, BRISK.gamma, 0), (AS_DERIVED, BRISK.decay, 1)]
)
def test_td_pr_is_algorithm_1(process, rng, reading, g, start):
    episodes, n = process.sample(50, rng), process.size
    alpha, beta, lambda_, gamma = BRISK.floats
    v, M = np.zeros(n), start * np.eye(n)
    for steps in transitions(episodes, np.eye(n)):
        e = np.zeros(n)
        for s_i, r, s_j in steps:
            e = e + s_i
            M = M + beta * (np.outer(e, s_i) + g * np.outer(e, s_j) @ M - np.outer(e, s_i) @ M)
            v = v + alpha * M @ s_i * (r + gamma * v @ s_j - v @ s_i)
            e = gamma * lambda_ * e
    run = td_pr(episodes, BRISK, reading)
    assert_same(run.values[-1], v)
    assert_same(run.matrix, M)


def test_td_pf_is_algorithm_2(process, rng):
    episodes, X = process.sample(50, rng), dense_features(process.size, 4, rng)
    alpha, beta, lambda_, gamma = BRISK.floats
    w, Psi = np.zeros(4), np.eye(4)
    for steps in transitions(episodes, X):
        first = steps[0][0]
        Psi = Psi - beta * np.outer(Psi @ first - first, first)
        for x, r, x_next in steps:
            delta = r + gamma * w @ x_next - w @ x
            y = x_next + lambda_ * gamma * Psi @ x
            Psi = Psi - beta * np.outer(Psi @ x_next - y, x_next)
            w = w + alpha * delta * Psi @ x
    run = td_pf(episodes, BRISK, X)
    assert_same(run.values[-1], X @ w)
    assert_same(run.matrix, Psi)


@pytest.mark.parametrize(("reading", "g"), [(AS_LISTED, 0.9), (AS_DERIVED, 0.63)])
def test_m_reaches_the_successor_matrix(process, rng, reading, g):
    run = td_pr(process.sample(50_000, rng), Parameters(0.001, 0.001, 0.7, 0.9), reading)
    visits = sum(np.linalg.matrix_power(g * process.transitions, k) for k in range(200))
    assert relative_distance(run.matrix, visits) < 0.03


@pytest.mark.parametrize("learn", [td_pf, expected_trace])
def test_psi_reaches_the_reweighted_successor_matrix(process, rng, learn):
    parameters = Parameters(0.001, 0.0005, 0.9, 1)
    Psi = learn(process.sample(150_000, rng), parameters).matrix
    assert relative_distance(Psi, process.expected_traces(0.9)) < 0.03
    assert relative_distance(Psi, process.successor_matrix(0.9)) > 0.1


@pytest.mark.parametrize("method", METHODS)
def test_values_reach_the_exact_ones(process, rng, method):
    run = METHODS[method](process.sample(60_000, rng), Parameters(0.001, 0.01, 0.7, 0.9))
    exact = process.values(0.9)
    assert run.errors(exact)[-5000:].mean() < 0.2 * np.sqrt(np.mean(exact**2))


@pytest.mark.parametrize("method", ["td_lambda", "td_pr_derived", "td_pf"])
def test_lambda_0_gives_td_0(process, rng, method):
    episodes, v = process.sample(100, rng), np.zeros(process.size + 1)
    for i, r, j in zip(episodes.states, episodes.rewards, episodes.next_states, strict=True):
        v[i] += 0.1 * (r + 0.9 * v[j] - v[i])
    assert_same(METHODS[method](episodes, Parameters(0.1, 0.3, 0, 0.9)).values[-1], v[:-1])


@pytest.mark.parametrize(
    ("value_mixture", "target_mixture", "twin"),
    [(1, 0, td_lambda), (1, 1, td_lambda), (0, 0, td_pf)],
)
def test_the_mixtures_ends_are_td_lambda_and_td_pf(
    process, rng, value_mixture, target_mixture, twin
):
    episodes, X = process.sample(100, rng), dense_features(process.size, 4, rng)
    run = expected_trace(
        episodes, BRISK, X, value_mixture=value_mixture, target_mixture=target_mixture
    )
    assert_same(run.values, twin(episodes, BRISK, X).values)


def test_mixtures_between_the_ends_on_a_corridor(rng):
    corridor = MarkovRewardProcess(np.eye(3, k=1), [0, 0, 1], [1, 0, 0])
    parameters = Parameters(alpha=1, beta=0.5, lambda_=1, gamma=1)
    run = expected_trace(
        corridor.sample(1, rng), parameters, value_mixture=0.25, target_mixture=0.5
    )
    # State 1's sampled trace is (1, 1, 0) and z goes halfway there, to (1/2, 1, 0).
    target = np.array([3 / 4, 1, 1])
    z = (target + np.array([0, 0, 1])) / 2
    sampled = np.array([5 / 8, 1, 1])
    assert_same(run.matrix[:, 2], z)
    assert_same(run.credit[0], 0.75 * z + 0.25 * sampled)


@pytest.mark.parametrize("method", ["td_pr_listed", "td_pr_derived", "td_pf"])
def test_with_beta_1_the_first_episodes_column_is_the_trace(rng, method):
    episodes = Plinko().sample(1, rng)
    path, trace = episodes.path(0), np.zeros(36)
    trace[path] = 0.9 ** np.arange(5, -1, -1)
    assert_same(METHODS[method](episodes, protocol.parameters(beta=1)).matrix[:, path[-1]], trace)


def test_td_pf_converges_on_dense_features_that_can_express_the_values(process, rng):
    exact = process.values(0.9)
    basis, _ = np.linalg.qr(np.column_stack([exact, rng.normal(size=(process.size, 2))]))
    X = basis @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    run = td_pf(process.sample(60_000, rng), Parameters(0.001, 0.01, 0.7, 0.9), X)
    assert run.errors(exact)[-5000:].mean() < 0.2 * np.sqrt(np.mean(exact**2))


@pytest.mark.parametrize("method", METHODS)
def test_a_step_limit_bootstraps(rng, method):
    loop = MarkovRewardProcess([[1]], [1], [1])
    run = METHODS[method](loop.sample(500, rng, step_limit=2), Parameters(0.1, 0.1, 0.5, 0.8))
    assert run.values[-1, 0] == pytest.approx(1 / (1 - 0.8))


@pytest.mark.parametrize(
    ("method", "parameters"),
    [(method, protocol.parameters(alpha=5)) for method in METHODS]
    + [("td_pf", protocol.parameters(beta=5))],
)
def test_divergence_is_flagged_and_masked_from_then_on(rng, method, parameters):
    run = METHODS[method](Plinko().sample(6000, rng), parameters)
    errors = run.errors(Plinko().values(1))
    assert run.diverged
    assert run.matrix is None
    assert 0 < errors.count() < len(errors) == 6000
    assert errors.mask[errors.count() :].all()
    assert np.isfinite(errors.data.astype(np.float32)).all()


def test_errors_weight_the_states(rng):
    process = MarkovRewardProcess(np.zeros((3, 3)), [0, 0, 0], [0.5, 0.5, 0])
    run = td_lambda(process.sample(1, rng), BRISK)
    assert run.errors([1, 7, 100])[0] == pytest.approx(5)  # The last state cannot be reached.
    assert run.errors([1, 7, 100], state_weights=[15, 1, 0])[0] == pytest.approx(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: protocol.parameters(alpha=0), "alpha must be positive"),
        (lambda _: protocol.parameters(gamma=1.1), "gamma must lie between"),
        (lambda episodes: td_pf(episodes, BRISK, np.ones((35, 2))), "each of 36 states"),
        (lambda episodes: td_pf(episodes, BRISK, np.full((36, 2), np.inf)), "finite"),
        (lambda episodes: expected_trace(episodes, BRISK, value_mixture=2), "value_mixture"),
        (lambda episodes: td_pf(episodes, BRISK).errors([0]), "exact must have shape"),
        (lambda episodes: td_pf(episodes, BRISK).errors([0] * 36, [0] * 36), "state_weights"),
    ],
)
def test_bad_arguments_are_refused(rng, call, message):
    with pytest.raises(ValueError, match=message):
        call(Plinko().sample(1, rng))

"""TD(λ), TD-PF and ET(λ, η) with linear values.

`features` has a row x(s) for each state, and is one-hot by default. The loops store Ψ transposed,
so that z(s) is ``x @ Psi_T`` and a one-hot update touches one row.
"""

import numpy as np
from numpy.typing import ArrayLike

from gvflab.jit import cached, kernel
from gvflab.predecessor import algebra
from gvflab.predecessor.algebra import add, add_outer, blend, product
from gvflab.predecessor.checks import Floats, Integers, finite_array, require_fraction
from gvflab.predecessor.prediction import Parameters, Run, summarise
from gvflab.predecessor.process import Episodes


def td_lambda(episodes: Episodes, parameters: Parameters, features: ArrayLike | None = None) -> Run:
    """TD(λ) with accumulating traces. It has no use for β."""
    X = _feature_table(episodes, features)
    alpha, _, lambda_, gamma = parameters.floats
    weights, credit = _td_lambda(*episodes.arrays, X, alpha, lambda_, gamma)
    return summarise(episodes, _values(X, weights), credit)


def td_pf(episodes: Episodes, parameters: Parameters, features: ArrayLike | None = None) -> Run:
    """The paper's Algorithm 2: learn the expected trace z(s) = Ψx(s), and assign credit by it."""
    X = _feature_table(episodes, features)
    weights, credit, Psi_T = _td_pf(*episodes.arrays, X, *parameters.floats)
    return summarise(episodes, _values(X, weights), credit, Psi_T.T)


def expected_trace(
    episodes: Episodes,
    parameters: Parameters,
    features: ArrayLike | None = None,
    *,
    value_mixture: float = 0.0,
    target_mixture: float = 1.0,
) -> Run:
    """ET(λ, η). Each mixture runs from the expected trace, at 0, to the sampled one, at 1.

    `value_mixture` makes the trace that updates the values, and at 1 gives TD(λ).
    `target_mixture` makes the trace that z learns from. With both at 0 this is TD-PF, and the
    defaults are the paper's "ExpectedTrace".
    """
    require_fraction(value_mixture=value_mixture, target_mixture=target_mixture)
    X = _feature_table(episodes, features)
    weights, credit, Psi_T = _expected_trace(
        *episodes.arrays, X, *parameters.floats, float(value_mixture), float(target_mixture)
    )
    return summarise(episodes, _values(X, weights), credit, Psi_T.T)


def _feature_table(episodes: Episodes, features: ArrayLike | None) -> Floats:
    """The features, with a last row of zeros for the terminal state."""
    n = episodes.size
    X = np.eye(n) if features is None else finite_array("features", features)
    if X.ndim != 2 or len(X) != n or not X.size:
        raise ValueError(f"features must have a row for each of {n} states, not shape {X.shape}")
    return np.pad(X, ((0, 1), (0, 0)))


def _values(X: Floats, weights: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):  # `summarise` reports divergence.
        return weights @ X[:-1].T


@cached(algebra.__name__)
def _td_lambda(
    S: Integers,
    R: Floats,
    S_next: Integers,
    bounds: Integers,
    X: Floats,
    alpha: float,
    lambda_: float,
    gamma: float,
) -> tuple[Floats, Floats]:
    episodes = len(bounds) - 1
    d = X.shape[1]
    weights, credit = np.zeros((episodes, d)), np.zeros((episodes, d))
    w = np.zeros(d)
    for episode in range(episodes):
        e = credit[episode]
        for t in range(bounds[episode], bounds[episode + 1]):
            x, x_next = X[S[t]], X[S_next[t]]
            delta = R[t] + gamma * (w @ x_next) - w @ x
            blend(gamma * lambda_, e, 1.0, x)
            add(w, alpha * delta, e)
        add(weights[episode], 1.0, w)
    return weights, credit


@kernel
def _fit(Psi_T: Floats, beta: float, x: Floats, y: Floats) -> None:
    """Ψ ← Ψ − β (Ψx − y) xᵀ"""
    add_outer(Psi_T, -beta, x, product(x, Psi_T) - y)


@cached(algebra.__name__)
def _td_pf(
    S: Integers,
    R: Floats,
    S_next: Integers,
    bounds: Integers,
    X: Floats,
    alpha: float,
    beta: float,
    lambda_: float,
    gamma: float,
) -> tuple[Floats, Floats, Floats]:
    episodes = len(bounds) - 1
    terminal = len(X) - 1
    d = X.shape[1]
    weights, credit = np.zeros((episodes, d)), np.zeros((episodes, d))
    w = np.zeros(d)
    Psi_T = np.eye(d)
    for episode in range(episodes):
        x = X[S[bounds[episode]]]
        _fit(Psi_T, beta, x, x)
        for t in range(bounds[episode], bounds[episode + 1]):
            x, x_next = X[S[t]], X[S_next[t]]
            delta = R[t] + gamma * (w @ x_next) - w @ x
            if S_next[t] != terminal:
                _fit(Psi_T, beta, x_next, x_next + gamma * lambda_ * product(x, Psi_T))
            z = product(x, Psi_T)
            add(w, alpha * delta, z)
        add(weights[episode], 1.0, w)
        add(credit[episode], 1.0, z)
    return weights, credit, Psi_T


@cached(algebra.__name__)
def _expected_trace(
    S: Integers,
    R: Floats,
    S_next: Integers,
    bounds: Integers,
    X: Floats,
    alpha: float,
    beta: float,
    lambda_: float,
    gamma: float,
    value_mixture: float,
    target_mixture: float,
) -> tuple[Floats, Floats, Floats]:
    """TD-PF's loop, with each of its two uses of z mixed with a sampled trace."""
    episodes = len(bounds) - 1
    terminal = len(X) - 1
    d = X.shape[1]
    weights, credit = np.zeros((episodes, d)), np.zeros((episodes, d))
    w = np.zeros(d)
    Psi_T = np.eye(d)
    for episode in range(episodes):
        x = X[S[bounds[episode]]]
        e = credit[episode]
        y = x.copy()
        _fit(Psi_T, beta, x, y)
        for t in range(bounds[episode], bounds[episode + 1]):
            x, x_next = X[S[t]], X[S_next[t]]
            delta = R[t] + gamma * (w @ x_next) - w @ x
            if S_next[t] != terminal:
                blend(target_mixture, y, 1 - target_mixture, product(x, Psi_T))
                blend(gamma * lambda_, y, 1.0, x_next)
                _fit(Psi_T, beta, x_next, y)
            blend(gamma * lambda_, e, 1.0, x)
            blend(value_mixture, e, 1 - value_mixture, product(x, Psi_T))
            add(w, alpha * delta, e)
        add(weights[episode], 1.0, w)
    return weights, credit, Psi_T

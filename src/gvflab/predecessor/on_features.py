"""Do the two ideas combine? TD(λ), TD(0) and TD-PF, evaluating one policy on frozen features."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

import numpy as np

from gvflab.arrays import Array
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.tabulated import Table
from gvflab.predecessor.linear import td_lambda, td_pf
from gvflab.predecessor.prediction import Parameters, Run
from gvflab.predecessor.process import Episodes, MarkovRewardProcess

METHODS = {"td_lambda": td_lambda, "td_0": td_lambda, "td_pf": td_pf}


def near_optimal_chain(table: Table, discount: float, epsilon: float) -> MarkovRewardProcess:
    """The non-terminal states, under ε-greedy on the optimal values with ties shared."""
    q = optimal_action_values(table, discount)
    best = q == q.max(axis=1, keepdims=True)
    policy = epsilon / q.shape[1] + (1 - epsilon) * best / best.sum(axis=1, keepdims=True)
    size = len(q)
    going = ~table.terminal
    transitions = np.zeros((size, size))
    np.add.at(transitions, (np.arange(size)[:, None], table.successor), policy)
    rewards = np.zeros((going.sum(), going.sum() + 1))
    rewards[:, -1] = 1  # The grids pay 1 for the goal, and nothing else ends an episode.
    start = np.isin(np.arange(size), table.starts) / len(table.starts)
    return MarkovRewardProcess(transitions[going][:, going], rewards, start[going])


def with_bias(features: Array) -> Array:
    """The features centred, with a constant beside them, and of mean squared norm 1."""
    centred = features - features.mean(axis=0, dtype=np.float64)
    spread = np.sqrt(np.square(centred).sum(axis=1).mean()) or 1
    return np.column_stack([centred / spread, np.ones(len(features))]) / sqrt(2)


class Evaluation:
    def __init__(self, chain: MarkovRewardProcess, parameters: Parameters) -> None:
        self.chain = chain
        self.parameters = parameters
        self.exact = chain.values(parameters.gamma)
        self.weights = chain.visit_frequencies().clip(0)

    def run(self, method: str, alpha: float, features: Array, episodes: Episodes) -> Run:
        lambda_ = 0 if method == "td_0" else self.parameters.lambda_
        parameters = replace(self.parameters, alpha=alpha, lambda_=lambda_)
        return METHODS[method](episodes, parameters, features)

    def errors(self, run: Run, values: Array | None = None) -> Array:
        """The error after each episode, with states weighted by visits. NaN from divergence on."""
        truth = self.exact if values is None else values
        return np.asarray(run.errors(truth, self.weights).filled(np.nan))

    def fixed_point(self, method: str, features: Array) -> Array:
        """The values at which a method's expected update is zero.

        TD-PF's update is Ψ times TD(0)'s, so it settles where TD(0) does.
        """
        decay = self.parameters.decay if method == "td_lambda" else 0
        traces = (features.T * self.weights) @ self.chain.successor_matrix(decay)
        bellman = traces - self.parameters.gamma * traces @ self.chain.transitions
        return np.asarray(features @ np.linalg.lstsq(bellman @ features, bellman @ self.exact)[0])

    def bias(self, values: Array) -> float:
        return sqrt(self.weights @ (values - self.exact) ** 2 / self.weights.sum())

    def best_alpha(
        self, method: str, alphas: Sequence[float], trials: Sequence[tuple[Array, Episodes]]
    ) -> float:
        def mean_error(alpha: float) -> float:
            errors = [self.errors(self.run(method, alpha, *trial)).mean() for trial in trials]
            return float(np.nan_to_num(np.mean(errors), nan=np.inf))

        return min(alphas, key=mean_error)

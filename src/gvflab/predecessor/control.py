"""Deep online Q(λ) on CartPole, with a sampled or an expected trace for the last layer.

A trace is γλ·e(t−1) + ∇q. The gradient is known, so only the past, γλ·e(t−1), is predicted: by a
linear head on the last hidden layer. The head starts at zero, as Ψ starts at the identity.
"""

from dataclasses import dataclass
from operator import index

import numpy as np

from gvflab.jit import cached, kernel
from gvflab.predecessor import algebra, cartpole, checks, network
from gvflab.predecessor.algebra import add, add_outer, blend, dot, product
from gvflab.predecessor.cartpole import ACTIONS, STEP_LIMIT, observe, reset, step
from gvflab.predecessor.checks import (
    DIVERGENCE_FACTOR,
    Floats,
    Integers,
    require_fraction,
    require_positive,
)
from gvflab.predecessor.network import add_gradient, forward, initial_weights, layers_of, one_hot

MIXTURES = {
    "q_lambda": (1.0, 1.0),
    "expected_trace": (0.0, 1.0),
    "predecessor_features": (0.0, 0.0),
}
"""Each method's value mixture and target mixture, as `linear.expected_trace` defines them."""

REWARD = 0.01
"""What the learner is paid for a step: at γ = 0.99, values then lie between 0 and 1."""


@dataclass(frozen=True)
class Agent:
    alpha: float
    """The step size of the weights. It is divided by the trace's squared norm."""
    beta: float
    """The step size of the trace head. It is divided by the squared norm of the head's input."""
    lambda_: float
    gamma: float
    epsilon: float
    width: int
    """The units in each of the two hidden layers."""

    def __post_init__(self) -> None:
        require_positive(alpha=self.alpha, beta=self.beta, width=self.width)
        require_fraction(lambda_=self.lambda_, gamma=self.gamma, epsilon=self.epsilon)

    @property
    def floats(self) -> tuple[float, float, float, float]:
        """α, β, λ and γ."""
        return float(self.alpha), float(self.beta), float(self.lambda_), float(self.gamma)


@dataclass(frozen=True, eq=False)
class ControlRun:
    returns: Integers
    """The steps of each episode. From divergence on they count as 0, below any real return."""
    weights: Floats | None
    """The final weights, as `network.layers_of` reads them. None after divergence."""

    @property
    def diverged(self) -> bool:
        return self.weights is None


def train(
    method: str, agent: Agent, episodes: int, rng: np.random.Generator, step_limit: int = STEP_LIMIT
) -> ControlRun:
    if method not in MIXTURES:
        raise ValueError(f"method must be one of {', '.join(MIXTURES)}, not {method!r}")
    require_positive(episodes=episodes, step_limit=step_limit)
    w = initial_weights(agent.width, rng)
    sizes = index(agent.width), index(episodes), index(step_limit)
    returns = _train(w, *sizes, rng, *agent.floats, float(agent.epsilon), *MIXTURES[method])
    return ControlRun(returns, w if returns[-1] > 0 and np.isfinite(w).all() else None)


@kernel
def _mix_in_expectation(
    e: Floats,
    y: Floats,
    head: Floats,
    h: Floats,
    beta: float,
    value_mixture: float,
    target_mixture: float,
) -> None:
    """Move the head's prediction towards y, then mix that prediction into both traces."""
    add_outer(head, beta / dot(h, h), h, y - product(h, head))
    z = product(h, head)
    blend(value_mixture, e, 1 - value_mixture, z)
    blend(target_mixture, y, 1 - target_mixture, z)


@cached(algebra.__name__, cartpole.__name__, checks.__name__, network.__name__)
def _train(
    w: Floats,
    width: int,
    episodes: int,
    step_limit: int,
    rng: np.random.Generator,
    alpha: float,
    beta: float,
    lambda_: float,
    gamma: float,
    epsilon: float,
    value_mixture: float,
    target_mixture: float,
) -> Integers:
    """e is the trace that updates the weights, and y the last layer's that the head learns from."""
    returns = np.zeros(episodes, np.int64)
    layers = layers_of(w, width)
    head = np.zeros((width + 1, layers[-1].size))
    for episode in range(episodes):
        e, y = np.zeros(len(w)), np.zeros(layers[-1].size)
        state, terminal, steps = reset(rng), False, 0
        while not terminal and steps < step_limit:
            q, inputs = forward(layers, observe(state))
            greedy = int(q.argmax())
            action = int(rng.random() * ACTIONS) if rng.random() < epsilon else greedy

            e *= gamma * lambda_
            y *= gamma * lambda_
            h = inputs[-1]
            if value_mixture < 1:
                _mix_in_expectation(e[-len(y) :], y, head, h, beta, value_mixture, target_mixture)
            if action != greedy:  # Watkins's cut: what follows says nothing about the greedy past.
                e[:], y[:] = 0, 0
            add_gradient(layers_of(e, width), layers, inputs, action)
            add_outer(y.reshape(layers[-1].shape), 1.0, h, one_hot(action))

            state, terminal = step(state, action)
            steps += 1
            future = 0.0 if terminal else forward(layers, observe(state))[0].max()
            delta = REWARD + gamma * future - q[action]
            if not abs(delta) <= DIVERGENCE_FACTOR * REWARD * step_limit:  # True for NaN too.
                return returns
            add(w, alpha * delta / (e @ e), e)
        returns[episode] = steps
    return returns

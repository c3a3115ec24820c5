"""Deep online Q(λ), with a sampled or an expected trace for the last layer.

A trace is γλ·e(t−1) + ∇q. The gradient is known, so only the past, γλ·e(t−1), is predicted: by a
linear head on the last hidden layer. The head starts at zero, as Ψ starts at the identity.
"""

from dataclasses import dataclass
from operator import index

import numpy as np

from gvflab.arrays import Array
from gvflab.environments.environment import Environment, play
from gvflab.jit import cached, kernel
from gvflab.predecessor import algebra, cartpole, checks, network
from gvflab.predecessor.algebra import add, add_outer, blend, dot, product
from gvflab.predecessor.cartpole import ACTIONS, INPUTS, STEP_LIMIT, observe, reset, step
from gvflab.predecessor.checks import DIVERGENCE_FACTOR, Floats, require_fraction, require_positive
from gvflab.predecessor.network import (
    Sizes,
    add_gradient,
    forward,
    initial_weights,
    layers_of,
    one_hot,
)

MIXTURES = {
    "q_lambda": (1.0, 1.0),
    "expected_trace": (0.0, 1.0),
    "predecessor_features": (0.0, 0.0),
}
"""Each method's value mixture and target mixture, as `linear.expected_trace` defines them."""
CHANCE_EPISODES = 20
CALLEES = tuple(module.__name__ for module in (algebra, cartpole, checks, network))
Memory = tuple[Floats, Floats, Floats, Floats, Sizes]
"""The weights; the trace e that updates them; the last layer's trace y that the head learns from;
and that head."""
Rule = tuple[float, float, float, float, float, float, float]
"""α, β, λ, γ, the reward's scale, and the two mixtures."""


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
    reward_scale: float = 0.01

    def __post_init__(self) -> None:
        require_positive(alpha=self.alpha, beta=self.beta, width=self.width)
        require_fraction(lambda_=self.lambda_, gamma=self.gamma, epsilon=self.epsilon)


@dataclass(frozen=True, eq=False)
class ControlRun:
    returns: Floats
    """From divergence on they count as 0 on CartPole, and elsewhere as chance's worst."""
    steps: int
    weights: Floats | None
    """The final weights, as `network.layers_of` reads them. None after divergence."""

    @property
    def diverged(self) -> bool:
        return self.weights is None


def train(
    method: str,
    agent: Agent,
    episodes: int,
    rng: np.random.Generator,
    step_limit: int = STEP_LIMIT,
    environment: Environment | None = None,
) -> ControlRun:
    """Train one agent. Without an `environment`, it plays a CartPole that is compiled with it."""
    if method not in MIXTURES:
        raise ValueError(f"method must be one of {', '.join(MIXTURES)}, not {method!r}")
    require_positive(episodes=episodes, step_limit=step_limit)
    if environment:
        inputs, actions = environment.shape[0], environment.actions
    else:
        inputs, actions = INPUTS, ACTIONS
    sizes = index(inputs), index(agent.width), index(actions)
    last_layer = (agent.width + 1) * actions
    w = initial_weights(sizes, rng)
    head = np.zeros((agent.width + 1, last_layer))
    memory = w, np.zeros(len(w)), np.zeros(last_layer), head, sizes
    rule = (
        float(agent.alpha),
        float(agent.beta),
        float(agent.lambda_),
        float(agent.gamma),
        float(agent.reward_scale),
        *MIXTURES[method],
    )
    epsilon = float(agent.epsilon)
    returns = np.zeros(episodes)
    if environment:
        steps, sound = _on_any(memory, rule, epsilon, returns, step_limit, rng, environment)
    else:
        steps, sound = _on_cartpole(memory, rule, epsilon, returns, index(step_limit), rng)
    return ControlRun(returns, steps, w if sound and np.isfinite(w).all() else None)


@kernel
def _mix_in_expectation(e: Floats, y: Floats, head: Floats, h: Floats, rule: Rule) -> None:
    """Move the head's prediction towards y, then mix that prediction into both traces."""
    _, beta, _, _, _, value_mixture, target_mixture = rule
    add_outer(head, beta / dot(h, h), h, y - product(h, head))
    z = product(h, head)
    blend(value_mixture, e, 1 - value_mixture, z)
    blend(target_mixture, y, 1 - target_mixture, z)


@cached(*CALLEES)
def _act(memory: Memory, rule: Rule, observation: Floats, explored: int) -> tuple[int, float]:
    """The action, which is greedy if `explored` is -1, and its value. Both traces take it in."""
    w, e, y, head, sizes = memory
    _, _, lambda_, gamma, _, value_mixture, _ = rule
    layers = layers_of(w, sizes)
    q, inputs = forward(layers, observation)
    greedy = int(q.argmax())
    action = greedy if explored < 0 else explored

    e *= gamma * lambda_
    y *= gamma * lambda_
    if value_mixture < 1:
        _mix_in_expectation(e[-len(y) :], y, head, inputs[-1], rule)
    if action != greedy:  # Watkins's cut: what follows says nothing about the greedy past.
        e[:], y[:] = 0, 0
    add_gradient(layers_of(e, sizes), layers, inputs, action)
    add_outer(y.reshape(layers[-1].shape), 1.0, inputs[-1], one_hot(action, len(q)))
    return action, q[action]


@cached(*CALLEES)
def _learn(
    memory: Memory, rule: Rule, q: float, reward: float, observation: Floats, terminal: bool
) -> bool:
    """Learn from the step that led to this observation. False if the values have diverged."""
    w, e, _, _, sizes = memory
    alpha, _, _, gamma, scale, _, _ = rule
    future = 0.0 if terminal else forward(layers_of(w, sizes), observation)[0].max()
    delta = scale * reward + gamma * future - q
    add(w, alpha * delta / float(e @ e), e)
    return bool(abs(delta) <= DIVERGENCE_FACTOR * STEP_LIMIT * scale * max(abs(reward), 1.0))


@cached(*CALLEES)
def _on_cartpole(
    memory: Memory,
    rule: Rule,
    epsilon: float,
    returns: Floats,
    step_limit: int,
    rng: np.random.Generator,
) -> tuple[int, bool]:
    """Fills `returns`. Gives the number of steps, and whether the run stayed sound."""
    _, e, y, _, _ = memory
    for episode in range(len(returns)):
        e[:], y[:] = 0, 0
        state = reset(rng)
        terminal = False
        steps = 0
        while not terminal and steps < step_limit:
            explored = int(rng.random() * ACTIONS) if rng.random() < epsilon else -1
            action, q = _act(memory, rule, observe(state), explored)
            state, terminal = step(state, action)
            steps += 1
            if not _learn(memory, rule, q, 1.0, observe(state), terminal):
                return int(returns.sum()), False
        returns[episode] = steps
    return int(returns.sum()), True


def _on_any(
    memory: Memory,
    rule: Rule,
    epsilon: float,
    returns: Floats,
    step_limit: int,
    rng: np.random.Generator,
    environment: Environment,
) -> tuple[int, bool]:
    """What `_on_cartpole` does, for an environment in Python."""
    _, e, y, _, _ = memory
    steps = 0
    q = 0.0

    def uniform(_: Array) -> int:
        return int(rng.random() * environment.actions)

    def act(observation: Array) -> int:
        nonlocal q
        explored = uniform(observation) if rng.random() < epsilon else -1
        action, q = _act(memory, rule, observation.astype(np.float64), explored)
        return action

    for episode in range(len(returns)):
        e[:], y[:] = 0, 0
        for _, _, reward, seen, terminal in play(environment, act, step_limit, rng):
            returns[episode] += reward
            steps += 1
            if not _learn(memory, rule, q, float(reward), seen.astype(np.float64), bool(terminal)):
                paths = (
                    play(environment, uniform, step_limit, rng) for _ in range(CHANCE_EPISODES)
                )
                returns[episode:] = min(sum(each[2] for each in path) for path in paths)
                return steps, False
    return steps, True

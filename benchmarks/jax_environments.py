"""The tasks as pure JAX functions: ``reset(key)`` and ``step(state, action)``.

Both give a state and what replay stores of it; `step` adds the reward and whether it is terminal.
"""

from importlib import import_module

import jax
import jax.numpy as jnp
from workloads import Workload


def mountain_car():
    def show(state):
        return state, (state + jnp.array([0.3, 0])) / jnp.array([0.9, 0.07])

    def reset(key):
        return show(jnp.array([jax.random.uniform(key, minval=-0.6, maxval=-0.4), 0]))

    def step(state, action):
        v = state[1] + (action - 1) * 0.001 - 0.0025 * jnp.cos(3 * state[0])
        v = jnp.clip(v, -0.07, 0.07)
        x = jnp.clip(state[0] + v, -1.2, 0.6)
        v = jnp.where((x <= -1.2) & (v < 0), 0, v)
        return *show(jnp.array([x, v])), -1.0, (x >= 0.5) & (v >= 0)

    return reset, step


def acrobot():
    def slope(state, torque):
        a, b, u, v = state
        d1, d2, gravity = 3.5 + jnp.cos(b), 1.25 + 0.5 * jnp.cos(b), 4.9 * jnp.sin(a + b)
        force = 14.7 * jnp.sin(a) - (0.5 * v + u) * v * jnp.sin(b) + gravity
        push = torque + d2 / d1 * force - 0.5 * u * u * jnp.sin(b) - gravity
        second = push / (1.25 - d2 * d2 / d1)
        return jnp.array([u, v, -(d2 * second + force) / d1, second])

    def reset(key):
        state = jax.random.uniform(key, (4,), minval=-0.1, maxval=0.1)
        return state, jnp.concatenate([state[:2], state[:2], jnp.zeros(3)]) / jnp.pi

    def step(state, action):
        k1 = slope(state, action - 1)
        k2 = slope(state + 0.1 * k1, action - 1)
        k3 = slope(state + 0.1 * k2, action - 1)
        new = state + 0.2 / 6 * (k1 + 2 * k2 + 2 * k3 + slope(state + 0.2 * k3, action - 1))
        angles, limit = (new[:2] + jnp.pi) % (2 * jnp.pi) - jnp.pi, jnp.array([4, 9]) * jnp.pi
        seen = jnp.concatenate([angles / jnp.pi, state[:2] / jnp.pi, jax.nn.one_hot(action, 3)])
        done = -jnp.cos(angles[0]) - jnp.cos(angles.sum()) > 1
        return jnp.concatenate([angles, jnp.clip(new[2:], -limit, limit)]), seen, -1.0, done

    return reset, step


def tabulated(table):
    successor, reward = jnp.asarray(table.successor), jnp.asarray(table.reward)
    terminal, starts = jnp.asarray(table.terminal), jnp.asarray(table.starts)

    def reset(key):
        state = jax.random.choice(key, starts)
        return state, state

    def step(state, action):
        new = successor[state, action]
        return new, new, reward[state, action], terminal[new]

    return reset, step


def breakout():
    """gymnax's MinAtar game, which has no sticky actions. Replay holds its frames as booleans."""
    game, parameters = import_module("gymnax").make("Breakout-MinAtar")
    parameters = parameters.replace(max_steps_in_episode=2**30)  # The agent's loop has the limit.

    def reset(key):
        seen, state = game.reset_env(key, parameters)
        return jax.tree.map(jnp.asarray, state), seen.astype(bool)

    def step(state, action):
        seen, state, reward, terminal, _ = game.step_env(None, state, action, parameters)
        return state, seen.astype(bool), reward, terminal

    return reset, step


def make(work: Workload):
    if work.table:
        return tabulated(work.table)
    if work.environment == "MinAtar/Breakout-v1":
        return breakout()
    return mountain_car() if work.environment == "mountain_car" else acrobot()

"""Acrobot-v1 without velocities, in scalar arithmetic. Every step pays -1, the last one too."""

from math import cos, pi, sin, tau

import numpy as np
from numba import float32, float64, int64

from gvflab.arrays import Array
from gvflab.environments.environment import Environment, Step
from gvflab.jit import cached, inner

DT = 0.2
GRAVITY = 9.8
MAX_SPEED_1, MAX_SPEED_2 = 4 * pi, 9 * pi


@inner
def _accelerations(
    θ1: float, θ2: float, ω1: float, ω2: float, torque: float
) -> tuple[float, float]:
    """The angular accelerations of two links of unit mass, length and inertia.

    Each has its mass at its middle.
    """
    sine, cosine = sin(θ2), cos(θ2)
    d1, d2 = 3.5 + cosine, 1.25 + 0.5 * cosine
    φ2 = 0.5 * GRAVITY * sin(θ1 + θ2)
    φ1 = 1.5 * GRAVITY * sin(θ1) - (0.5 * ω2 + ω1) * ω2 * sine + φ2
    second = (torque + d2 / d1 * φ1 - 0.5 * ω1 * ω1 * sine - φ2) / (1.25 - d2 * d2 / d1)
    return -(d2 * second + φ1) / d1, second


@cached(types=(float64[::1], int64, float32[::1]))
def _advance(state: Array, action: int, seen: Array) -> bool:
    """Move `state` on, write the observation into `seen`, and tell whether the goal is reached."""
    θ1, θ2, ω1, ω2 = state
    torque = action - 1.0
    h = DT / 2
    # Fourth-order Runge-Kutta, written out for a second-order system.
    a1, a2 = _accelerations(θ1, θ2, ω1, ω2, torque)
    u1, u2 = ω1 + h * a1, ω2 + h * a2
    b1, b2 = _accelerations(θ1 + h * ω1, θ2 + h * ω2, u1, u2, torque)
    v1, v2 = ω1 + h * b1, ω2 + h * b2
    c1, c2 = _accelerations(θ1 + h * u1, θ2 + h * u2, v1, v2, torque)
    w1, w2 = ω1 + DT * c1, ω2 + DT * c2
    d1, d2 = _accelerations(θ1 + DT * v1, θ2 + DT * v2, w1, w2, torque)
    new1 = (θ1 + DT / 6 * (ω1 + 2 * (u1 + v1) + w1) + pi) % tau - pi
    new2 = (θ2 + DT / 6 * (ω2 + 2 * (u2 + v2) + w2) + pi) % tau - pi
    state[0], state[1] = new1, new2
    state[2] = min(max(ω1 + DT / 6 * (a1 + 2 * (b1 + c1) + d1), -MAX_SPEED_1), MAX_SPEED_1)
    state[3] = min(max(ω2 + DT / 6 * (a2 + 2 * (b2 + c2) + d2), -MAX_SPEED_2), MAX_SPEED_2)
    seen[0], seen[1] = new1 / pi, new2 / pi
    seen[2], seen[3] = θ1 / pi, θ2 / pi
    seen[4 + action] = 1
    return -cos(new1) - cos(new1 + new2) > 1


class Acrobot(Environment):
    """Shows both angles, both previous angles, and the previous action (none at the start)."""

    actions = 3
    shape = (7,)
    sensed = slice(2)
    periodic = True

    def reset(self, rng: np.random.Generator) -> Array:
        self.state = rng.uniform(-0.1, 0.1, 4).astype(np.float32).astype(np.float64)
        angles = self.state[:2] / pi
        return np.array((*angles, *angles, 0, 0, 0), np.float32)

    def step(self, action: int) -> Step:
        seen = np.zeros(7, np.float32)
        return seen, -1.0, _advance(self.state, action, seen), False

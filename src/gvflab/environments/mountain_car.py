"""MountainCar-v0, in scalar arithmetic."""

from math import copysign, cos

import numpy as np

from gvflab.arrays import Array
from gvflab.environments.environment import Environment, Step

LEFT, RIGHT, GOAL = -1.2, 0.6, 0.5
MAX_SPEED, FORCE, GRAVITY = 0.07, 0.001, 0.0025


class MountainCar(Environment):
    actions = 3
    shape = (2,)

    def reset(self, rng: np.random.Generator) -> Array:
        self.position = rng.uniform(-0.6, -0.4)
        self.velocity = 0.0
        return scaled(self.position, self.velocity)

    def step(self, action: int) -> Step:
        velocity = self.velocity + ((action - 1) * FORCE - GRAVITY * cos(3 * self.position))
        if not -MAX_SPEED <= velocity <= MAX_SPEED:
            velocity = copysign(MAX_SPEED, velocity)
        position = self.position + velocity
        if position <= LEFT:  # The wall stops the car.
            position = LEFT
            velocity = max(velocity, 0.0)
        elif position > RIGHT:
            position = RIGHT
        self.position = position
        self.velocity = velocity
        return scaled(position, velocity), -1.0, position >= GOAL and velocity >= 0, False


def scaled(position: float, velocity: float) -> Array:
    """The observation, in [-1, 1]."""
    return np.array((2 * (position - LEFT) / (RIGHT - LEFT) - 1, velocity / MAX_SPEED), np.float32)

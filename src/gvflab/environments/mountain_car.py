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
        self.position, self.velocity = rng.uniform(-0.6, -0.4), 0.0
        return self._observe()

    def step(self, action: int) -> Step:
        velocity = self.velocity + ((action - 1) * FORCE - GRAVITY * cos(3 * self.position))
        if not -MAX_SPEED <= velocity <= MAX_SPEED:
            velocity = copysign(MAX_SPEED, velocity)
        position = self.position + velocity
        self.position = LEFT if position < LEFT else RIGHT if position > RIGHT else position
        self.velocity = 0.0 if self.position == LEFT and velocity < 0 else velocity
        return self._observe(), -1.0, self.position >= GOAL and velocity >= 0, False

    def _observe(self) -> Array:
        position = 2 * (self.position - LEFT) / (RIGHT - LEFT) - 1
        return np.array((position, self.velocity / MAX_SPEED), np.float32)

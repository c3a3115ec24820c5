"""A task so simple that a run's tables can be worked out by hand."""

import numpy as np

from gvflab.environments.environment import Environment


class Corridor(Environment):
    """Every episode lasts `length` steps, and each step pays its action, which is 0 or 1."""

    actions = 2
    shape = (1,)

    def __init__(self, length=7, truncates=False):
        self.length = length
        self.truncates = truncates
        self.steps = 0

    @staticmethod
    def observation(position):
        return np.float32([position / 10])

    def reset(self, rng):
        self.position = 0
        return self.observation(0)

    def step(self, action):
        self.steps += 1
        self.position += 1
        ended = self.position == self.length
        terminal = ended and not self.truncates
        return self.observation(self.position), float(action), terminal, ended and self.truncates

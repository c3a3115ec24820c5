"""A cumulant: whether the next state is in each of some random sets, as in proto-value networks.

A set holds the states in which one output of a fixed random network is above its threshold.
"""

import numpy as np

from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.environments.environment import play


class Indicators(Cumulant):
    def __init__(self, sets=32, share=0.1, width=64, **others):
        super().__init__(**others)
        seen = self.random_states(episodes=20, steps=100)
        self.hidden = self.rng.normal(size=(seen.shape[1], width))
        self.bias = self.rng.normal(size=width)
        self.output = self.rng.normal(size=(width, sets))
        # Each set holds about this share of the states that random play sees.
        self.thresholds = np.quantile(self.scores(seen), 1 - share, axis=0)

    def __call__(self, observation, action, next_observation):
        return self.scores(self.sense(next_observation)) > self.thresholds

    def scores(self, sensed):
        return np.maximum(sensed @ self.hidden + self.bias, 0) @ self.output

    def random_states(self, episodes, steps):
        def act(observation):
            return int(self.rng.integers(self.environment.actions))

        states = []
        for _ in range(episodes):
            for state, *_ in play(self.environment, act, steps, self.rng):
                states.append(self.sense(self.environment.array(state)))
        return np.array(states)

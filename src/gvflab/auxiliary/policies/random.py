"""The uniformly random policy."""

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary.policies.policy import Policy


class Random(Policy):
    def act(self, observation: Observation) -> int:
        return self.uniform()

    def probabilities(self, observation: Observation, previous_action: int) -> Array:
        return np.full(self.actions, 1 / self.actions)

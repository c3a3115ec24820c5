"""The main task's reward."""

import numpy as np

from gvflab.arrays import Array
from gvflab.auxiliary.cumulants.cumulant import Cumulant


class Reward(Cumulant):
    def __call__(
        self, observation: Array, action: int, next_observation: Array, reward: float = 0
    ) -> Array:
        return np.array([reward], np.float32)

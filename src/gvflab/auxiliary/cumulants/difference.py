"""The change in the observation."""

import numpy as np

from gvflab.arrays import Array
from gvflab.auxiliary.cumulants.cumulant import Cumulant


class Difference(Cumulant):
    """The change is absolute for pixels, and else signed. An angle takes the short way round."""

    def __call__(self, observation: Array, action: int, next_observation: Array) -> Array:
        change: Array = self.sense(next_observation) - self.sense(observation)
        if self.pixels:
            return abs(change)
        if self.environment.periodic:
            change -= 2 * np.rint(change / 2)
        return change

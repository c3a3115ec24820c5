"""The change in the observation."""

import numpy as np

from gvflab.arrays import Array
from gvflab.auxiliary.cumulants.cumulant import Cumulant


class Difference(Cumulant):
    """The change is absolute for pixels, and else signed. An angle takes the short way round."""

    _latest: tuple[Array, Array] | None = None
    """The latest next observation and its signals. The next step is likely to start from it."""

    def __call__(self, observation: Array, action: int, next_observation: Array) -> Array:
        if self.pixels and self._latest and self._latest[0] is observation:
            before = self._latest[1]
        else:
            before = self.sense(observation)
        after = self.sense(next_observation)
        self._latest = next_observation, after
        change: Array = after - before
        if self.pixels:
            return abs(change)
        if self.environment.periodic:
            change -= 2 * np.rint(change / 2)
        return change

"""The main-task policy."""

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary.policies.policy import Context, EpsilonGreedy


class MainTask(EpsilonGreedy):
    """Follows the main task's action values: the optimal ones, or those that a teacher learned."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.teacher)

    def best(self, q: Array) -> int:
        """Exact values tie wherever two paths are as short, and both should be taken."""
        unbeaten = np.flatnonzero(~(q < q.max()))
        return int(unbeaten[int(self.rng.random() * len(unbeaten))])

    def probabilities(self, observation: Observation, previous_action: int) -> Array:
        q = self.values(observation)[:, 0]
        unbeaten = ~(q < q.max())
        chances: Array = (
            self.epsilon / self.actions + (1 - self.epsilon) / unbeaten.sum() * unbeaten
        )
        return chances

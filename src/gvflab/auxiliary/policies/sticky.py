"""The sticky-actions policy."""

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary.policies.policy import Context, Policy


class Sticky(Policy):
    """Repeats its last action with probability `stickiness`, and otherwise draws uniformly."""

    def __init__(self, context: Context, stickiness: float = 0.9) -> None:
        super().__init__(context)
        self.stickiness = stickiness

    def start(self, episode: int) -> None:
        self.action = self.uniform()

    def act(self, observation: Observation) -> int:
        if self.rng.random() >= self.stickiness:
            self.action = self.uniform()
        return self.action

    def probabilities(self, observation: Observation, previous_action: int) -> Array:
        chances = np.full(self.actions, (1 - self.stickiness) / self.actions)
        chances[previous_action] += self.stickiness
        return chances

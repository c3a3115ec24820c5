"""Where an agent has been."""

from collections.abc import Sequence

import numpy as np

from gvflab.arrays import Array
from gvflab.environments.environment import Environment, Transition

BINS = 24


class Visits:
    """Counts of visits: to each state of a table, or on a grid over a vector's first two values.

    Images that are not tabulated have no natural cells, and give an empty array.
    """

    def __init__(self, environment: Environment) -> None:
        known = 0 if environment.frames is None else len(environment.frames)
        is_binned = not known and len(environment.shape) == 1
        self.states = np.zeros((BINS, BINS) if is_binned else known, int)
        self.taken = np.zeros((known, environment.actions), int)
        """On a tabulated task, the times that each action was taken in each state."""
        self.opened = np.zeros_like(self.taken)
        """On a tabulated task, the times that an episode began with each state and action."""

    def add(self, episode: Sequence[Transition]) -> None:
        """Count an episode's states. The last counts too, although no action is taken there."""
        starts, actions, _, successors, _ = zip(*episode, strict=True)
        seen = (*starts, successors[-1])
        if self.taken.size:
            np.add.at(self.taken, (starts, actions), 1)
            self.opened[starts[0], actions[0]] += 1
            np.add.at(self.states, list(seen), 1)
        elif self.states.size:
            np.add.at(self.states, tuple(bins_of(np.concatenate(seen).reshape(len(seen), -1))), 1)


def bins_of(vectors: Array) -> Array:
    """The bins of each vector's first two values, as (2, vectors)."""
    first_two = vectors.T[[0, 1 % vectors.shape[1]]]
    return np.asarray(np.clip((first_two + 1) * BINS / 2, 0, BINS - 1), int)

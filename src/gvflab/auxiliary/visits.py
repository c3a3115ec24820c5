"""Where an agent has been."""

from collections.abc import Sequence

import numpy as np

from gvflab.arrays import Array
from gvflab.environments.environment import Environment, Transition

BINS = 24


class Visits:
    """By state on a tabulated task, and on a grid over the first two values of a vector.

    Images that are not tabulated have no natural cells, and give an empty array.
    """

    def __init__(self, environment: Environment) -> None:
        known = 0 if environment.frames is None else len(environment.frames)
        self.states = np.zeros(known if known or len(environment.shape) == 3 else (BINS, BINS), int)
        self.taken = np.zeros((known, environment.actions), int)
        """On a tabulated task, the times that each action was taken in each state,"""
        self.opened = np.zeros_like(self.taken)
        """and how many of those began an episode."""

    def add(self, episode: Sequence[Transition]) -> None:
        """Its last state counts too, although no action is taken there."""
        starts, actions, _, successors, _ = zip(*episode, strict=True)
        seen = (*starts, successors[-1])
        if self.taken.size:
            np.add.at(self.taken, (starts, actions), 1)
            self.opened[starts[0], actions[0]] += 1
            np.add.at(self.states, list(seen), 1)
        elif self.states.size:
            np.add.at(self.states, tuple(bins_of(np.concatenate(seen).reshape(len(seen), -1))), 1)


def bins_of(vectors: Array) -> Array:
    """Of each one's first two values, as (2, vectors)."""
    first_two = vectors.T[[0, 1 % vectors.shape[1]]]
    return np.asarray(np.clip((first_two + 1) * BINS / 2, 0, BINS - 1), int)

"""Where an agent has been."""

from collections.abc import Sequence

import numpy as np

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
        """On a tabulated task, the times that each action was taken in each state."""

    def add(self, episode: Sequence[Transition]) -> None:
        """Its last state counts too, although no action is taken there."""
        starts, actions, _, successors, _ = zip(*episode, strict=True)
        seen = (*starts, successors[-1])
        if self.taken.size:
            np.add.at(self.taken, (starts, actions), 1)
            np.add.at(self.states, list(seen), 1)
        elif self.states.size:
            first_two = np.transpose(seen)[[0, 1 % len(seen[0])]]
            x, y = np.clip((first_two + 1) * BINS / 2, 0, BINS - 1).astype(int)
            np.add.at(self.states, (x, y), 1)

"""The interface of a task, built in or the user's own, and the one loop that plays it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from gvflab.arrays import Array, Observation

Step = tuple[Observation, float, bool, bool]
"""The next observation, the reward, whether the return ends, and whether play is cut short."""
Transition = tuple[Observation, int, float, Observation, bool]
Act = Callable[[Observation], int]
REGISTERED = "registered"
"""In settings, a step limit or a threshold that only the environment's own code can tell."""
UNREGISTERED_LIMIT = 1000


class Environment(ABC):
    actions: int
    shape: tuple[int, ...]
    """Of an observation: (features,) in about [-1, 1], or (height, width, channels) in [0, 1]."""
    frames: Array | None = None
    """Every possible observation, if `reset` and `step` give ids into this table instead."""
    sensed: slice = slice(None)
    """The part of a vector observation that cumulants are about."""
    periodic: bool = False
    """Whether that part holds angles, so that -1 and 1 are the same."""
    registered: Mapping[str, Any] = MappingProxyType({})
    """The `step_limit` and `solved_at` that Gymnasium's registry gives it."""
    own_limit: int | None = None
    """The step at which it is known to cut every episode short, whatever the step limit."""

    @abstractmethod
    def reset(self, rng: np.random.Generator) -> Observation:
        """Start an episode. All of its randomness must come from `rng`."""

    @abstractmethod
    def step(self, action: int) -> Step:
        """Take an action. Each observation must be a new array."""

    def allow(self, steps: int) -> None:  # noqa: B027
        """Called before play, with the longest step limit that it will be played with."""

    def scale_like(self, source: Environment) -> None:  # noqa: B027
        """Scale observations as `source` does, if gvflab scales both by their spaces' bounds."""

    def close(self) -> None:  # noqa: B027
        """Called when the job is done with it."""

    def array(self, observation: Observation) -> Array:
        """The observation as an array, even if it was given as an id."""
        array: Array = observation if self.frames is None else self.frames[observation]
        return array


def play(
    environment: Environment, act: Act, step_limit: int, rng: np.random.Generator
) -> Iterator[Transition]:
    """One episode. The step limit is a truncation: the last transition is not terminal."""
    observation = environment.reset(rng)
    for _ in range(step_limit):
        action = act(observation)
        next_observation, reward, terminal, truncated = environment.step(action)
        yield observation, action, reward, next_observation, terminal
        if terminal or truncated:
            return
        observation = next_observation

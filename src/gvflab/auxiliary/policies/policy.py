"""The interface of a target policy, built in or the user's own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.environments.environment import Environment

Values = Callable[[Observation], Array]
"""Action values of an observation, of shape (actions, GVFs)."""


@dataclass(frozen=True)
class Context:
    environment: Environment
    rng: np.random.Generator
    epsilon: float = 0.0
    values: Values | None = None
    """The values that are being learned: in pre-training, those of the GVFs."""
    teacher: Values | None = None
    """The main task's fixed action values. Only `MainTask` and its subclasses get them."""
    annealed_epsilon: Callable[[], float] | None = None
    """If ε is annealed, gives its present value, for a policy that is greedy on `values`."""


class Policy(ABC):
    """Chooses the actions during pre-training. Draw all randomness from `self.rng`."""

    backup: ClassVar[Literal["max"] | None] = None
    """What is learned. None: this policy's values. "max": each GVF's optimal action values."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.rng = context.rng
        self.environment = context.environment
        self.actions = context.environment.actions

    def start(self, episode: int) -> None:  # noqa: B027  # Most policies have no memory.
        """Called before each episode; the first is 0."""

    @abstractmethod
    def act(self, observation: Observation) -> int: ...

    def probabilities(self, observation: Observation, previous_action: int) -> Array:
        """Each action's probability, given the action before. Off-policy learning needs them."""
        raise NotImplementedError

    def uniform(self) -> int:
        return int(self.rng.random() * self.actions)


class EpsilonGreedy(Policy):
    """Greedy on one column of some action values, or uniform with probability ε.

    ε is annealed only if the values are the context's `values`, which are being learned.
    """

    def __init__(self, context: Context, values: Values | None) -> None:
        super().__init__(context)
        assert values is not None
        self.values = values
        self.epsilon = context.epsilon
        self.gvf = 0
        self._annealed_epsilon = context.annealed_epsilon if values is context.values else None

    def act(self, observation: Observation) -> int:
        if self._annealed_epsilon:
            self.epsilon = self._annealed_epsilon()
        if self.rng.random() < self.epsilon:
            return self.uniform()
        q = self.values(observation)
        return self.best(q[:, self.gvf % q.shape[1]])

    def best(self, q: Array) -> int:
        return int(q.argmax())

"""One-step TD learning of many value functions at once, and what a back end must supply.

Every GVF k moves toward ``c_k + γ_k · backup_a q̄(s', a, k)``, where q̄ is the target network.
Q-learning on the main task is the case of one GVF whose cumulant is the reward; TD(0) of state
values is the case of one action. A learner may have both: the main task, and GVFs on its encoder.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite, nan
from typing import Any, Literal, NamedTuple

import numpy as np

from gvflab.arrays import Array, Observation, Weights
from gvflab.learners.architecture import Architecture, initial_weights
from gvflab.learners.replay import Replay
from gvflab.specs.learning import Learning

ADAM = 0.9, 0.999, 1e-8
"""β₁, β₂ and ε, as Kingma and Ba give them."""
BATCHES_PER_DRAW = 256
GVFS = -1
"""Among a learner's heads, theirs is the last."""


class DivergenceError(ArithmeticError):
    """The loss is no longer finite."""


class UpdateStats(NamedTuple):
    """Over the batches of some updates. NaN if there were none."""

    loss: float = nan
    value: float = nan
    """The mean prediction for the actions that were taken."""
    live_units: float = nan
    """The share of the last hidden layer's units that were ever non-zero."""


@dataclass(frozen=True)
class GvfSpec:
    """A GVF for every discount and signal, with a value for each of `actions`."""

    discounts: tuple[float, ...]
    signals: int = 1
    actions: int = 1
    backup: Literal["max", "expected"] = "max"
    """Q-learning's, or Expected Sarsa's."""

    @property
    def count(self) -> int:
        return len(self.discounts) * self.signals

    @property
    def outputs(self) -> int:
        return self.actions * self.count

    @property
    def discount_of_each(self) -> Array:
        return np.repeat(np.array(self.discounts, np.float32), self.signals)


@dataclass(frozen=True)
class Problem:
    architecture: Architecture
    learning: Learning
    step_size: float
    control: GvfSpec | None = None
    """The main task, which the architecture's head answers."""
    gvfs: GvfSpec | None = None
    objective: Callable[..., Any] | None = None
    """Makes an `nn.Module`, whose loss is added to that of the GVFs."""
    auxiliary_weight: float = 1.0
    frames: Array | None = None
    """Every possible observation, when observations are given as ids."""
    resting: Array | None = None
    """A value that each input often has exactly. It can save arithmetic and changes no result."""


class Head(NamedTuple):
    questions: GvfSpec
    cumulants: Array
    """Replay's, with a row for each transition."""
    weight: float


class Learner(ABC):
    """Owns the replay buffer and the schedule. A back end adds the arithmetic."""

    def __init__(
        self,
        problem: Problem,
        rng: np.random.Generator,
        identify: Callable[[Observation], int] | None,
    ) -> None:
        self.learning, self._rng, gvfs = problem.learning, rng, problem.gvfs or GvfSpec((), 0)
        self.replay = Replay(
            self.learning.replay_capacity,
            problem.architecture.input,
            (len(gvfs.discounts), gvfs.signals),
            gvfs.actions,
            identify,
        )
        self.heads = [Head(problem.control, self.replay.reward, 1.0)] if problem.control else []
        if problem.gvfs:
            self.heads.append(Head(gvfs, self.replay.cumulants, problem.auxiliary_weight))
        self.batches = np.zeros((BATCHES_PER_DRAW, self.learning.batch_size), np.int64)
        self._period, self._share = self.learning.target_move
        self.updates, self._summed_loss, self._watched_since = 0, 0.0, 0

    def learn(
        self,
        observation: Observation,
        action: int,
        reward: float,
        next_observation: Observation,
        terminal: bool,
        signals: Array | None = None,
        probabilities: Array | None = None,
    ) -> None:
        """Store a transition, and make one update once there is a batch.

        The GVFs need their `signals`, and Expected Sarsa the next actions' `probabilities`.
        """
        replay = self.replay
        replay.add(observation, action, reward, next_observation, terminal, signals, probabilities)
        if replay.added < self.learning.batch_size:
            return
        if not (batch := self.updates % BATCHES_PER_DRAW):
            replay.draw(self.batches, self._rng)
        if not isfinite(loss := self._update(batch)):
            raise DivergenceError
        self._summed_loss += loss
        self.updates += 1
        if self.updates % self._period == 0:
            self._move_target(self._share)

    def update_stats(self) -> UpdateStats:
        """Of the updates since the last call."""
        count, loss = self.updates - self._watched_since, self._summed_loss
        self._summed_loss, self._watched_since = 0.0, self.updates
        value, live = self._take_activity()
        return (
            UpdateStats(loss / count, value / count, float(live.mean())) if count else UpdateStats()
        )

    @abstractmethod
    def values(self, observation: Observation, head: int = 0) -> Array:
        """Shape (actions, GVFs). Valid until the learner's next call."""

    @abstractmethod
    def weights(self) -> Weights: ...

    @abstractmethod
    def _update(self, batch: int) -> float:
        """One step of the optimiser on this one of the `batches`. Returns the loss."""

    @abstractmethod
    def _move_target(self, share: float) -> None:
        """w̄ ← (1 - share) w̄ + share w"""

    @abstractmethod
    def _take_activity(self) -> tuple[float, Array]:
        """Since the last call: the sum of the batches' mean values, and which units were on."""


class Backend(ABC):
    def initial_weights(self, architecture: Architecture, rng: np.random.Generator) -> Weights:
        return initial_weights(architecture, rng)

    @abstractmethod
    def learner(self, problem: Problem, weights: Weights, rng: np.random.Generator) -> Learner: ...

    @abstractmethod
    def function(self, architecture: Architecture, weights: Weights) -> Callable[[Array], Array]:
        """The network's output for one observation array. Valid until its next call."""

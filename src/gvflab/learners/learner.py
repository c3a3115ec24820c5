"""TD learning of many value functions at once, and what a back end must supply.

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
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture, initial_weights
from gvflab.learners.n_step import NStepAccumulator, Transition
from gvflab.learners.replay import Replay
from gvflab.specs.learning import Learning

ADAM = 0.9, 0.999, 1e-8
"""β₁, β₂ and ε, as Kingma and Ba give them."""
BATCHES_PER_DRAW = 256
GVFS = -1
"""The index of the GVFs among a learner's heads."""


class DivergenceError(ArithmeticError):
    """The loss is no longer finite."""


class UpdateStats(NamedTuple):
    """Means over the batches of some updates. They are NaN if there was no update."""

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
    """The maximum of Q-learning, or the expectation of Expected Sarsa."""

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

    def __post_init__(self) -> None:
        if self.n_step > 1 and (self.gvfs or self.objective):
            raise UserError(
                f"`n_step: {self.n_step}` cannot be used with `transfer: joint`, because the "
                "auxiliary task learns from the same batches and needs single steps."
            )

    @property
    def n_step(self) -> int:
        """The most steps that a transition spans. Without the main task, that is always one."""
        return self.learning.n_step if self.control else 1


class Head(NamedTuple):
    """One output layer of a learner, and what it is trained toward."""

    spec: GvfSpec
    cumulants: Array
    """The array of replay that holds its cumulants, with a row for each transition."""
    weight: float


class Learner(ABC):
    """Owns the replay buffer, and decides when to update. A back end adds the arithmetic."""

    def __init__(
        self,
        problem: Problem,
        rng: np.random.Generator,
        identify: Callable[[Observation], int] | None,
    ) -> None:
        learning = self.learning = problem.learning
        gvfs = problem.gvfs or GvfSpec((), 0)
        self.replay = Replay(
            learning.replay_capacity,
            problem.architecture.input,
            (len(gvfs.discounts), gvfs.signals),
            gvfs.actions,
            identify,
            problem.n_step,
        )
        self.heads: list[Head] = []
        if problem.control:
            self.heads.append(Head(problem.control, self.replay.reward, 1.0))
        if problem.gvfs:
            self.heads.append(Head(gvfs, self.replay.cumulants, problem.auxiliary_weight))
        self._n_step = problem.n_step
        self._accumulator = None
        if problem.control and problem.n_step > 1:
            self._accumulator = NStepAccumulator(problem.n_step, problem.control.discounts[0])
        self.batches = np.zeros((BATCHES_PER_DRAW, learning.batch_size), np.int64)
        self.steps = 0
        self.updates = 0
        self._rng = rng
        # The first n-step transition takes n steps to reach replay.
        self._next_update = max(learning.warm_up or learning.batch_size, problem.n_step)
        self._target_period, self._target_share = learning.target_move
        self._summed_loss = 0.0
        self._updates_reported = 0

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
        """Store one step of experience, and make an update if one is due.

        The GVFs need their `signals`, and Expected Sarsa the next actions' `probabilities`.
        """
        if self._accumulator is None:
            self.replay.add(
                observation,
                action,
                reward,
                next_observation,
                terminal,
                None,
                signals,
                probabilities,
            )
        else:
            step = Transition(observation, action, reward, next_observation, terminal)
            if transition := self._accumulator.add(step):
                self.replay.add(*transition)
        self.steps += 1
        if self.steps < self._next_update:
            return

        self._next_update += self.learning.update_period
        batch = self.updates % BATCHES_PER_DRAW
        if batch == 0:
            self._draw_batches()
        loss = self._update(batch)
        if not isfinite(loss):
            raise DivergenceError
        self._summed_loss += loss
        self.updates += 1
        if self.updates % self._target_period == 0:
            self._move_target(self._target_share)

    def end_episode(self) -> None:
        """Store the n-step transitions that the episode's end has cut short."""
        if self._accumulator:
            for transition in self._accumulator.end_episode():
                self.replay.add(*transition)

    def _draw_batches(self) -> None:
        """Draw for the coming updates. A transition can be drawn n steps after it began."""
        steps = self.steps + self.learning.update_period * np.arange(BATCHES_PER_DRAW)
        self.replay.draw(self.batches, steps - (self._n_step - 1), self._rng)

    def update_stats(self) -> UpdateStats:
        """The statistics of the updates since the last call."""
        count = self.updates - self._updates_reported
        loss = self._summed_loss
        value, live = self._take_activity()
        self._summed_loss = 0.0
        self._updates_reported = self.updates
        if count == 0:
            return UpdateStats()
        return UpdateStats(loss / count, value / count, float(live.mean()))

    @abstractmethod
    def values(self, observation: Observation, head: int = 0) -> Array:
        """A head's values, as (actions, GVFs). They are valid until the learner's next call."""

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

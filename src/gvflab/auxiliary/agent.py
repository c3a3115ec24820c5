"""What the learners of one study have in common."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from gvflab.arrays import Array, ArrayCache, Observation, Weights
from gvflab.auxiliary.policies.policy import Values
from gvflab.environments.environment import Environment
from gvflab.learners.architecture import Architecture
from gvflab.learners.learner import Backend, GvfSpec, Learner, Problem
from gvflab.specs.learning import Learning


@dataclass(frozen=True)
class Agent:
    backend: Backend
    architecture: Architecture
    """Without the output layer, whose width depends on the questions."""
    learning: Learning
    step_size: float
    resting: Array | None = None
    start: Weights = field(default_factory=dict)
    """Weights to take in place of fresh ones, such as those of an encoder to fine-tune."""

    def learner(
        self,
        environment: Environment,
        rng: np.random.Generator,
        most_steps: int,
        control: GvfSpec | None = None,
        gvfs: GvfSpec | None = None,
        **auxiliary: Any,
    ) -> Learner:
        """A learner with an empty replay buffer, no larger than it can fill."""
        architecture = self._with_outputs(control.outputs) if control else self.architecture
        architecture = replace(architecture, gvfs=gvfs.outputs if gvfs else 0)
        capacity = min(self.learning.replay_capacity, most_steps)
        learning = replace(self.learning, replay_capacity=capacity)
        seen: dict[str, Any] = {"frames": environment.frames, "resting": self.resting}
        problem = Problem(
            architecture, learning, self.step_size, control, gvfs, **auxiliary, **seen
        )
        of_weights, of_batches = rng.spawn(2)  # So that further heads change nothing else.
        weights = self.backend.initial_weights(architecture, of_weights) | self.start
        return self.backend.learner(problem, weights, of_batches)

    def frozen_values(self, environment: Environment, weights: Weights) -> Values:
        """The action values of a main-task learner that ended with these weights."""
        network = self.backend.function(self._with_outputs(environment.actions), weights)

        def values(observation: Observation) -> Array:
            return network(environment.array(observation))[:, None].copy()

        return ArrayCache(values) if environment.frames is None else cache(values)

    def _with_outputs(self, count: int) -> Architecture:
        return replace(self.architecture, head=(*self.architecture.head, count))

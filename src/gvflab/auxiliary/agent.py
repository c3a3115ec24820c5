"""What the learners of one study have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from gvflab.arrays import Array, ArrayCache, Observation, Weights
from gvflab.auxiliary.policies.policy import Values
from gvflab.environments.environment import Environment
from gvflab.learners.architecture import AUXILIARY_HEADS, Architecture
from gvflab.learners.learner import Backend, GvfSpec, Learner, Problem
from gvflab.specs.learning import Learning


@dataclass(frozen=True)
class Agent:
    backend: Backend
    architecture: Architecture
    """The network without its output layer, whose width depends on what is learned."""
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
        objective: Callable[..., Any] | None = None,
        auxiliary_weight: float = 1.0,
    ) -> Learner:
        """A learner with an empty replay buffer, no larger than `most_steps` can fill."""
        architecture = self._with_outputs(control.outputs) if control else self.architecture
        architecture = replace(architecture, gvfs=gvfs.outputs if gvfs else 0)
        capacity = min(self.learning.replay_capacity, most_steps)
        problem = Problem(
            architecture,
            replace(self.learning, replay_capacity=capacity),
            self.step_size,
            control,
            gvfs,
            objective,
            auxiliary_weight,
            environment.frames,
            self.resting,
        )
        weights_rng, batches_rng = rng.spawn(2)  # So that further heads change nothing else.
        weights = self.backend.initial_weights(architecture, weights_rng) | self.start
        return self.backend.learner(problem, weights, batches_rng)

    def frozen_values(self, environment: Environment, weights: Weights) -> Values:
        """The action values of a main-task learner that has these weights."""
        weights = {name: w for name, w in weights.items() if not name.startswith(AUXILIARY_HEADS)}
        network = self.backend.function(self._with_outputs(environment.actions), weights)

        def values(observation: Observation) -> Array:
            return network(environment.array(observation))[:, None].copy()

        return ArrayCache(values) if environment.frames is None else cache(values)

    def _with_outputs(self, count: int) -> Architecture:
        return replace(self.architecture, head=(*self.architecture.head, count))

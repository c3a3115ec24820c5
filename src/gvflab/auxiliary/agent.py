"""What the learners of one study have in common."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gvflab.arrays import Array, Observation, Weights
from gvflab.auxiliary.policies.policy import Values
from gvflab.environments.environment import Environment
from gvflab.learners.architecture import Architecture
from gvflab.learners.learner import Backend, Learner, Learning, Problem, Questions


@dataclass(frozen=True)
class Agent:
    backend: Backend
    architecture: Architecture
    """Without the output layer, whose width depends on the questions."""
    learning: Learning
    epsilon: float
    resting: Array | None = None

    def learner(
        self,
        environment: Environment,
        questions: Questions,
        rng: np.random.Generator,
        most_steps: int,
    ) -> Learner:
        """A learner with fresh weights and an empty replay buffer, no larger than it can fill."""
        architecture = self._with_outputs(questions.outputs)
        learning = replace(
            self.learning, replay_capacity=min(self.learning.replay_capacity, most_steps)
        )
        problem = Problem(architecture, questions, learning, environment.frames, self.resting)
        return self.backend.learner(problem, self.backend.initial_weights(architecture, rng), rng)

    def frozen_values(self, environment: Environment, weights: Weights) -> Values:
        """The action values of a main-task learner that ended with these weights."""
        network = self.backend.function(self._with_outputs(environment.actions), weights)

        def values(observation: Observation) -> Array:
            return network(environment.array(observation))[:, None].copy()

        return values if environment.frames is None else cache(values)

    def _with_outputs(self, count: int) -> Architecture:
        return replace(self.architecture, head=(*self.architecture.head, count))

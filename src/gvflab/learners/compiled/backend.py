"""The default back end: dense and convolutional ReLU stacks, compiled by Numba."""

from collections.abc import Callable

import numpy as np

from gvflab.arrays import Array, Observation, Weights
from gvflab.learners.architecture import Architecture
from gvflab.learners.compiled.layout import STATE
from gvflab.learners.compiled.network import Network
from gvflab.learners.compiled.target import move_target
from gvflab.learners.compiled.update import update
from gvflab.learners.compiled.views import records
from gvflab.learners.learner import Backend, Learner, Problem


class CompiledLearner(Learner):
    def __init__(self, problem: Problem, weights: Weights, rng: np.random.Generator) -> None:
        super().__init__(problem, rng)
        questions, learning, replay = self.questions, self.learning, self.replay
        self._online, self._target = (
            Network(
                problem.architecture, weights, learning.batch_size, problem.frames, problem.resting
            )
            for _ in range(2)
        )
        self._values = self._online.output.reshape(questions.actions, questions.count)
        self._networks = (
            self._online.layers,
            self._target.layers,
            np.concatenate([self._online.readout, self._target.readout]),
        )
        activity = np.zeros((1, self._online.layers[-1]["weights"]["columns"]), np.float32)
        self._activity = activity[0, : problem.architecture.layers()[-1].weight_shape[1]]
        self._arrays = {
            "observations": replay.observations,
            "state": replay.state,
            "next_state": replay.next_state,
            "action": replay.action,
            "cumulants": replay.cumulants,
            "terminal": replay.terminal,
            "discounts": questions.discount_of_each,
            "actions": questions.actions,
            "averages": questions.backup == "mean",
            "backups": np.zeros((len(replay.observations), questions.count), np.float32),
            "known": np.zeros(len(replay.observations), np.int64),
            "version": 1,
            "activity": activity,
            "places": np.zeros(learning.batch_size, np.int64),
            "step_size": learning.step_size,
            "decay": learning.rmsprop_decay,
            "epsilon": learning.rmsprop_epsilon,
        }
        self._state = records(STATE, self._arrays)

    def values(self, observation: Observation) -> Array:
        self._online(observation)
        return self._values

    def weights(self) -> Weights:
        return self._online.weights()

    def _update(self, batch: Array, newest: int) -> float:
        return update(self._state, *self._networks, batch, newest)

    def _move_target(self, share: float) -> None:
        move_target(self._state, *self._networks, share)

    def _take_activity(self) -> tuple[float, Array]:
        activity = float(self._state["summed_value"][0]), self._activity != 0
        self._state["summed_value"], self._activity[:] = 0, 0
        return activity


class CompiledBackend(Backend):
    def learner(self, problem: Problem, weights: Weights, rng: np.random.Generator) -> Learner:
        return CompiledLearner(problem, weights, rng)

    def function(self, architecture: Architecture, weights: Weights) -> Callable[[Array], Array]:
        return Network(architecture, weights)

"""The default back end: dense and convolutional ReLU stacks, compiled by Numba."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gvflab.arrays import Array, ArrayCache, Observation, Weights, padded_zeros
from gvflab.learners.architecture import Architecture
from gvflab.learners.compiled.layout import HEAD, STATE
from gvflab.learners.compiled.network import Function, Network, up_to_neck, whole_vectors
from gvflab.learners.compiled.passes import evaluate
from gvflab.learners.compiled.patches import Patches
from gvflab.learners.compiled.sleeping import sort_units
from gvflab.learners.compiled.target import move_target
from gvflab.learners.compiled.update import update
from gvflab.learners.compiled.views import Records
from gvflab.learners.learner import ADAM, Backend, Head, Learner, Problem


class CompiledLearner(Learner):
    def __init__(self, problem: Problem, weights: Weights, rng: np.random.Generator) -> None:
        architecture, learning = problem.architecture, problem.learning
        self._crowded = 0
        """If images come and go, the number at which those that replay has lost are forgotten."""
        observations, identify = self._table(problem)
        super().__init__(problem, rng, identify)
        source = self.replay.observations if observations is None else observations
        self._online, self._target = (
            Network(
                architecture, weights, source, learning.batch_size, bool(identify), problem.resting
            )
            for _ in range(2)
        )
        if self.replay.frames:
            self.replay.frames.followers.append(self._online.read_from)
            self.replay.frames.followers.append(self._target.read_from)
        self._depths = [n for n, layer in enumerate(self._online.shapes) if not layer.relu]
        self._values = [
            self._online.output(depth).reshape(head.spec.actions, -1)
            for depth, head in zip(self._depths, self.heads, strict=True)
        ]
        self._heads = Records(HEAD, *map(self._head, self._depths, self.heads))
        if learning.optimiser == "adam":
            momentum, decay, epsilon = ADAM
        else:
            momentum, decay, epsilon = 0, learning.rmsprop_decay, learning.rmsprop_epsilon
        state = {
            "online": self._online.record.table,
            "target": self._target.record.table,
            "heads": self._heads.table,
            "batches": self.batches,
            "state": self.replay.state,
            "next_state": self.replay.next_state,
            "action": self.replay.action,
            "terminal": self.replay.terminal,
            "probabilities": self.replay.probabilities,
            "extra_discount": self.replay.extra_discount,
            "double": learning.double_q,
            "huber": learning.loss == "huber",
            "prefetches": self.replay.holds_vectors,
            "step_size": problem.step_size,
            "decay": decay,
            "epsilon": epsilon,
            "momentum": momentum,
        }
        self._state = Records(STATE, state)

    def _table(self, problem: Problem) -> tuple[Array | Patches | None, Callable[..., int] | None]:
        """What holds the observations if replay does not, and how one is found there."""
        layers, frames = up_to_neck(problem.architecture), problem.frames
        if layers[0].kernel and frames is not None:
            patches = Patches(layers)
            return patches, list(map(patches.add, frames)).__getitem__
        if frames is not None:
            table = padded_zeros(frames.shape)
            table[...] = frames
            return table, int
        # Patches that overlap would take more memory than the images, if they did not repeat.
        if layers[0].kernel and layers[0].kernel <= layers[0].stride:
            self._patches = Patches(layers)
            self._crowded = problem.learning.replay_capacity
            self._ids = ArrayCache(self._patches.add)
            return self._patches, self._ids
        return None, None

    def _head(self, depth: int, head: Head) -> dict[str, Any]:
        spec = head.spec
        discounts, real = np.zeros((2, 1, whole_vectors(spec.count)), np.float32)
        discounts[0, : spec.count] = spec.discount_of_each
        real[0, : spec.count] = 1
        return {
            "depth": depth,
            "actions": spec.actions,
            "gvfs": spec.count,
            "expects": spec.backup == "expected",
            "weight": head.weight,
            "cumulants": head.cumulants,
            "discounts": discounts,
            "real": real,
            "targets": padded_zeros((self.learning.batch_size, real.size)),
        }

    def values(self, observation: Observation, head: int = 0) -> Array:
        evaluate(self._online.record.address, self.replay.locate(observation))
        return self._values[head]

    def weights(self) -> Weights:
        return self._online.weights()

    def _update(self, batch: int) -> float:
        if self._crowded and len(self._patches) > self._crowded:
            replay = self.replay
            states = np.array([replay.state, replay.next_state])
            replay.state[:], replay.next_state[:] = self._patches.keep(states)
            self._crowded = len(self._patches) + replay.capacity // 2 + 1
            self._ids.forget()
        if batch == 0:
            sort_units(self._online, self._target)
        return update(self._state.address, batch)

    def _move_target(self, share: float) -> None:
        move_target(self._target.record.address, self._online.record.address, share)

    def _take_activity(self) -> tuple[float, Array]:
        state = self._state.table
        layer = self._online.layers.fields[self._depths[0]]
        activity = float(state["summed_value"][0]), layer["live"][0, : layer["fan_in"]] != 0
        state["summed_value"] = 0
        layer["live"][:] = 0
        return activity


class CompiledBackend(Backend):
    def learner(self, problem: Problem, weights: Weights, rng: np.random.Generator) -> Learner:
        return CompiledLearner(problem, weights, rng)

    def function(self, architecture: Architecture, weights: Weights) -> Callable[[Array], Array]:
        return Function(architecture, weights)

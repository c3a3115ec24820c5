"""Holds a user's environment to its interface."""

from math import isfinite

import numpy as np

from gvflab.arrays import Array, ArrayCache, is_constant
from gvflab.environments.environment import Environment, Step
from gvflab.errors import UserError


class Checked(Environment):
    """Also copies each observation, unless it is constant, so that one array may serve them all."""

    def __init__(self, inner: Environment, name: str) -> None:
        self.inner, self.name = inner, name
        if not hasattr(inner, "actions") or len(getattr(inner, "shape", ())) not in (1, 3):
            raise UserError(
                f"The environment {self.name} must set `actions`, a number, and `shape`, either "
                "(features,) or (height, width, channels)."
            )
        self.actions, self.shape = int(inner.actions), tuple(inner.shape)
        self.sensed, self.periodic = inner.sensed, inner.periodic
        self._check = ArrayCache(self._refuse_if_wrong) if self.shape[1:] else self._refuse_if_wrong

    def reset(self, rng: np.random.Generator) -> Array:
        return self._checked(self.inner.reset(rng))

    def step(self, action: int) -> Step:
        step = self.inner.step(action)
        if not isinstance(step, tuple) or len(step) != 4:
            raise UserError(
                f"`step` of the environment {self.name} must return "
                "(observation, reward, terminal, truncated)."
            )
        if not isfinite(reward := float(np.asarray(step[1]).item())):
            raise UserError(f"The environment {self.name} returned a reward of {reward}.")
        return self._checked(step[0]), reward, bool(step[2]), bool(step[3])

    def _checked(self, observation: Array) -> Array:
        array = self.inner.array(observation)
        array = np.array(array, np.float32, order="C", copy=None if is_constant(array) else True)
        self._check(array)
        return array

    def _refuse_if_wrong(self, array: Array) -> None:
        if array.shape != self.shape:
            raise UserError(
                f"The environment {self.name} returned an observation of shape {array.shape}, "
                f"but its `shape` is {self.shape}."
            )
        if not np.isfinite(array).all():
            raise UserError(
                f"The environment {self.name} returned NaN or infinity in an observation."
            )

"""Holds a user's environment to its interface."""

from math import isfinite

import numpy as np

from gvflab.arrays import Array, ArrayCache, is_constant
from gvflab.environments.environment import Environment, Step
from gvflab.errors import UserError


class Checked(Environment):
    """An environment whose every answer is checked.

    Each observation is copied, unless it is constant, so the environment may reuse one array.
    """

    def __init__(self, inner: Environment, name: str) -> None:
        self.inner = inner
        self.name = name
        if not hasattr(inner, "actions") or len(getattr(inner, "shape", ())) not in (1, 3):
            raise UserError(
                f"The environment {self.name} must set `actions`, a number, and `shape`, either "
                "(features,) or (height, width, channels)."
            )
        self.actions = int(inner.actions)
        self.shape = tuple(inner.shape)
        self.sensed = inner.sensed
        self.periodic = inner.periodic
        self.registered = inner.registered
        is_image = len(self.shape) == 3
        self._check = ArrayCache(self._refuse_if_wrong) if is_image else self._refuse_if_wrong

    def allow(self, steps: int) -> None:
        self.inner.allow(steps)

    def scale_like(self, source: Environment) -> None:
        self.inner.scale_like(unchecked(source))

    def close(self) -> None:
        self.inner.close()

    def reset(self, rng: np.random.Generator) -> Array:
        return self._checked(self.inner.reset(rng))

    def step(self, action: int) -> Step:
        step = self.inner.step(action)
        if not isinstance(step, tuple) or len(step) != 4:
            raise UserError(
                f"`step` of the environment {self.name} must return "
                "(observation, reward, terminal, truncated)."
            )
        observation, reward, terminal, truncated = step
        reward = float(np.asarray(reward).item())
        if not isfinite(reward):
            raise UserError(f"The environment {self.name} returned a reward of {reward}.")
        return self._checked(observation), reward, bool(terminal), bool(truncated)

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
        # The sum of squares is far quicker to test, but can overflow.
        if not isfinite(np.vdot(array, array)) and not np.isfinite(array).all():
            raise UserError(
                f"The environment {self.name} returned NaN or infinity in an observation."
            )


def unchecked(environment: Environment) -> Environment:
    """The environment itself, without the checks that may be around it."""
    return environment.inner if isinstance(environment, Checked) else environment

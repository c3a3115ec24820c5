"""A frozen encoder, with its fixed centring and scale, and a task as seen through it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from gvflab.arrays import Array, ArrayCache, Observation, Weights
from gvflab.environments.environment import Environment, Step, play

Encode = Callable[[Array], Array]


@dataclass(frozen=True)
class Probe:
    size: int
    step_limit: int


def probe_features(
    environment: Environment, encode: Encode, probe: Probe, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Features of the probe set's states and of their successors.

    Half of the states come from uniform rollouts, and half from sticky ones.
    """

    def features(observation: Observation) -> Array:
        return encode(environment.array(observation)).copy()

    seen = ArrayCache(features) if environment.frames is None else cache(features)

    def rollouts(stickiness: float) -> Iterator[tuple[Array, Array]]:
        # Not the policies under study: editing one of those must not change the others' centring.
        action = int(rng.random() * environment.actions)

        def act(_: Observation) -> int:
            nonlocal action
            if rng.random() >= stickiness:
                action = int(rng.random() * environment.actions)
            return action

        while True:
            for s, _, _, s_next, _ in play(environment, act, probe.step_limit, rng):
                yield seen(s), seen(s_next)

    half = probe.size // 2
    pairs = np.array([*islice(rollouts(0), half), *islice(rollouts(0.9), probe.size - half)])
    return pairs[:, 0], pairs[:, 1]


@dataclass(frozen=True)
class Centring:
    """Each feature's mean and standard deviation on the probe set."""

    mean: Array
    deviation: Array

    @classmethod
    def of(cls, features: Array) -> Centring:
        precise = features.astype(np.float64)
        return cls(precise.mean(0).astype(np.float32), precise.std(0).astype(np.float32))

    def shift_and_scale(self, norm: float | None) -> tuple[Array, float]:
        """The two that centre features and give them a root-mean-square `norm`, if any."""
        if norm is None:
            return np.zeros_like(self.mean), 1.0
        spread = float(np.linalg.norm(self.deviation.astype(np.float64)))
        return self.mean, norm / spread if spread > 0 else 1.0


@dataclass(frozen=True)
class Frozen:
    encode: Encode
    centring: Centring
    weights: Weights

    def centred_weights(self, norm: float | None) -> Weights:
        """The weights that fine-tuning starts from: the encoder's, and its centring."""
        shift, scale = self.centring.shift_and_scale(norm)
        return self.weights | {"shift": shift, "scale": np.array(scale, np.float32)}


class Encoded(Environment):
    """A task whose observations are a frozen encoder's centred features."""

    def __init__(self, inner: Environment, encoder: Frozen, norm: float | None) -> None:
        self._inner = inner
        self._encode = encoder.encode
        centring = encoder.centring
        self._shift, scale = centring.shift_and_scale(norm)
        self._scale = np.full_like(self._shift, scale)  # NumPy is slower with a number.
        self.actions = inner.actions
        self.shape = self._shift.shape
        # Where a ReLU is off, its feature rests at the image of zero. Units that are nearly
        # always on are left out: going by way of zero would only cost them precision.
        often_off = centring.mean <= 3 * centring.deviation
        self.resting = np.where(often_off, -self._shift * self._scale, np.float32(0))
        if inner.frames is not None:
            self.frames = np.stack([self._features(frame) for frame in inner.frames])
        self._seen = ArrayCache(self._features) if len(inner.shape) == 3 else self._features

    def reset(self, rng: np.random.Generator) -> Observation:
        observation = self._inner.reset(rng)
        return self._seen(observation) if self.frames is None else observation

    def step(self, action: int) -> Step:
        step = self._inner.step(action)
        if self.frames is not None:
            return step
        observation, reward, terminal, truncated = step
        return self._seen(observation), reward, terminal, truncated

    def _features(self, observation: Array) -> Array:
        features: Array = self._encode(observation) - self._shift
        features *= self._scale
        return features

"""n-step returns, as an accumulator in front of replay."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from gvflab.arrays import Observation


class Transition(NamedTuple):
    """From an observation to the one k steps later."""

    observation: Observation
    action: int
    reward: float
    """``r₁ + γ r₂ + … + γ^(k-1) r_k``"""
    next_observation: Observation
    terminal: bool
    extra_discount: float = 1.0
    """``γ^(k-1)``, so that the value of `next_observation` is discounted by ``γ^k`` in all."""


class NStepAccumulator:
    """Joins each step with the n - 1 that follow it, or with as many as its episode has left.

    The returns are uncorrected: they take no account of exploratory actions on the way.
    """

    def __init__(self, n: int, discount: float) -> None:
        self._n = n
        self._discount = discount
        self._waiting = deque[Transition]()

    def add(self, step: Transition) -> Transition | None:
        """Take the episode's next step, and give the transition that it completes, if any."""
        self._waiting.append(step)
        if len(self._waiting) < self._n:
            return None
        return self._pop_oldest()

    def end_episode(self) -> Iterator[Transition]:
        """Give the shorter transitions that lead to the episode's last observation."""
        while self._waiting:
            yield self._pop_oldest()

    def _pop_oldest(self) -> Transition:
        reward = 0.0
        for step in reversed(self._waiting):
            reward = step.reward + self._discount * reward
        extra_discount = self._discount ** (len(self._waiting) - 1)
        last = self._waiting[-1]
        first = self._waiting.popleft()
        return Transition(
            first.observation,
            first.action,
            reward,
            last.next_observation,
            last.terminal,
            extra_discount,
        )

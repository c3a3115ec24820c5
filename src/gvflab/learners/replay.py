"""The replay buffer, which both back ends read."""

from collections.abc import Callable
from math import prod

import numpy as np

from gvflab.arrays import Array, Observation, padded_zeros
from gvflab.errors import UserError

MAX_BYTES = 32e9


def check_size(capacity: int, values: int) -> None:
    """`values` is the number of float32 that one transition holds."""
    if (size := 4 * capacity * values) > MAX_BYTES:
        raise UserError(
            f"Replay would take {size / 1e9:,.0f} GB for {capacity:,} transitions, and the limit "
            f"is {MAX_BYTES / 1e9:.0f} GB. Lower `replay_capacity`."
        )


class Replay:
    """The latest transitions, with their two states as indices.

    With `identify`, those are its ids. Without, each transition has two rows of `observations`.
    """

    def __init__(
        self,
        capacity: int,
        shape: tuple[int, ...],
        gvfs: tuple[int, int],
        actions: int,
        identify: Callable[[Observation], int] | None,
    ) -> None:
        """`gvfs` counts the discounts and the signals, and `actions` the probabilities."""
        rows = 0 if identify else 2
        check_size(capacity, prod(gvfs) + rows * prod(shape))
        self.capacity, self.added, self._identify = capacity, 0, identify
        self.observations = padded_zeros((rows * capacity + 1, *shape))
        self.state = rows * np.arange(capacity)
        self.next_state = self.state + rows // 2
        self.action, self.terminal = np.zeros((2, capacity), np.int64)
        self.reward = padded_zeros((capacity,))
        self.cumulants = padded_zeros((capacity, *gvfs))
        self.probabilities = padded_zeros((capacity, actions))
        """Of the GVFs' target policy, in the next state."""

    def add(
        self,
        observation: Observation,
        action: int,
        reward: float,
        next_observation: Observation,
        terminal: bool,
        signals: Array | None,
        probabilities: Array | None,
    ) -> None:
        """Store a transition in place of the oldest."""
        slot = self.added % self.capacity
        self.added += 1
        if self._identify:
            self.state[slot] = self._identify(observation)
            self.next_state[slot] = self._identify(next_observation)
        else:
            self.observations[2 * slot] = observation
            self.observations[2 * slot + 1] = next_observation
        self.action[slot] = action
        self.reward[slot] = reward
        self.terminal[slot] = int(terminal)
        if signals is not None:
            self.cumulants[slot] = signals
        if probabilities is not None:
            self.probabilities[slot] = probabilities

    def locate(self, observation: Observation) -> int:
        """An index for an observation that is not stored. It holds until the next call."""
        if self._identify:
            return self._identify(observation)
        self.observations[-1] = observation
        return 2 * self.capacity

    def draw(self, batches: Array, rng: np.random.Generator) -> None:
        """Fill it with slots, drawn uniformly with replacement: take one batch after each `add`.

        One call of the generator costs a fifth of an update, so many batches are drawn at once,
        each from the slots that will be filled when it is taken.
        """
        filled = np.minimum(self.added + np.arange(len(batches)), self.capacity)
        batches[...] = rng.random(batches.shape) * filled[:, None]

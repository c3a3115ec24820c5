"""The replay buffer, which both back ends read."""

from collections.abc import Callable
from math import prod

import numpy as np

from gvflab.arrays import Array, Observation, padded_zeros
from gvflab.errors import UserError

MAX_BYTES = 32e9


def check_size(capacity: int, values: int) -> None:
    """Refuse a replay buffer that is too large. One transition holds `values` float32 numbers."""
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
        self.capacity = capacity
        self.added = 0
        self._identify = identify
        self.observations = padded_zeros((rows * capacity + 1, *shape))
        self.state = rows * np.arange(capacity)
        self.next_state = self.state + rows // 2
        self.action = np.zeros(capacity, np.int64)
        self.reward = padded_zeros((capacity,))
        self.terminal = np.zeros(capacity, np.int64)
        self.extra_discount = np.ones(capacity, np.float32)
        """``γ^(k-1)`` for a transition that spans k steps."""
        self.cumulants = padded_zeros((capacity, *gvfs))
        self.probabilities = padded_zeros((capacity, actions))
        """The probabilities that the GVFs' target policy gives the actions in the next state."""

    def add(
        self,
        observation: Observation,
        action: int,
        reward: float,
        next_observation: Observation,
        terminal: bool,
        extra_discount: float | None = None,
        signals: Array | None = None,
        probabilities: Array | None = None,
    ) -> None:
        """Store a transition in place of the oldest. Give an optional part always, or never."""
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
        if extra_discount is not None:
            self.extra_discount[slot] = extra_discount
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

    def draw(self, batches: Array, added: Array, rng: np.random.Generator) -> None:
        """Fill each row of `batches` with slots, drawn uniformly with replacement.

        One call of the generator costs a fifth of an update, so many batches are drawn at once.
        `added` says how many transitions will have been added when each batch is taken.
        """
        filled = np.minimum(added, self.capacity)
        batches[...] = rng.random(batches.shape) * filled[:, None]

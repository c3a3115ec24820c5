"""The replay buffer, which both back ends read."""

from collections.abc import Callable
from math import prod

import numpy as np

from gvflab.arrays import Array, Observation, padded_zeros
from gvflab.errors import UserError
from gvflab.learners.frames import Frames

MAX_BYTES = 32e9


def stored_values(shape: tuple[int, ...], binary: bool) -> float:
    """The room that a transition's observations take in replay, in float32 numbers.

    A transition has two vectors of its own. An image is stored once, and a `binary` one as bits.
    """
    if len(shape) == 1:
        return 2 * shape[0]
    return prod(shape) / 32 if binary else prod(shape)


def check_size(capacity: int, values: float) -> None:
    """Refuse a replay buffer that is too large. One transition holds `values` float32 numbers."""
    if (size := 4 * capacity * values) > MAX_BYTES:
        raise UserError(
            f"Replay would take {size / 1e9:,.0f} GB for {capacity:,} transitions, and the limit "
            f"is {MAX_BYTES / 1e9:.0f} GB. Lower `replay_capacity`."
        )


class Replay:
    """The latest transitions, with their two states as indices.

    With `identify`, those are its ids. Without, they are rows of `observations`: a transition has
    two of its own if they are vectors, and shares them with its neighbours if they are images.
    """

    def __init__(
        self,
        capacity: int,
        shape: tuple[int, ...],
        gvfs: tuple[int, int],
        actions: int,
        identify: Callable[[Observation], int] | None,
        n_step: int,
    ) -> None:
        """`gvfs` counts the discounts and the signals, and `actions` the probabilities."""
        # Images count as binary until one is not.
        check_size(capacity, prod(gvfs) + (0 if identify else stored_values(shape, binary=True)))
        self.capacity = capacity
        self.added = 0
        self.state = np.zeros(capacity, np.int64)
        self.next_state = np.zeros(capacity, np.int64)
        self._identify = identify
        self.frames = None
        self.holds_vectors = not identify and len(shape) == 1
        if self.holds_vectors:
            self._vectors = padded_zeros((2 * capacity + 1, *shape))
            self.state[:] = 2 * np.arange(capacity)
            self.next_state[:] = self.state + 1
        elif not identify:
            widened = prod(gvfs) + stored_values(shape, binary=False)
            self.frames = Frames(capacity, shape, n_step, lambda: check_size(capacity, widened))
        self.action = np.zeros(capacity, np.int64)
        self.reward = padded_zeros((capacity,))
        self.terminal = np.zeros(capacity, np.int64)
        self.extra_discount = np.ones(capacity, np.float32)
        """``γ^(k-1)`` for a transition that spans k steps."""
        self.cumulants = padded_zeros((capacity, *gvfs))
        self.probabilities = padded_zeros((capacity, actions))
        """The probabilities that the GVFs' target policy gives the actions in the next state."""

    @property
    def observations(self) -> Array:
        """The memory that the indices point into, unless they are ids. It may hold packed bits."""
        return self.frames.rows if self.frames else self._vectors

    def observations_at(self, indices: Array) -> Array:
        """The observations at some indices that are not ids, as float32."""
        return self.frames.images(indices) if self.frames else self._vectors[indices]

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
        elif self.frames:
            self.state[slot], self.next_state[slot] = self.frames.add(observation, next_observation)
        else:
            self._vectors[2 * slot] = observation
            self._vectors[2 * slot + 1] = next_observation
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
        if self.frames:
            return self.frames.locate(observation)
        self._vectors[-1] = observation
        return 2 * self.capacity

    def draw(self, batches: Array, added: Array, rng: np.random.Generator) -> None:
        """Fill each row of `batches` with slots, drawn uniformly with replacement.

        One call of the generator costs a fifth of an update, so many batches are drawn at once.
        `added` says how many transitions will have been added when each batch is taken.
        """
        filled = np.minimum(added, self.capacity)
        batches[...] = rng.random(batches.shape) * filled[:, None]

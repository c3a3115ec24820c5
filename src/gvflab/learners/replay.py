"""The replay buffer, which both back ends read."""

from collections.abc import Iterator
from math import prod

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.errors import UserError

BATCHES_PER_DRAW = 256
MAX_BYTES = 32e9


def check_size(capacity: int, values: int) -> None:
    """`values` is the number of float32 that one transition holds."""
    if (size := 4 * capacity * values) > MAX_BYTES:
        raise UserError(
            f"Replay would take {size / 1e9:,.0f} GB for {capacity:,} transitions, and the limit "
            f"is {MAX_BYTES / 1e9:.0f} GB. Lower `replay_capacity`."
        )


class Replay:
    """The latest transitions. Their two states are rows of `observations`.

    With `frames`, the table of every possible observation, a state's id is its row. Without,
    each transition has two rows of its own.
    """

    def __init__(
        self, capacity: int, shape: tuple[int, ...], gvfs: tuple[int, int], frames: Array | None
    ) -> None:
        check_size(capacity, prod(gvfs) + 2 * prod(shape) * (frames is None))
        self.capacity = capacity
        self.added = 0
        self.tabulated = frames is not None
        self.observations = (
            np.zeros((2 * capacity, *shape), np.float32) if frames is None else frames
        )
        self.state = 2 * np.arange(capacity)
        self.next_state = self.state + 1
        self.action = np.zeros(capacity, np.int64)
        self.cumulants = np.zeros((capacity, *gvfs), np.float32)
        self.terminal = np.zeros(capacity, np.int64)

    def add(
        self,
        observation: Observation,
        action: int,
        cumulants: Array | float,
        next_observation: Observation,
        terminal: bool,
    ) -> int:
        """Store a transition in place of the oldest, and return its slot."""
        slot = self.added % self.capacity
        self.added += 1
        if self.tabulated:
            self.state[slot] = observation
            self.next_state[slot] = next_observation
        else:
            self.observations[2 * slot] = observation
            self.observations[2 * slot + 1] = next_observation
        self.action[slot] = action
        self.cumulants[slot] = cumulants
        self.terminal[slot] = terminal
        return slot

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[Array]:
        """Slots drawn uniformly with replacement: take one batch after each `add`.

        One call of the generator costs a fifth of an update, so many batches are drawn at once,
        each from the slots that will be filled when it is taken.
        """
        while True:
            filled = np.minimum(self.added + np.arange(BATCHES_PER_DRAW), self.capacity)
            yield from (rng.random((BATCHES_PER_DRAW, size)) * filled[:, None]).astype(np.int64)

"""The interface of a cumulant, built in or the user's own."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property

import numpy as np

from gvflab.arrays import Array, ArrayCache
from gvflab.environments.environment import Environment
from gvflab.errors import UserError
from gvflab.streams import stream

_given_rng: ContextVar[np.random.Generator] = ContextVar("rng")


@contextmanager
def giving_rng(rng: np.random.Generator) -> Iterator[None]:
    """A cumulant that is made within this gets `rng`, whatever arguments its class passes on."""
    token = _given_rng.set(rng)
    try:
        yield
    finally:
        _given_rng.reset(token)


class Cumulant(ABC):
    """The signals of a transition. Each gets a GVF for every discount.

    Draw all randomness from `self.rng`.
    """

    rng: np.random.Generator

    def __init__(self, environment: Environment, crop: int = 0, cell: int = 4) -> None:
        if not hasattr(self, "rng"):  # A subclass may have made its own.
            self.rng = _given_rng.get(stream("cumulant"))
        self.environment = environment
        self.crop = crop
        self.cell = cell
        self.pixels = len(environment.shape) == 3
        if self.pixels and min(environment.shape[:2]) <= 2 * crop:
            raise UserError(
                f"`crop: {crop}` leaves nothing of an image of shape {environment.shape}. "
                "Lower the task's `crop`."
            )

    @abstractmethod
    def __call__(self, observation: Array, action: int, next_observation: Array) -> Array:
        """A vector of the same length on every step. Add a parameter `reward` to be given that."""

    def sense(self, observation: Array) -> Array:
        """The paper's O: a vector's sensed part, or the mean of each cell of a cropped image.

        The last cells of a row or column may be smaller. Three channels are colours, which are
        averaged. Otherwise each channel of a cell is a signal.
        """
        if not self.pixels:
            return observation[self.environment.sensed]
        return self._cells(observation).copy()

    @cached_property
    def _cells(self) -> ArrayCache[Array]:
        return ArrayCache(self._cell_means)

    @cached_property
    def _averaging(self) -> tuple[Array, Array]:
        """The matrices A and B for which A·X·B holds the signals of a cropped image.

        X has a row for each row of pixels, with each pixel's channels side by side.
        """
        height, width, channels = self.environment.shape
        rows = _cell_weights(height - 2 * self.crop, self.cell)
        columns = _cell_weights(width - 2 * self.crop, self.cell)
        of_channels = np.full((3, 1), 1 / 3) if channels == 3 else np.eye(channels)
        return rows.astype(np.float32), np.kron(columns.T, of_channels).astype(np.float32)

    def _cell_means(self, observation: Array) -> Array:
        crop, cell = self.crop, self.cell
        inside = observation[crop : len(observation) - crop, crop : observation.shape[1] - crop]
        height, width, channels = inside.shape
        if channels in (1, 3) and height % cell == width % cell == 0:
            # The products below would round differently, and so change the paper's results.
            means = inside.reshape(height // cell, cell, width // cell, -1).mean(axis=(1, 3))
            return np.ravel(means)
        A, B = self._averaging
        signals: Array = A.dot(inside.reshape(height, -1)).dot(B).ravel()
        return signals


def _cell_weights(pixels: int, cell: int) -> Array:
    """Each pixel's share in the mean of each cell, along one side, as (cells, pixels)."""
    cell_of_pixel = np.arange(pixels) // cell
    members = cell_of_pixel == np.unique(cell_of_pixel)[:, None]
    return np.asarray(members / members.sum(axis=1, keepdims=True))

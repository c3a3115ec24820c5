"""The interface of a cumulant, built in or the user's own."""

from abc import ABC, abstractmethod
from functools import cached_property

from gvflab.arrays import Array, ArrayCache
from gvflab.environments.environment import Environment
from gvflab.errors import UserError


class Cumulant(ABC):
    """The signals of a transition. Each gets a GVF for every discount."""

    def __init__(self, environment: Environment, crop: int = 0, cell: int = 4) -> None:
        self.environment, self.crop, self.cell = environment, crop, cell
        self.pixels = len(environment.shape) == 3
        if self.pixels and min(environment.shape[:2]) - 2 * crop < cell:
            raise UserError(
                f"`crop: {crop}` leaves no cell of {cell} pixels in an image of shape "
                f"{environment.shape}. Lower the task's `crop` or `cell`."
            )

    @abstractmethod
    def __call__(self, observation: Array, action: int, next_observation: Array) -> Array:
        """A vector of the same length on every step. Add a parameter `reward` to be given that."""

    def sense(self, observation: Array) -> Array:
        """The paper's O: a vector's sensed part, or the mean of each cell of a cropped image."""
        if not self.pixels:
            return observation[self.environment.sensed]
        return self._cells(observation).copy()

    @cached_property
    def _cells(self) -> ArrayCache[Array]:
        return ArrayCache(self._cell_means)

    def _cell_means(self, observation: Array) -> Array:
        crop, cell = self.crop, self.cell
        rows, columns = ((side - 2 * crop) // cell for side in observation.shape[:2])
        inside = observation[crop : crop + rows * cell, crop : crop + columns * cell]
        means: Array = inside.reshape(rows, cell, columns, -1).mean(axis=(1, 3))
        return means.ravel()

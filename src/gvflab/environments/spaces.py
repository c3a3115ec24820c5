"""From an observation of any Gymnasium space to the array that a network sees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from gvflab.arrays import Array
from gvflab.errors import UserError

MOST_COLOURS = 4
Bounds = Sequence[Sequence[float]]


class Viewer:
    """An image is scaled to [0, 1], with its channels last. Anything else is flattened as Gymnasium
    does it, and its real values are scaled to [-1, 1]. A value with no bounds is left as it is.
    """

    def __init__(
        self, id: str, space: Space[Any], bounds: Bounds | None, layout: str | None
    ) -> None:
        self._id, self._space = id, space
        self._layout = layout or _layout(id, space)
        if self._layout == "vector":
            low, high = _limits(id, space)
        elif isinstance(space, spaces.Box) and len(space.shape) in (2, 3):
            low, high = map(self._as_image, _box_limits(space))
        else:
            raise UserError(f"{id} has the space {space}, which is no image. Remove `layout`.")
        self.shape = low.shape
        if bounds is not None:
            if len(bounds) != 1 and (len(bounds),) != self.shape:
                raise UserError(
                    f"{id} has observations of shape {self.shape}, but `bounds` lists "
                    f"{len(bounds)} pairs. Give one [low, high] for all values, or one for each "
                    "value of a vector."
                )
            low, high = np.array(bounds, float).T
        usable, vector = np.isfinite(low) & np.isfinite(high) & (low < high), len(self.shape) == 1
        low, high = np.where(usable, low, -1 if vector else 0), np.where(usable, high, 1)
        zero = (low + high) / 2 if vector else low
        self._zero, self._unit = zero.astype(np.float32), (high - zero).astype(np.float32)

    def __call__(self, observation: Any) -> Array:
        if isinstance(self._space, spaces.Box):
            raw = np.asarray(observation, np.float32)
            if raw.shape != self._space.shape:
                raise UserError(
                    f"The environment {self._id} returned an observation of shape {raw.shape}, but "
                    f"its space has the shape {self._space.shape}."
                )
            self.raw = raw.ravel() if self._layout == "vector" else self._as_image(raw)
        else:
            self.raw = np.asarray(spaces.flatten(self._space, observation), np.float32)
            if self.raw.shape != self.shape:
                raise UserError(
                    f"The environment {self._id} returned an observation of {self.raw.size} "
                    f"values, but its space has {self.shape[0]}."
                )
        scaled: Array = (self.raw - self._zero) / self._unit
        return scaled

    def _as_image(self, array: Array) -> Array:
        if array.ndim == 2:
            return array[..., None]
        return np.moveaxis(array, 0, -1) if self._layout == "channels_first" else array


def _layout(id: str, space: Space[Any]) -> str:
    """Channels are the axis that is short, or that differs from a square."""
    if not isinstance(space, spaces.Box) or len(space.shape) not in (2, 3):
        return "vector"
    if len(space.shape) == 2:
        return "channels_last"
    a, b, c = space.shape
    first, last = a <= MOST_COLOURS < c or b == c != a, c <= MOST_COLOURS < a or a == b != c
    if first == last:
        raise UserError(
            f"{id} has observations of shape {space.shape}, whose channels may be first or last. "
            "Set the task's `layout` to channels_first, channels_last or vector."
        )
    return "channels_first" if first else "channels_last"


def _limits(id: str, space: Space[Any]) -> tuple[Array, Array]:
    """Of each flattened value. One-hot and binary values need no scaling, so they get none."""
    if isinstance(space, spaces.Box):
        low, high = _box_limits(space)
        return low.ravel(), high.ravel()
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        low, high = np.concatenate([_limits(id, part) for part in parts], axis=1)
        return low, high
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        raise UserError(
            f"{id} has a {type(space).__name__} in its observation space, which is not a fixed "
            "number of values. Register it with a wrapper that drops or encodes that part."
        )
    unbounded = np.full(spaces.flatdim(space), np.inf)
    return -unbounded, unbounded


def _box_limits(space: spaces.Box) -> tuple[Array, Array]:
    """Many spaces write "unbounded" as the largest number of a wide type."""
    low, high = (np.array(each, float) for each in (space.low, space.high))
    for limit in low, high:
        limit[(np.abs(limit) > 1e18) | np.isin(np.abs(limit), [2**31 - 1, 2**31, 2**32 - 1])] = (
            np.inf
        )
    return low, high

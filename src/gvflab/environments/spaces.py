"""From an observation of any Gymnasium space to the array that a network sees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from gvflab.arrays import Array
from gvflab.errors import UserError

MOST_COLOURS = 4
Bounds = Sequence[float] | Sequence[Sequence[float]]
"""One [low, high] for all values, or one for each value of a vector."""


class Viewer:
    """Turns an environment's observations into what its network sees.

    An image is scaled to [0, 1], with its channels last. Anything else is flattened as Gymnasium
    does it, and its real values are scaled to [-1, 1]. A value with no bounds is left as it is.
    """

    raw: Array
    """The latest observation, in its final shape but not yet scaled."""

    def __init__(
        self, id: str, space: Space[Any], bounds: Bounds | None, layout: str | None
    ) -> None:
        self._id = id
        self.space = space
        self._box = space if isinstance(space, spaces.Box) else None
        self._layout = layout or _layout(id, space)
        if self._layout == "vector":
            low, high = _limits(id, space)
        elif self._box is not None and len(self._box.shape) in (2, 3):
            low, high = map(self._as_image, _box_limits(self._box))
        else:
            raise UserError(f"{id} has the space {space}, which is no image. Remove `layout`.")
        self.shape = low.shape
        self._has_own_bounds = bounds is not None
        if bounds is not None:
            low, high = self._given_limits(bounds)

        self.bounded: Array = np.isfinite(low) & np.isfinite(high) & (low < high)
        high = np.where(self.bounded, high, 1)
        if self._layout == "vector":
            zero = (np.where(self.bounded, low, -1) + high) / 2
        else:
            zero = np.where(self.bounded, low, 0)
        self._set_scaling(zero.astype(np.float32), (high - zero).astype(np.float32))

    def __call__(self, observation: Any) -> Array:
        if self._box is not None:
            raw = np.array(observation, np.float32)
            if raw.shape != self._box.shape:
                raise UserError(
                    f"The environment {self._id} returned an observation of shape {raw.shape}, but "
                    f"its space has the shape {self._box.shape}."
                )
            self.raw = raw.ravel() if self._layout == "vector" else self._as_image(raw)
        else:
            self.raw = np.array(spaces.flatten(self.space, observation), np.float32)
            if self.raw.shape != self.shape:
                raise UserError(
                    f"The environment {self._id} returned an observation of {self.raw.size} "
                    f"values, but its space has {self.shape[0]}."
                )
        if self._already_scaled:
            return self.raw
        scaled: Array = (self.raw - self._zero) / self._unit
        return scaled

    def scale_like(self, source: Viewer) -> None:
        """From now on, show each value as `source` would show the same value."""
        if source.shape != self.shape:
            raise UserError(
                f"`pretrain_on`: {source._id} has observations of shape {source.shape} there, and "
                f"{self._id} of shape {self.shape}. One encoder cannot read both."
            )
        if self._is_in_bytes() != source._is_in_bytes():
            return  # 255 in one image is what 1 is in the other.
        same = np.array_equal([self._zero, self._unit], [source._zero, source._unit])
        if self._has_own_bounds and not same:
            raise UserError(
                f"The `bounds` of {self._id} differ from those of {source._id}, on which its "
                "encoder is pre-trained. An encoder must see one scaling, so give both the same."
            )
        self.bounded = source.bounded
        self._set_scaling(source._zero, source._unit)

    def _set_scaling(self, zero: Array, unit: Array) -> None:
        self._zero = zero
        self._unit = unit
        self._already_scaled = not zero.any() and bool((unit == 1).all())

    def _is_in_bytes(self) -> bool:
        """Whether it is an image whose space runs to 255."""
        if self._box is None or self._layout == "vector":
            return False
        return bool((self._box.high == 255).all())

    def _given_limits(self, bounds: Bounds) -> tuple[Array, Array]:
        pairs = np.array(bounds, float, ndmin=2)
        if len(pairs) != 1 and (len(pairs),) != self.shape:
            raise UserError(
                f"{self._id} has observations of shape {self.shape}, but `bounds` lists "
                f"{len(pairs)} pairs. Give one [low, high] for all values, or one for each "
                "value of a vector."
            )
        low, high = pairs.T
        return np.broadcast_to(low, self.shape), np.broadcast_to(high, self.shape)

    def _as_image(self, array: Array) -> Array:
        if array.ndim == 2:
            return array[..., None]
        return np.moveaxis(array, 0, -1) if self._layout == "channels_first" else array


def _layout(id: str, space: Space[Any]) -> str:
    """The layout that a space suggests. Channels are the short axis, or the one beside a square."""
    if not isinstance(space, spaces.Box) or len(space.shape) not in (2, 3):
        return "vector"
    if len(space.shape) == 2:
        return "channels_last"
    a, b, c = space.shape
    first = a <= MOST_COLOURS < c or b == c != a
    last = c <= MOST_COLOURS < a or a == b != c
    if first == last:
        raise UserError(
            f"{id} has observations of shape {space.shape}, whose channels may be first or last. "
            "Set the task's `layout` to channels_first, channels_last or vector."
        )
    return "channels_first" if first else "channels_last"


def _limits(id: str, space: Space[Any]) -> tuple[Array, Array]:
    """The bounds of each flattened value. One-hot and binary values need none, and get none."""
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
    """A box's bounds. Many spaces write "unbounded" as the largest number of a wide type."""
    low, high = (np.array(each, float) for each in (space.low, space.high))
    for limit in low, high:
        size = np.abs(limit)
        limit[(size > 1e18) | np.isin(size, [2**31 - 1, 2**31, 2**32 - 1])] = np.inf
    return low, high

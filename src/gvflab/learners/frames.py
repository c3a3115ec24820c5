"""Replay's images, each held once, and in a bit for each value while they are binary."""

from collections import deque
from collections.abc import Callable
from math import ceil, prod

import numpy as np

from gvflab.arrays import Array, padded_zeros

SPARE_ROW = 0
"""The row for an image that is looked at and not stored."""


class Frames:
    """The images of the latest `capacity` transitions, as `rows`.

    One transition's next image is the very array with which a later one starts, at most `n_step`
    transitions on, and the two share a row. Rows are reused before fresh ones are taken, and the
    system provides no memory for those that are never written.
    """

    def __init__(
        self, capacity: int, shape: tuple[int, ...], n_step: int, check_room: Callable[[], None]
    ) -> None:
        """`check_room` raises an error if there is no room for images that are not binary."""
        self._check_room = check_room
        self._lifetime = capacity + n_step
        """The transitions after which no stored one can still refer to a row."""
        self._shape = shape
        self.binary = True
        self.rows = padded_zeros((2 * self._lifetime + 1, ceil(prod(shape) / 8)), np.uint8)
        """Packed bits, the lowest first, until an image is not binary, and float32 from then on."""
        self.rows_used = 1
        self.followers: list[Callable[[Array], None]] = []
        """They are given the new `rows` when those have been widened to float32."""
        self._free: list[int] = []
        self._taken = deque[list[int]]()
        """The rows that each transition took, oldest first."""
        self._recent = deque[list[tuple[Array, int]]](maxlen=n_step)
        """The images that each of the latest transitions stored, with their rows."""

    def add(self, image: Array, next_image: Array) -> list[int]:
        """Store a transition's two images, as far as they are new, and give their rows."""
        if len(self._taken) == self._lifetime:
            self._free += self._taken.popleft()
        rows, stored = [], []
        for each in image, next_image:
            row = self._recent_row(each)
            if row is None:
                row = self._take_row()
                self._write(row, each)
                stored.append((each, row))
            rows.append(row)
        self._recent.append(stored)
        self._taken.append([row for _, row in stored])
        return rows

    def locate(self, image: Array) -> int:
        """A row with this image, which holds it until the next call."""
        row = self._recent_row(image)
        if row is None:
            row = SPARE_ROW
            self._write(row, image)
        return row

    def images(self, rows: Array) -> Array:
        """The images in these rows, as float32."""
        held: Array = self.rows[rows]
        if not self.binary:
            return held
        bits = np.unpackbits(held, axis=1, count=prod(self._shape), bitorder="little")
        return bits.reshape(-1, *self._shape).astype(np.float32)

    def _recent_row(self, image: Array) -> int | None:
        for stored in self._recent:
            for known, row in stored:
                if known is image:
                    return row
        return None

    def _take_row(self) -> int:
        if self._free:
            return self._free.pop()
        self.rows_used += 1
        return self.rows_used - 1

    def _write(self, row: int, image: Array) -> None:
        if self.binary:
            bits = image.astype(np.bool_)
            # Comparing bytes is several times as fast as comparing arrays of this size.
            if bits.astype(image.dtype).tobytes() == image.tobytes():
                self.rows[row] = np.packbits(bits, bitorder="little")
                return
            self._widen()
        self.rows[row] = image

    def _widen(self) -> None:
        self._check_room()
        held = self.images(np.arange(self.rows_used))
        self.binary = False
        self.rows = padded_zeros((len(self.rows), *self._shape))
        self.rows[: self.rows_used] = held
        for follow in self.followers:
            follow(self.rows)

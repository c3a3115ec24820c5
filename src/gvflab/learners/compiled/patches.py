"""Images as a graph of distinct patches, so that each is stored once and convolved once a batch.

A *node* of a layer is one position's output, and its *taps* are the nodes below that it reads.
The first dense layer has one position, which reads the whole map below, so its nodes are the
images. Equal patches share a node: a grid world with 15 kinds of tile has 15 in its first layer.
"""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gvflab.arrays import Array, padded_zeros
from gvflab.learners.architecture import Layer


def windows(layer: Layer) -> Array:
    """For each position of a layer, the positions below that it reads: (positions, taps)."""
    below = np.arange(prod(layer.input[:-1])).reshape(layer.input[:-1] or (1, 1))
    window = below.shape if layer.kernel is None else (layer.kernel, layer.kernel)
    every = sliding_window_view(below, window)[:: layer.stride, :: layer.stride]
    return every.reshape(-1, prod(window)).copy()


class Nodes:
    """Distinct rows, numbered as they are first seen."""

    def __init__(self, width: int, dtype: type) -> None:
        self.rows = padded_zeros((64, width), dtype)
        self.ids: dict[bytes, int] = {}

    def add(self, rows: Array) -> Array:
        """The id of each of these rows."""
        ids = self.ids
        known = len(ids)
        keys = rows.view(f"V{rows[0].nbytes}").ravel().tolist()
        found = np.array([ids.setdefault(key, len(ids)) for key in keys])
        if len(ids) > len(self.rows):
            old = self.rows
            self.rows = padded_zeros((2 * len(ids), rows.shape[1]), rows.dtype)
            self.rows[:known] = old[:known]
        if len(ids) > known:
            self.rows[found] = rows
        return found


class Patches:
    def __init__(self, layers: Sequence[Layer]) -> None:
        """`layers` are the convolutions, and the dense layer above them."""
        self._windows = list(map(windows, layers))
        self.tables = [Nodes(prod(layers[0].weight_shape[1:]), np.float32)]
        self.tables += [Nodes(taps.shape[1], np.int64) for taps in self._windows[1:]]
        self.followers: list[Callable[[], None]] = []
        """Called when a table has moved in memory."""

    def __len__(self) -> int:
        return len(self.tables[-1].ids)

    def add(self, image: Array) -> int:
        below = np.asarray(image, np.float32).reshape(-1, image.shape[-1])
        room = sum(len(table.rows) for table in self.tables)
        for table, taps in zip(self.tables, self._windows, strict=True):
            below = table.add(below.take(taps, axis=0).reshape(len(taps), -1))
        if sum(len(table.rows) for table in self.tables) > room:
            for follow in self.followers:
                follow()
        return int(below[0])

    def keep(self, images: Array) -> Array:
        """Forget all but these images, and give their new ids."""
        return self._keep(len(self.tables) - 1, images)

    def _keep(self, depth: int, nodes: Array) -> Array:
        table = self.tables[depth]
        kept, renumbered = np.unique(nodes, return_inverse=True)
        table.ids.clear()
        table.add(self._keep(depth - 1, table.rows[kept]) if depth else table.rows[kept])
        return renumbered

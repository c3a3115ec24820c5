"""Forward and backward through a network's ReLU layers, over the nodes that a batch needs."""

from typing import Any

import numpy as np
from numba import int64

from gvflab.jit import cached, inner
from gvflab.learners.compiled import affine, layout, readout, strips, vector, views
from gvflab.learners.compiled.layout import Layers, Readouts
from gvflab.learners.compiled.vector import LANES, load, store, zeros
from gvflab.learners.compiled.views import floats, integer_list, integers

CALLEES = (__name__, *(each.__name__ for each in (affine, layout, readout, strips, vector, views)))


@inner
def claim(layer: Any, node: int) -> int:
    """The row that holds a node in this batch, added if it is new.

    The two lists vouch for each other, so ``layer.count = 0`` empties them.
    """
    nodes, rows = integer_list(layer.nodes), integer_list(layer.rows)
    row: int = rows[np.uint64(node)]
    if row >= layer.count or nodes[np.uint64(row)] != node:
        row = layer.count
        nodes[np.uint64(row)], rows[np.uint64(node)] = node, row
        layer.count += 1
    return row


@inner
def present(layers: Any, observations: Any, index: int) -> int:
    """Add ``observations[index]`` to the batch, and return the row of its output."""
    first, last = layers[0], layers[-1]
    if first.tabulated:
        return claim(last, index)
    row, source, resting = last.count, floats(first.source), floats(first.resting)
    size = observations.shape[1]
    if first.resting.columns < size:  # An image, which has no resting values.
        for i in range(size):
            source[row, i] = observations[index, i]
        return claim(last, row)
    whole, one = size - size % LANES, zeros(LANES)
    for i in range(0, whole, LANES):
        store(source, row, i, load(observations, index, i, one) - load(resting, 0, i, one))
    for i in range(whole, size):
        source[row, i] = observations[index, i] - resting[0, i]
    return claim(last, row)


@inner
def _select(layers: Any) -> None:
    """From the outputs down, claim the nodes that are read, and note where each tap starts."""
    for depth in range(len(layers) - 1, -1, -1):
        layer, below = layers[depth], layers[depth - 1]
        taps, nodes = integers(layer.taps), integer_list(layer.nodes)
        starts = integers(layer.starts)
        if depth > 0:
            below.count = 0
        for row in range(layer.count):
            for tap in range(taps.shape[1]):
                read = taps[np.uint64(nodes[row]), tap]
                starts[row, tap] = claim(below, read) * below.y.columns if depth > 0 else read


@inner
def _gather(layer: Any) -> None:
    """Lay each row's taps side by side in `x`, which makes a convolution a dense layer."""
    x, source, starts = floats(layer.x), floats(layer.source), integers(layer.starts)
    flat, run = source.reshape(-1), layer.fan_in // starts.shape[1]
    whole = run - run % LANES
    for row in range(layer.count):
        for tap in range(starts.shape[1]):
            start = starts[row, tap]
            for i in range(0, whole, LANES):
                store(x, row, tap * run + i, load(source, 0, start + i, zeros(LANES)))
            for i in range(whole, run):
                x[row, np.uint64(tap * run + i)] = flat[np.uint64(start + i)]


@inner
def _scatter(layer: Any, below: Any) -> None:
    """The reverse of `_gather`, for gradients: a node sums those of all its readers."""
    dx, dy, starts = floats(layer.dx), floats(below.dy), integers(layer.starts)
    flat, run = dy.reshape(-1), layer.fan_in // starts.shape[1]
    whole, one = run - run % LANES, zeros(LANES)
    strips.clear(dy, below.count)
    for row in range(layer.count):
        for tap in range(starts.shape[1]):
            start = starts[row, tap]
            for i in range(0, whole, LANES):
                both = load(dy, 0, start + i, one) + load(dx, row, tap * run + i, one)
                store(dy, 0, start + i, both)
            for i in range(whole, run):
                flat[start + i] += dx[row, tap * run + i]


@inner
def forward(layers: Any) -> None:
    _select(layers)
    for layer in layers:
        if layer.gathers:
            _gather(layer)
        affine.forward(layer)


@inner
def descend(layers: Any, rule: Any) -> None:
    """Carry the last layer's `dy` down, and step each layer once its weights have been read."""
    for depth in range(len(layers) - 1, -1, -1):
        if depth > 0:
            affine.backward(layers[depth])
            if layers[depth].gathers:
                _scatter(layers[depth], layers[depth - 1])
        affine.descend(layers[depth], rule)


@cached(*CALLEES, types=(Layers, Readouts, int64))
def evaluate(layers: Any, readouts: Any, index: int) -> None:
    """The whole network on one observation: this row of the first layer's `source`."""
    layers[-1].count = 0
    present(layers, floats(layers[0].source), index)
    forward(layers)
    readout.predict(readouts[0], layers[-1], np.int64(0), np.int64(0), readouts[0].outputs.rows)

"""Forward and backward through a network's layers, over the nodes that a batch needs."""

from typing import Any

import numpy as np
from numba import int64

from gvflab.jit import cached, inline, inner
from gvflab.learners.compiled import affine, layer_norm, layout, tiles, vector, views
from gvflab.learners.compiled.layout import layers_of, network_at
from gvflab.learners.compiled.vector import LANES, load, load_bits, store, where_above, zeros
from gvflab.learners.compiled.views import floats, integer_list, integers, packed_bits

CALLEES = (
    __name__,
    *(each.__name__ for each in (affine, layer_norm, layout, tiles, vector, views)),
)


@inline
def _claim(nodes: Any, rows: Any, count: Any, node: int) -> tuple[Any, Any]:
    """The row that holds a node in this batch, added if it is new, and the count of rows after.

    The two lists vouch for each other, so a count of 0 empties them. It has no branch, since
    none could be predicted.
    """
    row = min(rows[np.uint64(node)], count)
    nodes[np.uint64(count)] = node
    row = row if nodes[np.uint64(row)] == node else count
    rows[np.uint64(node)] = row
    return row, count + (row == count)


@inner
def _select(layer: Any, below: Any) -> None:
    """Claim the nodes below that this layer's rows read, and note where each tap starts."""
    taps, own, starts = integers(layer.taps), integer_list(layer.nodes), integers(layer.starts)
    nodes, rows, width = integer_list(below.nodes), integer_list(below.rows), below.y.columns
    count = np.int64(0)
    for row in range(layer.count):
        node = np.uint64(own[row])
        for tap in range(taps.shape[1]):
            read, count = _claim(nodes, rows, count, taps[node, tap])
            starts[row, tap] = read * width
    below.count = count


@inner
def _present(network: Any, size: int) -> None:
    """Make a batch of the first `size` observations in `places`, and put their rows there."""
    layers, places = layers_of(network.layers), integer_list(network.places)
    first, neck = layers[0], layers[network.neck]
    count = np.int64(0)
    nodes, rows = integer_list(neck.nodes), integer_list(neck.rows)
    for b in range(size):
        if network.repeats:
            places[b], count = _claim(nodes, rows, count, places[b])
        else:
            nodes[b] = places[b]
            places[b] = b
            count += 1
    for layer in layers:
        layer.count = count * layer.positions
    if network.shares:
        for depth in range(network.neck, 0, -1):
            _select(layers[depth], layers[depth - 1])
    taps = integers(first.taps)
    starts = integers(first.starts)
    owners = integer_list(network.owners)
    values_per_row = 8 * first.source.columns if first.binary else first.source.columns
    for n in range(first.count // len(taps)):
        start = owners[n] * values_per_row
        for position in range(len(taps)):
            for tap in range(taps.shape[1]):
                starts[np.uint64(n * len(taps) + position), tap] = start + taps[position, tap]


@inner
def _gather(layer: Any) -> None:
    """Lay each row's taps side by side in `x`, which makes a convolution a dense layer.

    It copies whole vectors. What runs past a tap is overwritten by the next, or never read.
    """
    x, source, starts = floats(layer.x), floats(layer.source), integers(layer.starts)
    gain, offset = layer.gain, floats(layer.offset)
    zero = zeros(1, LANES)
    run = layer.fan_in // starts.shape[1]
    for row in range(layer.count):
        for tap in range(starts.shape[1]):
            start = starts[row, tap]
            for i in range(0, run, LANES):
                gathered = gain * load(source, 0, start + i, zero) - load(offset, 0, i, zero)
                store(x, row, tap * run + i, gathered)


@inner
def _gather_binary(layer: Any) -> None:
    """`_gather` from binary images, which need no gain or offset."""
    x, source, starts = floats(layer.x), packed_bits(layer.source), integers(layer.starts)
    run = layer.fan_in // starts.shape[1]
    for row in range(layer.count):
        for tap in range(starts.shape[1]):
            start = starts[row, tap]
            for i in range(0, run, LANES):
                store(x, row, tap * run + i, load_bits(source, start + i))


@inner
def _scatter(layer: Any, below: Any) -> None:
    """The reverse of `_gather`, for gradients: a node sums those of all its readers.

    What runs past a tap lands in the padding below, where `y` is 0.
    """
    dx, dy, starts = floats(layer.dx), floats(below.dy), integers(layer.starts)
    gain = layer.gain
    y = floats(below.y)
    zero = zeros(1, LANES)
    run = layer.fan_in // starts.shape[1]
    tiles.clear(dy, below.count)
    for row in range(layer.count):
        for tap in range(starts.shape[1]):
            start = starts[row, tap]
            for i in range(0, run, LANES):
                both = load(dy, 0, start + i, zero) + gain * load(dx, row, tap * run + i, zero)
                store(dy, 0, start + i, where_above(load(y, 0, start + i, zero), 0, both, 0))


@inner
def forward(network: Any, size: Any) -> None:
    _present(network, size)
    for layer in layers_of(network.layers):
        if layer.binary:
            _gather_binary(layer)
        elif layer.gathers:
            _gather(layer)
        affine.forward(layer)
        if layer.layer_norm:
            layer_norm.forward(layer)


@inner
def descend(network: Any, rule: Any) -> None:
    """Carry the output layers' `dy` down, and step each layer once its weights have been read."""
    layers = layers_of(network.layers)
    for depth in range(len(layers) - 1, -1, -1):
        if layers[depth].layer_norm:
            layer_norm.descend(layers[depth], rule)
        if depth > 0:
            affine.backward(layers[depth])
            if layers[depth].gathers:
                _scatter(layers[depth], layers[depth - 1])
        affine.descend(layers[depth], rule)


@cached(*CALLEES, types=(int64, int64))
def evaluate(address: int, index: int) -> None:
    """The whole network on one observation. Its outputs are in the first row."""
    network = network_at(address)
    integer_list(network.places)[0] = index
    forward(network, np.int64(1))

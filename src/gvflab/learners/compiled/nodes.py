"""Which nodes a batch needs in each layer, so that equal ones are worked out only once.

A *node* is one position's output in a layer, and its *taps* are the nodes below that it reads. In
a network that has `Patches`, those number the nodes. In any other, the node of the batch's
observation b at position p is ``b * positions + p``.
"""

from typing import Any

import numpy as np

from gvflab.arrays import CACHE_LINE
from gvflab.jit import inline, inner
from gvflab.learners.compiled.layout import layers_of
from gvflab.learners.compiled.vector import bits_at, prefetch
from gvflab.learners.compiled.views import integer_list, integers, masks, packed_bits

BITS_PER_KEY = 56
"""The most bits that one load of eight bytes holds, wherever in a byte they start."""
HASH_BITS = 12
GOLDEN = np.uint64(0x9E3779B97F4A7C15).view(np.int64)
"""The multiplier of Fibonacci hashing."""


@inline
def _number(items: Any, size: Any, distinct: Any, count: Any, layer: Any) -> Any:
    """Add the distinct ones among `size` nodes of a layer to the `count` that `distinct` holds.

    Each item is replaced by its index there. Returns the new count. The loops have no branch,
    since none could be predicted.
    """
    earliest, indices = integer_list(layer.earliest), integer_list(layer.indices)
    for n in range(size - 1, -1, -1):
        earliest[np.uint64(items[np.uint64(n)])] = n
    for n in range(size):
        item = items[n]
        first = earliest[np.uint64(item)]
        distinct[np.uint64(count)] = item
        indices[n] = count
        items[n] = indices[np.uint64(first)]
        count += first == n
    return count


@inline
def _slot(mixed: Any) -> Any:
    return np.uint64(mixed) >> np.uint64(64 - HASH_BITS)


@inner
def _match_patches(layer: Any, observations: Any, count: Any) -> None:
    """Give each node of a convolution of binary images a `twin`, which reads an equal patch.

    It is the first node whose patch has the same hash, if the two are equal, and else the node
    itself. A patch is compared as a few integers, its `keys`.
    """
    source, pieces = packed_bits(layer.source), integers(layer.pieces)
    keys, key_masks = integers(layer.keys), integer_list(layer.key_masks)
    first_with, twin = masks(layer.first_with)[0], integer_list(layer.twin)
    positions = pieces.shape[1]
    size = count * positions
    for b in range(count):
        for byte in range(0, source.shape[1] + CACHE_LINE - 1, CACHE_LINE):
            prefetch(source, observations[b], byte)
    hashes = twin[:size]  # Each is read just before its twin is written.
    hashes[:] = 0
    for k in range(len(keys)):
        key_mask = key_masks[k]
        for b in range(count):
            image = source[observations[b] :]
            for position in range(positions):
                at = np.uint64(b * positions + position)
                keys[k, at] = key = bits_at(image, pieces[k, position]) & key_mask
                hashes[at] = (hashes[at] + key) * GOLDEN
    for node in range(size - 1, -1, -1):
        first_with[_slot(hashes[np.uint64(node)])] = node
    for node in range(size):
        twin[node] = first_with[_slot(hashes[node])]
    for k in range(len(keys)):
        for node in range(size):
            if keys[k, np.uint64(twin[node])] != keys[k, node]:
                twin[node] = node


@inner
def _select(layer: Any, below: Any) -> None:
    """Find the distinct nodes that each of a layer's taps reads, and give each a row below."""
    taps, own = integers(layer.taps), integer_list(layer.nodes)
    picks, reads = integers(layer.picks), integers(layer.reads)[0]
    shares = integer_list(layer.shares)
    twin = integer_list(below.twin)
    count, has_twins = layer.count, below.binary
    end = np.int64(0)
    for tap in range(taps.shape[1]):
        for row in range(count):
            node = taps[np.uint64(own[row]), tap]
            picks[tap, row] = twin[np.uint64(node)] if has_twins else node
        end = shares[tap + 1] = _number(picks[tap], count, reads, end, below)
    below.count = _number(reads, end, integer_list(below.nodes), np.int64(0), below)


@inner
def _locate(network: Any, layer: Any) -> None:
    """Note where in its source each tap of the first layer's rows starts."""
    observations, nodes = integer_list(network.observations), integer_list(layer.nodes)
    taps, starts = integers(layer.taps), integers(layer.starts)
    values_per_row = 8 * layer.source.columns if layer.binary else layer.source.columns
    positions = np.uint32(len(taps))
    for row in range(layer.count):
        if network.patched:
            starts[row, 0] = nodes[row] * values_per_row
        else:
            b, position = divmod(np.uint32(nodes[row]), positions)
            for tap in range(taps.shape[1]):
                starts[row, tap] = observations[b] * values_per_row + taps[position, tap]


@inner
def present(network: Any, size: Any) -> None:
    """Make a batch of the first `size` observations in `places`, and put their rows there."""
    layers, places = layers_of(network.layers), integer_list(network.places)
    observations = integer_list(network.observations)
    count = size
    if network.repeats:
        count = _number(places, size, observations, np.int64(0), layers[network.neck])
    else:
        for b in range(size):
            observations[b] = places[b]
            places[b] = b
    for depth in range(network.neck, len(layers)):
        layers[depth].count = count
        layers[depth].narrowed = False
    if network.neck > 0 and layers[0].binary:
        _match_patches(layers[0], observations, count)
    for depth in range(network.neck, 0, -1):
        _select(layers[depth], layers[depth - 1])
    _locate(network, layers[0])

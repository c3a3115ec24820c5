"""A layer that reads a convolution's output, as a sum over its taps.

    y[row] = bias + Σ_tap  below[the node that this tap of the row reads] @ weights[tap]

Many rows read the same node at the same tap. That *term* of the sum is worked out only once.
"""

from typing import Any

import numpy as np

from gvflab.jit import inline, inner
from gvflab.learners.compiled import affine
from gvflab.learners.compiled.gathering import gather, scatter
from gvflab.learners.compiled.layout import layers_of
from gvflab.learners.compiled.tiles import clear, mark_nonzero, products, tile_by_tile
from gvflab.learners.compiled.vector import at_least, height, load, picked, span, store, width
from gvflab.learners.compiled.views import floats, integer_list, integers, point_at

CACHED_VALUES = 4096
"""The terms are summed whenever they hold about this many values, which fit the fastest cache."""


@tile_by_tile
def _forward(column: int, zero: Any, layer: Any, below: Any) -> None:
    x, weights, y = floats(below.y), floats(layer.weights), floats(layer.y)
    marks, terms = integers(layer.marks), floats(layer.terms)
    reads, picks, starts = integers(layer.reads), integers(layer.picks), integer_list(layer.shares)
    count, taps, channels = layer.count, len(picks), layer.fan_in // len(picks)
    origin = np.int64(0)  # A literal 0 would compile `products` once more.
    summed = 0  # The taps that `y` holds.
    for tap in range(taps):
        held, end = starts[summed], starts[tap + 1]
        own = weights[tap * channels :]
        for first in range(starts[tap], end, height(zero)):
            rows = picked(reads, 0, span(first, end, zero))
            term = products(zero, x, marks, rows, origin, channels, own, column)
            store(terms, span(first - held, end - held, zero), 0, term)
        is_last = tap == taps - 1
        if not is_last and (end - held) * width(zero) < CACHED_VALUES:
            continue
        floor = layer.floor if is_last else np.float32(-np.inf)
        for row in range(count):
            sums = (
                load(y, row, column, zero) if summed else load(weights, layer.fan_in, column, zero)
            )
            for each in range(summed, tap + 1):
                sums = sums + load(terms, picks[np.uint64(each), row] - held, 0, zero)
            store(y, row, column, at_least(sums, floor))
        summed = tap + 1


@inner
def forward(layer: Any, below: Any) -> None:
    channels = layer.fan_in // layer.picks.rows
    mark_nonzero(floats(below.y), below.count, channels, integers(layer.marks))
    _forward(layer.y.columns, layer, below)


@inline
def _turn_to(layer: Any, tap: Any) -> Any:
    """Make the layer's `part` the dense layer of one tap, with a row for each of its terms."""
    part, starts = layers_of(layer.part)[0], integer_list(layer.shares)
    part.count = starts[tap + 1] - starts[tap]
    part.awake = layer.awake
    part.biased = tap == layer.picks.rows - 1  # The bias lies right after the last tap's weights.
    part.reads.address = layer.reads.address + 8 * starts[tap]
    point_at(part.weights, layer.weights, tap * part.fan_in)
    point_at(part.means, layer.means, tap * part.fan_in)
    point_at(part.squares, layer.squares, tap * part.fan_in)
    point_at(part.fade, layer.fade, tap)
    point_at(part.idle, layer.idle, tap)
    return part


@tile_by_tile
def _sum_gradients(column: int, zero: Any, layer: Any, tap: Any, part: Any) -> None:
    """A term's gradient is the sum of those of the rows that picked it."""
    dy, sums, picks = floats(layer.dy), floats(part.dy), integers(layer.picks)
    first = integer_list(layer.shares)[tap]
    for row in range(layer.count):
        term = picks[tap, row] - first
        store(sums, term, column, load(sums, term, column, zero) + load(dy, row, column, zero))


@inner
def descend(layer: Any, below: Any, rule: Any) -> None:
    """Carry `dy` down to the layer below, and step each tap's weights."""
    clear(floats(below.dy), below.count)
    for tap in range(layer.picks.rows):
        part = _turn_to(layer, tap)
        gather(part, below)
        clear(floats(part.dy), part.count)
        _sum_gradients(layer.awake, layer, tap, part)
        affine.backward(part, part.dx.columns)
        scatter(part, below)
        affine.find_used(part, rule)
        affine.descend(part, rule)

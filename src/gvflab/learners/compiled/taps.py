"""A layer that reads a convolution's output, as a sum over its taps.

    y[row] = Σ_tap  below[the node that this tap of the row reads] @ weights[tap]

Many rows read the same node at one tap, and that product is worked out only once. The layer's
`part` is a small dense layer, which stands for each tap in turn. The last tap has the bias.
"""

from typing import Any

import numpy as np

from gvflab.jit import inline, inner
from gvflab.learners.compiled import affine, tiles
from gvflab.learners.compiled.gathering import gather, scatter
from gvflab.learners.compiled.layout import layers_of
from gvflab.learners.compiled.tiles import tile_by_tile
from gvflab.learners.compiled.vector import at_least, load, store
from gvflab.learners.compiled.views import floats, integer_list, integers, point_at

NO_FLOOR = np.float32(-np.inf)


@inline
def _turn_to(layer: Any, tap: Any, below: Any) -> Any:
    """Make the layer's `part` stand for this tap, with its inputs gathered."""
    part, ends = layers_of(layer.part)[0], integer_list(layer.ends)
    first = ends[tap - 1] if tap else 0
    part.count = ends[tap] - first
    part.biased = tap == len(ends) - 1
    point_at(part.reads, layer.reads, first, 8)
    point_at(part.weights, layer.weights, tap * part.fan_in, 4)
    gather(part, below)
    return part


@inner
def forward(layer: Any, below: Any) -> None:
    y, picks = floats(layer.y), integers(layer.picks)
    for tap in range(len(picks)):
        part = _turn_to(layer, tap, below)
        affine.forward(part)
        floor = layer.floor if part.biased else NO_FLOOR
        _add_picked(y.shape[1], y, floats(part.y), picks[tap], layer.count, tap > 0, floor)


@tile_by_tile
def _add_picked(
    column: int, zero: Any, y: Any, terms: Any, picks: Any, count: Any, adds: Any, floor: Any
) -> None:
    for row in range(count):
        sums = load(terms, picks[row], column, zero)
        if adds:
            sums = sums + load(y, row, column, zero)
        store(y, row, column, at_least(sums, floor))


@tile_by_tile
def _sum_pickers(column: int, zero: Any, dy: Any, sums: Any, picks: Any, count: Any) -> None:
    for row in range(count):
        pick = picks[row]
        store(sums, pick, column, load(sums, pick, column, zero) + load(dy, row, column, zero))


@inner
def descend(layer: Any, below: Any, rule: Any) -> None:
    """Carry `dy` down to the layer below, and step each tap's weights."""
    dy, picks = floats(layer.dy), integers(layer.picks)
    tiles.clear(floats(below.dy), below.count)
    for tap in range(len(picks)):
        part = _turn_to(layer, tap, below)
        point_at(part.means, layer.means, tap * part.fan_in, 4)
        point_at(part.squares, layer.squares, tap * part.fan_in, 4)
        point_at(part.fade, layer.fade, tap, 4)
        point_at(part.idle, layer.idle, tap, 4)
        tiles.clear(floats(part.dy), part.count)
        _sum_pickers(dy.shape[1], dy, floats(part.dy), picks[tap], layer.count)
        affine.backward(part)
        scatter(part, below)
        affine.descend(part, rule)

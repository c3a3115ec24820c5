"""A layer's arithmetic: forward, backward and the optimiser's step.

About half of the activations and gradients are zero, and every product skips those. A layer's
true input is ``x + resting``, which keeps centred features as sparse as raw ones.
"""

from typing import Any

import numpy as np

from gvflab.jit import inline, inner
from gvflab.learners.compiled.tiles import products, tile_by_tile
from gvflab.learners.compiled.vector import (
    LANES,
    at_least,
    height,
    load,
    lowest_bit,
    numbers,
    picked,
    shift_in,
    span,
    sqrt,
    store,
    transpose_block,
    where_above,
    zeros,
)
from gvflab.learners.compiled.views import floats, integers, masks

ROWS_PER_MASK = 32
# Far below anything that epsilon lets through, and above the slow denormal numbers.
TINY, TINY_MEAN = np.float32(1e-34), np.float32(1e-25)


@tile_by_tile
def _forward(column: int, zero: Any, layer: Any) -> None:
    x, weights, y = floats(layer.x), floats(layer.weights), floats(layer.y)
    count, fan_in, floor = layer.count, layer.fan_in, layer.floor
    bias = load(weights, fan_in, column, zero)
    bias = products(bias, floats(layer.resting), np.int64(0), fan_in, weights, column)
    for first in range(0, count, height(zero)):
        rows = span(first, count, zero)
        store(
            y,
            rows,
            column,
            at_least(products(zero, x, rows, fan_in, weights, column) + bias, floor),
        )


@inner
def forward(layer: Any) -> None:
    _forward(layer.weights.columns, layer)


@tile_by_tile
def _backward(column: int, zero: Any, layer: Any) -> None:
    x, dx, dy = floats(layer.x), floats(layer.dx), floats(layer.dy)
    count, transposed = layer.count, floats(layer.transposed)
    for first in range(0, count, height(zero)):
        rows = span(first, count, zero)
        passed = load(dx, rows, column, zero) if layer.adds else zero
        passed = products(passed, dy, rows, dy.shape[1], transposed, column)
        store(dx, rows, column, where_above(load(x, rows, column, zero), 0, passed, 0))


@inner
def backward(layer: Any) -> None:
    """`dx` from `dy`, and through the ReLU that made `x`."""
    weights, transposed = floats(layer.weights), floats(layer.transposed)
    for row in range(0, transposed.shape[1], LANES):
        for column in range(0, weights.shape[1], LANES):
            transpose_block(weights, row, column, transposed)
    _backward(transposed.shape[1], layer)


@inline
def _step(layer: Any, rows: Any, column: int, gradient: Any, fade: Any, rule: Any) -> None:
    """RMSProp's step. With a momentum it is Adam's, whose corrections `rule` already holds."""
    step_size, decay, epsilon, momentum = rule
    weights, squares, means = floats(layer.weights), floats(layer.squares), floats(layer.means)
    one, direction = np.float32(1), gradient
    if momentum:
        direction = momentum * load(means, rows, column, gradient) + (one - momentum) * gradient
        store(means, rows, column, (direction + TINY_MEAN) - TINY_MEAN)
    square = fade * load(squares, rows, column, gradient) + (one - decay) * gradient * gradient
    square = at_least(square, TINY)
    step = direction / (sqrt(square) + epsilon)
    store(squares, rows, column, square)
    store(weights, rows, column, load(weights, rows, column, gradient) - step_size * step)


@tile_by_tile
def _descend(column: int, zero: Any, layer: Any, found: int, rule: Any) -> None:
    x, dy, resting = floats(layer.x), floats(layer.dy), floats(layer.resting)
    users, used, fade = masks(layer.users), integers(layer.used), floats(layer.fade)
    count, bias_gradient = layer.count, load(dy, 0, column, zero)
    for row in range(1, count):
        bias_gradient = bias_gradient + load(dy, row, column, zero)
    _step(layer, layer.fan_in, column, bias_gradient, rule[1], rule)
    for n in range(0, found, height(zero)):
        inputs = picked(used, 0, span(n, found, zero))
        gradient = numbers(resting, 0, inputs) * bias_gradient
        for first in range(0, count, ROWS_PER_MASK):
            bits = np.int64(0)
            for mask in picked(users, first // ROWS_PER_MASK, inputs):
                bits |= mask
            while bits:
                row = first + lowest_bit(bits)
                bits &= bits - 1
                gradient = gradient + numbers(x, row, inputs) * load(dy, row, column, zero)
        _step(layer, inputs, column, gradient, numbers(fade, 0, inputs), rule)


@inner
def _mark_users(layer: Any) -> None:
    """For each input, the rows in which it is not 0: in `users`, and all in one in `active`."""
    x, users, active = floats(layer.x), masks(layer.users), masks(layer.active)
    one = zeros(1, LANES)
    for i in range(x.shape[1]):
        active[0, i] = 0
    for first in range(0, layer.count, ROWS_PER_MASK):
        word, last = np.uint64(first // ROWS_PER_MASK), min(first + ROWS_PER_MASK, layer.count) - 1
        for i in range(0, x.shape[1], LANES):
            marks = one
            for row in range(last, first - 1, -1):
                marks = shift_in(marks, load(x, row, i, one))
            store(floats(layer.users), word, i, marks)
        for i in range(x.shape[1]):
            active[0, i] |= users[word, i]


@inner
def descend(layer: Any, rule: Any) -> None:
    """One step of the optimiser, with each row's gradient used as soon as it is summed.

    Under RMSProp a weight without a gradient stays, and its mean square only decays. That decay
    is owed in `fade` until the input is next used.
    """
    _mark_users(layer)
    fade, used, resting = floats(layer.fade), integers(layer.used), floats(layer.resting)
    active, live, found = masks(layer.active), masks(layer.live), np.int64(0)
    _, decay, _, momentum = rule
    for i in range(fade.shape[1]):
        fade[0, i] = max(fade[0, i] * decay, TINY)
        live[0, i] |= active[0, i]
    for i in range(fade.shape[1]):
        used[0, np.uint64(found)] = i
        found += (active[0, i] != 0) | (resting[0, i] != 0) | (momentum != 0)
    _descend(layer.weights.columns, layer, found, rule)
    for n in range(found):
        fade[0, np.uint64(used[0, n])] = 1

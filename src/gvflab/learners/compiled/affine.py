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
    WORD,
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
MOST_UNBLOCKED = 256
"""A layer with more inputs has too many weights for the fastest cache."""
# Far below anything that epsilon lets through, and above the slow denormal numbers.
TINY, TINY_MEAN = np.float32(1e-34), np.float32(1e-25)


@tile_by_tile
def _forward(column: int, zero: Any, layer: Any) -> None:
    x, weights, y = floats(layer.x), floats(layer.weights), floats(layer.y)
    count, fan_in, floor = layer.count, layer.fan_in, layer.floor
    bias = load(weights, fan_in, column, zero)
    origin = np.int64(0)  # A literal 0 would compile `products` once more.
    bias = products(bias, floats(layer.resting), origin, origin, fan_in, weights, column)
    # Many weights are taken a block at a time, which stays in the cache for the whole batch.
    block = WORD if fan_in > MOST_UNBLOCKED else fan_in
    for start in range(0, fan_in, block):
        end = min(start + block, fan_in)
        for first in range(0, count, height(zero)):
            rows = span(first, count, zero)
            sums = load(y, rows, column, zero) if start > 0 else zero
            sums = products(sums, x, rows, start, end, weights, column)
            store(y, rows, column, at_least(sums + bias, floor) if end == fan_in else sums)


@inner
def forward(layer: Any) -> None:
    _forward(layer.weights.columns, layer)


@tile_by_tile
def _backward(column: int, zero: Any, layer: Any) -> None:
    x, dx, dy = floats(layer.x), floats(layer.dx), floats(layer.dy)
    transposed = floats(layer.transposed)
    count = layer.count
    for first in range(0, count, height(zero)):
        rows = span(first, count, zero)
        passed = load(dx, rows, column, zero) if layer.adds else zero
        passed = products(passed, dy, rows, np.int64(0), dy.shape[1], transposed, column)
        store(dx, rows, column, where_above(load(x, rows, column, zero), 0, passed, 0))


@inner
def backward(layer: Any) -> None:
    """Compute `dx` from `dy`, and carry it through the ReLU that made `x`."""
    weights, transposed = floats(layer.weights), floats(layer.transposed)
    for row in range(0, layer.dx.columns, LANES):
        for column in range(0, weights.shape[1], LANES):
            transpose_block(weights, row, column, transposed)
    _backward(layer.dx.columns, layer)


@inline
def step_rows(layer: Any, rows: Any, column: int, gradient: Any, fade: Any, rule: Any) -> None:
    """RMSProp's step. With a momentum it is Adam's, whose corrections `rule` already holds."""
    step_size, decay, epsilon, momentum = rule
    weights, squares, means = floats(layer.weights), floats(layer.squares), floats(layer.means)
    one = np.float32(1)
    direction = gradient
    if momentum:
        direction = momentum * load(means, rows, column, gradient) + (one - momentum) * gradient
        # Adding and subtracting rounds a fading mean to zero before it is denormal.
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
    count = layer.count
    bias_gradient = load(dy, 0, column, zero)
    for row in range(1, count):
        bias_gradient = bias_gradient + load(dy, row, column, zero)
    step_rows(layer, layer.fan_in, column, bias_gradient, rule[1], rule)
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
        step_rows(layer, inputs, column, gradient, numbers(fade, 0, inputs), rule)


@inner
def _mark_users(layer: Any) -> None:
    """Mark in `users` the rows in which each input is not 0, and in `active` if there is any."""
    x, users, active = floats(layer.x), masks(layer.users), masks(layer.active)
    zero = zeros(1, LANES)
    for i in range(x.shape[1]):
        active[0, i] = 0
    for first in range(0, layer.count, ROWS_PER_MASK):
        word = np.uint64(first // ROWS_PER_MASK)
        last = min(first + ROWS_PER_MASK, layer.count) - 1
        for i in range(0, x.shape[1], LANES):
            marks = zero
            for row in range(last, first - 1, -1):
                marks = shift_in(marks, load(x, row, i, zero))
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
    active, live = masks(layer.active), masks(layer.live)
    _, decay, _, momentum = rule
    for i in range(fade.shape[1]):
        fade[0, i] = max(fade[0, i] * decay, TINY)
        live[0, i] |= active[0, i]
    found = np.int64(0)
    for i in range(fade.shape[1]):  # List the inputs to step, with no branch to mispredict.
        used[0, np.uint64(found)] = i
        found += (active[0, i] != 0) | (resting[0, i] != 0) | (momentum != 0)
    _descend(layer.weights.columns, layer, found, rule)
    for n in range(found):
        fade[0, np.uint64(used[0, n])] = 1

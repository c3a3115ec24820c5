"""A layer's arithmetic: forward, backward and the optimiser's step.

About half of the activations and gradients are zero, and every product skips those. A layer's
true input is ``x + resting``, which keeps centred features as sparse as raw ones.
"""

from typing import Any

import numpy as np

from gvflab.jit import inline, inner
from gvflab.learners.compiled.tiles import mark_nonzero, products, tile_by_tile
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
    width,
    zeros,
)
from gvflab.learners.compiled.views import floats, integers, masks

ROWS_PER_MASK = 32
MOST_UNBLOCKED = 256
"""A layer with more inputs or outputs has too many weights for the fastest cache."""
AWAKE_STEP = 16
"""The columns that are awake grow by this many, since narrower tiles save no time."""
COASTING_UPDATES = 250
"""After so many without a gradient, Adam's step is below 1e-10 step sizes, and rounds away."""
# Far below anything that epsilon lets through, and above the slow denormal numbers.
TINY, TINY_MEAN = np.float32(1e-34), np.float32(1e-25)


@inline
def _wants(layer: Any, rows: Any, start: Any, end: Any) -> Any:
    """Whether any output from `start` to `end` matters in any of these rows."""
    if not layer.narrowed:
        return True
    wanted = integers(layer.wanted)
    wants = False
    for row in rows:
        wants |= (wanted[0, np.uint64(row)] < end) & (wanted[1, np.uint64(row)] > start)
    return wants


@tile_by_tile
def _forward(column: int, zero: Any, layer: Any) -> None:
    x, weights, y = floats(layer.x), floats(layer.weights), floats(layer.y)
    count, fan_in, floor = layer.count, layer.fan_in, layer.floor
    marks = integers(layer.marks)
    bias = load(weights, fan_in, column, zero)
    if layer.rests:
        resting, origin = floats(layer.resting), np.int64(0)
        rested = integers(layer.resting_marks)
        bias = products(bias, resting, rested, (origin,), origin, fan_in, weights, column)
    # Many weights are taken a block at a time, which stays in the cache for the whole batch.
    block = WORD if max(fan_in, y.shape[1]) > MOST_UNBLOCKED else fan_in
    for start in range(0, fan_in, block):
        end = min(start + block, fan_in)
        for first in range(0, count, height(zero)):
            rows = span(first, count, zero)
            if not _wants(layer, rows, column, column + width(zero)):
                continue
            sums = load(y, rows, column, zero) if start > 0 else zero
            sums = products(sums, x, marks, rows, start, end, weights[start:], column)
            store(y, rows, column, at_least(sums + bias, floor) if end == fan_in else sums)


@inner
def forward(layer: Any) -> None:
    mark_nonzero(floats(layer.x), layer.count, layer.fan_in, integers(layer.marks))
    _forward(layer.weights.columns, layer)


@tile_by_tile
def _backward(column: int, zero: Any, layer: Any, start: Any, end: Any) -> None:
    x, dx = floats(layer.x), floats(layer.dx)
    dy, transposed = floats(layer.dy), floats(layer.transposed)
    count, marks = layer.count, integers(layer.marks)
    adds = layer.adds or start > 0
    for first in range(0, count, height(zero)):
        rows = span(first, count, zero)
        if adds and not _wants(layer, rows, start, end):
            continue
        passed = load(dx, rows, column, zero) if adds else zero
        passed = products(passed, dy, marks, rows, start, end, transposed, column)
        store(dx, rows, column, where_above(load(x, rows, column, zero), 0, passed, 0))


@inner
def backward(layer: Any, columns: Any) -> None:
    """Compute the first `columns` of `dx` from `dy`, through the ReLU that made `x`.

    Many outputs are taken a block at a time, so that `transposed` stays in the cache.
    """
    weights, transposed = floats(layer.weights), floats(layer.transposed)
    mark_nonzero(floats(layer.dy), layer.count, layer.awake, integers(layer.marks))
    for start in range(0, layer.awake, len(transposed)):
        end = min(start + len(transposed), layer.awake)
        for row in range(0, columns, LANES):
            for column in range(start, end, LANES):
                transpose_block(weights, row, column, transposed, column - start)
        _backward(columns, layer, start, end)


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
def _descend(column: int, zero: Any, layer: Any, rule: Any) -> None:
    x, dy, resting = floats(layer.x), floats(layer.dy), floats(layer.resting)
    users, used, fade = masks(layer.users), integers(layer.used), floats(layer.fade)
    count, found = layer.count, layer.used_count
    senders = masks(layer.senders)
    if layer.narrowed:
        senders[:] = 0
        for row in range(count):
            wants = _wants(layer, (row,), column, column + width(zero))
            senders[0, row // ROWS_PER_MASK] |= wants << row % ROWS_PER_MASK
    bias_gradient = load(dy, 0, column, zero)
    if layer.biased:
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
            bits &= senders[0, np.uint64(first // ROWS_PER_MASK)]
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
def find_used(layer: Any, rule: Any) -> None:
    """List the inputs whose weights this update moves.

    A weight without a gradient stays, under RMSProp at once and under Adam after a while. Only its
    mean square decays, and that decay is owed in `fade` until the input is next used.
    """
    _mark_users(layer)
    fade, used, resting = floats(layer.fade), integers(layer.used), floats(layer.resting)
    active, live, idle = masks(layer.active), masks(layer.live), masks(layer.idle)
    _, decay, _, momentum = rule
    coasting = COASTING_UPDATES if momentum else 0
    for i in range(fade.shape[1]):
        fade[0, i] = max(fade[0, i] * decay, TINY)
        live[0, i] |= active[0, i]
        has_gradient = (active[0, i] != 0) | (resting[0, i] != 0)
        idle[0, i] = 0 if has_gradient else min(idle[0, i], COASTING_UPDATES) + 1
    found = np.int64(0)
    for i in range(fade.shape[1]):  # It has no branch to mispredict.
        used[0, np.uint64(found)] = i
        found += idle[0, i] <= coasting
    layer.used_count = found


@inline
def awake_inputs(layer: Any) -> Any:
    """The columns of `x` that hold all of the inputs which `find_used` has listed."""
    last = integers(layer.used)[0, layer.used_count - 1] if layer.used_count else 0
    return min((last // AWAKE_STEP + 1) * AWAKE_STEP, layer.x.columns)


@inline
def _fade_sleeping(layer: Any, row: Any, fade: Any) -> None:
    """All that a step does to a row's weights after the columns that are awake."""
    squares = floats(layer.squares)
    for i in range(layer.awake, squares.shape[1], LANES):
        store(squares, row, i, at_least(fade * load(squares, row, i, zeros(1, LANES)), TINY))


@inner
def descend(layer: Any, rule: Any) -> None:
    """One step of the optimiser, with each row's gradient used as soon as it is summed."""
    fade, used = floats(layer.fade), integers(layer.used)
    _descend(layer.awake, layer, rule)
    if layer.biased:
        _fade_sleeping(layer, layer.fan_in, rule[1])
    for n in range(layer.used_count):
        i = np.uint64(used[0, n])
        _fade_sleeping(layer, i, fade[0, i])
        fade[0, i] = 1

"""Sparse products, a tile at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gvflab.jit import inline, inner
from gvflab.learners.compiled.vector import (
    LANES,
    WORD,
    load,
    lowest_bit,
    nonzero_bits,
    numbers,
    picked,
    store,
    zeros,
)

# A tile fills about half of the vector registers or more, so that its sums hide each other's wait.
# Fewer rows skip more zeros, and more rows load each weight less often.
if LANES == 16:
    LONG, MEDIUM, SHORT = 112, 64, 32
    LONG_ROWS, EVEN_ROWS, MEDIUM_ROWS, SHORT_ROWS = 2, 4, 4, 4
else:
    LONG, MEDIUM, SHORT = 104, 32, 16
    LONG_ROWS, EVEN_ROWS, MEDIUM_ROWS, SHORT_ROWS = 1, 1, 2, 4
LAST_ROWS = 8
HALF_WORD = WORD // 2
EVEN = 64
"""The tile for widths such as 128, of which `LONG` would leave a narrow and slow remainder."""


def widest_tile(width: int) -> int:
    return EVEN if width % (2 * EVEN) == 0 else min(width, LONG)


def tile_by_tile(work: Callable[..., None]) -> Callable[..., None]:
    """Turn ``work(column, zero, *rest)`` into ``across(width, *rest)``, which covers the width.

    `zero` is a tile of zeros, of the shape to work on.
    """
    work = inner(work)

    @inner
    def across(width: int, *rest: Any) -> None:
        column = np.int64(0)  # A literal 0 would compile `work` once more.
        while column < width:
            if width % (2 * EVEN) == 0:
                work(column, zeros(EVEN_ROWS, EVEN), *rest)
                column += EVEN
            elif width - column == LONG or width - column > LONG + LANES:
                work(column, zeros(LONG_ROWS, LONG), *rest)
                column += LONG
            elif width - column >= EVEN:
                work(column, zeros(EVEN_ROWS, EVEN), *rest)
                column += EVEN
            elif width - column >= MEDIUM:
                work(column, zeros(MEDIUM_ROWS, MEDIUM), *rest)
                column += MEDIUM
            elif width - column >= SHORT:
                work(column, zeros(SHORT_ROWS, SHORT), *rest)
                column += SHORT
            else:
                work(column, zeros(LAST_ROWS, LANES), *rest)
                column += LANES

    return across


@inner
def mark_nonzero(x: Any, count: Any, columns: Any, marks: Any) -> None:
    """Give `marks` a bit for each value of ``x[:count, :columns]`` that is not zero.

    This is done ahead of `products`, which would otherwise wait for it after each wrong guess of
    where a row ends.
    """
    for word in range((columns + WORD - 1) // WORD):
        first = word * WORD
        left = columns - first
        in_range = (1 << left) - 1 if left < WORD else -1
        if left > HALF_WORD:
            for row in range(count):
                marks[word, row] = nonzero_bits(x, row, first, WORD) & in_range
        else:
            for row in range(count):
                marks[word, row] = nonzero_bits(x, row, first, HALF_WORD) & in_range


@inline
def products(
    tile: Any, x: Any, marks: Any, rows: Any, start: Any, end: Any, matrix: Any, column: int
) -> Any:
    """``tile + x[rows, start:end] @ matrix[:end - start, column:]``, skipping unmarked columns.

    `start` is a multiple of `WORD`, and so is `end` unless it is the last.
    """
    for first in range(start, end, WORD):
        bits = np.int64(0)
        for marked in picked(marks, np.uint64(first) // np.uint64(WORD), rows):
            bits |= marked
        while bits:
            i = first + lowest_bit(bits)
            bits &= bits - 1
            tile = tile + numbers(x, rows, i) * load(matrix, i - start, column, tile)
    return tile


@inner
def clear(matrix: Any, rows: int) -> None:
    for i in range(0, rows * matrix.shape[1], LANES):
        store(matrix, 0, i, zeros(1, LANES))

"""How a budget of steps is cut into equal bins, which make a run's curve and its score."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

BINS = 50


def even_points(budget: int, count: int) -> list[int]:
    """Where each of `count` equal parts of a budget ends, rounded down."""
    return [budget * part // count for part in range(1, count + 1)]


def binned(end_steps: ArrayLike, values: ArrayLike, budget: int) -> NDArray[np.float64]:
    """A run's curve: for each bin, the mean value of the episodes that ended in it.

    `end_steps` has the steps taken by the end of each episode, in order. There must be at least
    one. An empty bin repeats the bin before, and leading ones take the first episode's value.
    """
    values = np.asarray(values, np.float64)
    bins = np.searchsorted(even_points(budget, BINS), np.asarray(end_steps))
    counts = np.bincount(bins, minlength=BINS)
    sums = np.bincount(bins, values, minlength=BINS)
    curve = np.empty(BINS)
    latest = values[0]
    for index in range(BINS):
        if counts[index]:
            latest = sums[index] / counts[index]
        curve[index] = latest
    return curve

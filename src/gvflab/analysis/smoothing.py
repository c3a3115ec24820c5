"""Curves are drawn as means over consecutive, non-overlapping bins of episodes."""

from math import ceil, sqrt

import numpy as np

from gvflab.arrays import Array

MAX_POINTS = 300


def bin_width(episodes: int) -> int:
    """The episodes in a bin: 4 of 200, and 18 of 5,000. Longer runs get wider bins, and more."""
    return ceil(max(sqrt(episodes) / 4, episodes / MAX_POINTS))


def binned(values: Array) -> Array:
    """The mean of each bin of episodes, which lie along the last axis."""
    episodes = values.shape[-1]
    starts = np.arange(0, episodes, bin_width(episodes))
    sums = np.add.reduceat(values, starts, axis=-1, dtype=np.float64)
    return np.asarray(sums / np.diff(starts, append=episodes))


def bin_centres(episodes: int) -> Array:
    return binned(np.arange(1, episodes + 1))


def by_steps(values: Array, steps: Array, edges: Array) -> Array:
    """Each run's mean, between these counts of steps, of the value of the episode under way."""
    taken, summed = (
        np.pad(x.cumsum(axis=1, dtype=np.float64), ((0, 0), (1, 0)))
        for x in (steps, values * steps.astype(float))
    )
    sums = [np.interp(edges, *run) for run in zip(taken, summed, strict=True)]
    return np.asarray(np.diff(sums) / np.diff(edges))

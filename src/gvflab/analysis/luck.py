"""How often a study with one encoder for each policy would name each of them the best."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt

import numpy as np
import polars as pl

from gvflab import curve_filters
from gvflab.analysis.curves import Curve, share_a_budget
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import between_share, bootstrap_interval
from gvflab.arrays import Array

RESAMPLES = 1000
SCHEMA = {
    **dict.fromkeys(("environment", "cumulant", "policy"), pl.String),
    **dict.fromkeys(("score", "chance", "low", "high"), pl.Float64),
}


def luck(results: Results) -> pl.DataFrame:
    rivals = defaultdict(list)
    for each, curve in results.curves.items():
        if curve_filters.rival(each) and len(curve.block_scores) > 1:
            rivals[each.environment, each.cumulant].append(curve)
    rows = [
        curve.identity.shown
        | {"score": curve.block_scores.mean(), "chance": chance, "low": low, "high": high}
        for some in rivals.values()
        if len(some) > 1 and share_a_budget(some)
        for curve, chance, low, high in zip(
            some, *named_best(some, results.confidence), strict=True
        )
    ]
    return pl.DataFrame(rows, schema=SCHEMA)


def named_best(curves: Sequence[Curve], confidence: float) -> tuple[Array, Array, Array]:
    """Each one's chance, over every way to take one block of each, and its bootstrap interval."""
    factors = list(map(_narrowing, curves))

    def chances(*costs: Array, axis: int = -1) -> Array:
        means = [each.mean(axis, keepdims=True) for each in costs]
        studies = [m + k * (x - m) for x, m, k in zip(costs, means, factors, strict=True)]
        pooled = np.concatenate(studies, axis)
        beats = np.stack(
            [(1 + np.sign(x[..., None, :] - pooled[..., None])).mean(axis) / 2 for x in studies]
        )
        ends = np.cumsum([x.shape[axis] for x in studies])
        best = np.stack(
            [
                np.delete(own, n, 0).prod(0).mean(axis)
                for n, own in enumerate(np.split(beats, ends[:-1], axis))
            ]
        )
        return np.asarray(best / best.sum(0))  # Ties of three or more leave some over.

    costs = [curve.block_costs for curve in curves]
    low, high = bootstrap_interval(costs, chances, confidence, n_resamples=RESAMPLES, batch=50)
    return chances(*costs), low, high


def _narrowing(curve: Curve) -> float:
    """The share of the blocks' spread that would be left if each encoder had all of the seeds."""
    if (between := between_share(curve.scores, curve.blocks)) is None:
        return 1
    noise = (1 - between) / len(curve.seeds)
    return sqrt((between + noise) / (between + noise * len(curve.block_scores)))

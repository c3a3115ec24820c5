"""One number for each condition, across the environments."""

from collections import defaultdict

import numpy as np
import polars as pl
from scipy import stats

from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import bootstrap_interval
from gvflab.arrays import Array

RESAMPLES = 2000
SCHEMA = {
    **dict.fromkeys(("condition", "label"), pl.String),
    **dict.fromkeys(("iqm", "low", "high"), pl.Float64),
    **dict.fromkeys(("environments", "encoders"), pl.Int32),
}


def by_condition(results: Results, normalised: bool = True) -> dict[str, Array]:
    """Block scores as (blocks, environments), of the conditions that ran in every environment.

    Normalised, 0 is the step limit or the uniform policy's return, and 1 is the best block of any
    of them in that environment.
    """
    found = defaultdict(list)
    for identity, curve in results.curves.items():
        found[identity.condition].append(curve)
    order = results.environments
    whole = {
        name: sorted(some, key=lambda c: order.index(c.identity.environment))
        for name, some in found.items()
        if len(some) == len(order)
    }
    scores = {name: np.column_stack([c.block_scores for c in some]) for name, some in whole.items()}
    if not (normalised and whole):
        return scores
    curves, every = next(iter(whole.values())), np.vstack(list(scores.values()))
    lower = np.array([curve.lower_is_better for curve in curves])
    worst = np.array([results.chance(curve) for curve in curves])
    span = np.abs(np.where(lower, every.min(axis=0), every.max(axis=0)) - worst)
    unit = np.where(lower, -1, 1) * np.where(span > 0, span, 1)
    return {name: (each - worst) / unit + 0 for name, each in scores.items()}


def interquartile_mean(scores: Array, confidence: float) -> dict[str, float | None]:
    """Of (blocks, environments). The bootstrap is stratified: each column is resampled alone."""

    def iqm(*columns: Array, axis: int = -1) -> Array:
        return np.asarray(stats.trim_mean(np.concatenate(columns, axis=axis), 0.25, axis=axis))

    low = high = None
    if len(scores) > 1:
        low, high = bootstrap_interval(list(scores.T), iqm, confidence, n_resamples=RESAMPLES)
    return {"iqm": float(iqm(*scores.T)), "low": low, "high": high}


def aggregate(results: Results) -> pl.DataFrame:
    labels = {each.condition: Names(results.config).in_full(each) for each in results.curves}
    rows = [
        {
            "condition": name,
            "label": labels[name],
            "encoders": len(scores),
            "environments": scores.shape[1],
        }
        | interquartile_mean(scores, results.confidence)
        for name, scores in by_condition(results).items()
    ]
    return pl.DataFrame(rows, schema=SCHEMA)

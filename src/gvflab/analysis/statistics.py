"""Intervals and tests. A sample has one value for each independent unit: a block, or a seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from scipy import special, stats

from gvflab.analysis import ranks
from gvflab.arrays import Array

Interval = tuple[float, float]
JUST_OFF_ZERO = 1e-300


def tidy(value: float) -> float:
    """The value for printing: what is all but zero becomes 0, with no minus sign."""
    return round(value, 12) or 0.0


def half_width(units: Array, confidence: float) -> Array:
    """Half the width of the mean's t-interval, along the first axis. Zero for a single unit."""
    if len(units) < 2:
        return np.zeros(units.shape[1:])
    error = units.std(axis=0, ddof=1, dtype=np.float64) / sqrt(len(units))
    return np.asarray(special.stdtrit(len(units) - 1, (1 + confidence) / 2) * error)


@dataclass(frozen=True)
class Contrast:
    """x against y. An interval is None when there are too few units for its level."""

    difference: float
    """The Hodges–Lehmann estimate of x - y."""
    interval: Interval | None
    improvement: float
    """The probability that a unit of x is better than one of y, ties counting half."""
    p_value: float | None

    def columns(self) -> dict[str, float | None]:
        low, high = self.interval or (None, None)
        return {
            "difference": self.difference,
            "low": low,
            "high": high,
            "improvement": self.improvement,
            "p_value": self.p_value,
        }


def contrast(
    x: Array, y: Array, lower_is_better: bool, confidence: float, paired: bool = False
) -> Contrast:
    """Mann-Whitney's test, or Wilcoxon's if paired, with the interval that inverts it."""
    estimates = ranks.shifts(x, y, paired)
    gaps = x - y if paired else np.subtract.outer(x, y)
    improvement = float(1 + np.sign(-gaps if lower_is_better else gaps).mean()) / 2
    if min(len(x), len(y)) < 2:
        return Contrast(float(np.median(estimates)), None, improvement, None)
    p_value = ranks.p_value(x, y, paired)
    cut = ranks.cut(len(x), len(y), paired, confidence)
    interval = None
    if cut is not None:
        # Ties change the test most at a shift of zero, so there it decides for itself.
        low = float(estimates[cut])
        high = float(estimates[-1 - cut])
        if not ranks.rejects(p_value, confidence):
            interval = min(low, 0), max(high, 0)
        elif np.sign(estimates[estimates != 0]).mean() > 0:
            interval = max(low, JUST_OFF_ZERO), max(high, JUST_OFF_ZERO)
        else:
            interval = min(low, -JUST_OFF_ZERO), min(high, -JUST_OFF_ZERO)
    return Contrast(float(np.median(estimates)), interval, improvement, p_value)


def mean_difference(x: Array, y: Array, confidence: float) -> dict[str, float | None]:
    """The difference of the means, with Welch's interval."""
    low = high = None
    difference = float(x.mean() - y.mean())
    if min(len(x), len(y)) > 1:
        summaries = [(each.mean(), each.std(ddof=1), len(each)) for each in (x, y)]
        a, b = (deviation**2 / count for _, deviation, count in summaries)
        freedom = (a + b) ** 2 / (a**2 / (len(x) - 1) + b**2 / (len(y) - 1)) if a + b else 1
        reach = float(stats.t.ppf((1 + confidence) / 2, freedom) * sqrt(a + b))
        low = difference - reach
        high = difference + reach
    return {"mean_difference": difference, "mean_low": low, "mean_high": high}


def bootstrap_interval(
    samples: Sequence[Array], statistic: Callable[..., Array], confidence: float, **options: int
) -> tuple[Any, Any]:
    """A seeded percentile interval. Each sample is resampled alone; `options` are SciPy's."""
    low, high = stats.bootstrap(
        samples, statistic, confidence_level=confidence, method="percentile", rng=0, **options
    ).confidence_interval
    return low, high


def between_share(scores: Array, blocks: Array) -> float | None:
    """The share of the variance that lies between blocks: a one-way intraclass correlation."""
    _, block, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(scores) or not np.ptp(scores):
        return None
    means = np.bincount(block, scores) / sizes
    within = np.square(scores - means[block]).sum() / (len(scores) - len(sizes))
    across = sizes @ np.square(means - scores.mean()) / (len(sizes) - 1)
    typical_size = (len(scores) - sizes @ sizes / len(scores)) / (len(sizes) - 1)
    between = max((across - within) / typical_size, 0)
    return float(between / (between + within))


def rank_correlation(
    x: Array, y: Array, confidence: float, groups: Array | None = None
) -> dict[str, float | None]:
    """Spearman's correlation, with Fisher's interval at the standard error of Bonett and Wright.

    With `groups`, ranks are taken within each, so that no difference between them counts.
    """
    labels = np.zeros(len(x)) if groups is None else groups
    centred = np.zeros((2, len(x)))
    for own in (labels == label for label in np.unique(labels)):
        centred[:, own] = stats.rankdata([x[own], y[own]], axis=1) - (own.sum() + 1) / 2
    if (freedom := len(x) - len(np.unique(labels)) - 2) < 1 or not centred.any(axis=1).all():
        return dict.fromkeys(("correlation", "low", "high"))
    rho = float(stats.pearsonr(*centred).statistic)
    centre = np.arctanh(np.clip(rho, -1 + 1e-12, 1 - 1e-12))
    reach = stats.norm.ppf((1 + confidence) / 2) * sqrt((1 + rho**2 / 2) / freedom)
    return {"correlation": rho, "low": np.tanh(centre - reach), "high": np.tanh(centre + reach)}

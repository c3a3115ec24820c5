"""Two-sided rank tests that are right with ties: exact where that is cheap, else by permutation."""

from bisect import bisect_left
from functools import cache, lru_cache

import numpy as np
from scipy import stats

from gvflab.arrays import Array

MOST_EXACT = 50
"""The exact test takes up to this many units a side, if none is tied."""
PERMUTATIONS = 4999
"""How many permutations are drawn. If there are no more than these, the test is exact too."""


def shifts(x: Array, y: Array, paired: bool) -> Array:
    """In order, the shifts of x at which the test's statistic changes."""
    if paired:
        pair_means: Array = (np.add.outer(x - y, x - y) / 2)[np.triu_indices(len(x))]
        return np.sort(pair_means)
    return np.sort(np.subtract.outer(x, y), axis=None)


def p_value(x: Array, y: Array, paired: bool) -> float:
    """Wilcoxon's signed-rank test if paired, and otherwise Mann and Whitney's."""
    gaps = (x - y)[x != y] if paired else None
    ranks = stats.rankdata(np.concatenate([x, y]) if gaps is None else np.abs(gaps))
    if len(ranks) < 2:
        return 1.0
    if len(np.unique(ranks)) == len(ranks) and max(len(x), len(y)) <= MOST_EXACT:
        test = (
            stats.wilcoxon(gaps, method="exact")
            if paired
            else stats.mannwhitneyu(x, y, method="exact")
        )
        return float(test.pvalue)
    null, is_sample = _null(tuple(np.sort(ranks)), None if paired else min(len(x), len(y)))
    if gaps is None:
        observed = (ranks[: len(x)] if len(x) <= len(y) else ranks[len(x) :]).sum()
    else:
        observed = ranks @ np.sign(gaps)
    # The observed arrangement is one more of the sampled ones.
    rarer = min((null <= observed).sum(), (null >= observed).sum()) + is_sample
    return min(2 * int(rarer) / (len(null) + is_sample), 1.0)


def rejects(p: float, confidence: float) -> bool:
    """Whether p is at most 1 - confidence, which in floating point can be a little too small."""
    return p <= 1 - confidence + 1e-12


@lru_cache(maxsize=256)
def _null(ranks: tuple[float, ...], count: int | None) -> tuple[Array, bool]:
    """The sums of `count` of these ranks; or with None, of all of them under random signs."""
    found = stats.permutation_test(
        [ranks] if count is None else [ranks[:count], ranks[count:]],
        lambda first, *_, axis: np.sum(first, axis=axis),
        permutation_type="samples" if count is None else "independent",
        vectorized=True,
        n_resamples=PERMUTATIONS,
        rng=0,
    )
    return found.null_distribution, len(found.null_distribution) == PERMUTATIONS


@cache
def cut(n: int, m: int, paired: bool, confidence: float) -> int | None:
    """The index of the first of the `shifts` that the test accepts. None if it rejects none.

    Without ties that depends only on the sizes, so it is found on made-up samples.
    """
    x, y = np.split(np.random.default_rng(0).random(n + m), [n])
    edges = shifts(x, y, paired)
    below = (edges + np.append(edges[0] - 1, edges[:-1]))[: len(edges) // 2 + 1] / 2
    rejected = bisect_left(
        below, True, key=lambda shift: not rejects(p_value(x - shift, y, paired), confidence)
    )
    return rejected - 1 if rejected else None

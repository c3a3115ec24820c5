"""The mean probability of improvement over many pairs of conditions, with its interval."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from math import sqrt
from statistics import NormalDist

import numpy as np

from gvflab.analysis.claims.verdicts import Estimate
from gvflab.arrays import Array

RESAMPLES = 2000


def wins(x: Array, y: Array) -> Array:
    """Whether each cost in x is lower than each in y, as 1 or 0. A tie counts half."""
    return np.asarray((1 - np.sign(np.subtract.outer(x, y))) / 2)


def mean_improvement[Name: Hashable](
    costs: Mapping[Name, Array],
    pairs: Sequence[tuple[Name, Name]],
    level: float,
    samples: Mapping[Name, Hashable] | None = None,
) -> Estimate:
    """Each condition's blocks are resampled once, for all of the pairs that it is in.

    Names with equal `samples` have the same blocks, which are resampled alike. By default none do.

    With few blocks, or a large effect, resamples vary too little to give an interval by
    themselves. So their variance is raised to that of equal conditions, if it is less, and the
    interval is Wilson's at the sample size that this variance stands for.
    """
    samples = samples or {name: name for name in costs}
    seeds = {sample: n for n, sample in enumerate(dict.fromkeys(samples.values()))}
    shares = {name: _resampled(len(costs[name]), seeds[samples[name]]) for name in costs}
    effect = 0.0
    resampled = np.zeros(RESAMPLES)
    for x, y in pairs:
        won = wins(costs[x], costs[y]) / len(pairs)
        effect += won.mean()
        resampled += np.einsum("rb,rb->r", shares[x] @ won, shares[y])
    size = 0.25 / _variance_if_equal({name: len(each) for name, each in costs.items()}, pairs)
    if (variance := resampled.var()) > 1e-12:
        size = min(size, effect * (1 - effect) / variance)
    z = NormalDist().inv_cdf((1 + level) / 2)
    reach = z * sqrt(max(effect * (1 - effect), 0) * size + z**2 / 4)
    low, high = ((effect * size + z**2 / 2 + side) / (size + z**2) for side in (-reach, reach))
    return Estimate(float(effect), float(max(low, 0)), float(min(high, 1)))


@cache
def _resampled(blocks: int, seed: int) -> Array:
    """Each block's share of each resample."""
    return (
        np.random.default_rng(seed).multinomial(blocks, [1 / blocks] * blocks, RESAMPLES) / blocks
    )


def _variance_if_equal[Name: Hashable](
    sizes: Mapping[Name, int], pairs: Sequence[tuple[Name, Name]]
) -> float:
    """Mann and Whitney's (n + m + 1) / 12nm, for pairs that share conditions."""
    net: dict[Name, int] = defaultdict(int)
    for x, y in pairs:
        net[x] += 1
        net[y] -= 1
    shared = sum(times**2 / sizes[name] for name, times in net.items())
    return (shared + sum(1 / (sizes[x] * sizes[y]) for x, y in pairs)) / 12 / len(pairs) ** 2

"""One condition's runs in one environment."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from gvflab.analysis.budget import Budget
from gvflab.arrays import Array
from gvflab.curve_id import CurveId


@dataclass(frozen=True, eq=False)
class Curve:
    identity: CurveId
    metric: str
    values: Array
    """The metric, with a row for each run. The `budget` says what the columns are."""
    seeds: Array
    blocks: Array
    diverged: Array
    sources: list[str]
    """The artifact of each run."""
    budget: Budget

    @cached_property
    def artifacts(self) -> list[str]:
        return list(dict.fromkeys(self.sources))

    @property
    def lower_is_better(self) -> bool:
        return self.metric != "return"

    @cached_property
    def scores(self) -> Array:
        return np.asarray(self.values.mean(axis=1, dtype=np.float64))

    @cached_property
    def block_scores(self) -> Array:
        return self.by_block(self.scores)

    @property
    def block_costs(self) -> Array:
        """The block scores, with the sign that makes lower better."""
        return self.block_scores if self.lower_is_better else -self.block_scores

    def by_block(self, per_run: Array) -> Array:
        return np.array([per_run[self.blocks == block].mean(0) for block in np.unique(self.blocks)])

    def units(self, per_run: Array) -> Array:
        """What a band is taken over: the blocks or, if there is only one, its seeds."""
        return per_run if len(self.block_scores) == 1 else self.by_block(per_run)

    @cached_property
    def final_scores(self) -> Array:
        """Each run's mean over the last tenth of its curve."""
        return np.asarray(self.values[:, -ceil(self.values.shape[1] / 10) :].mean(axis=1))

    @property
    def tenths(self) -> list[float]:
        """The mean over all runs in each tenth of the curve."""
        mean = self.values.mean(axis=0)
        backward = np.array_split(mean[::-1], min(10, len(mean)))
        return [float(part.mean()) for part in reversed(backward)]

    def _better(self, values: Array, bar: float) -> Array:
        return values < bar if self.lower_is_better else values > bar

    def not_learned(self, bar: float) -> int:
        """The runs that diverged, or did not end better than the bar."""
        return int((self.diverged | ~self._better(self.final_scores, bar)).sum())

    def time_to(self, bar: float) -> float | None:
        """The median time until a smoothed run first beats the bar, or None for never.

        It is in the budget's unit.
        """
        better = self._better(self.budget.smoothed(self.values), bar)
        first = self.budget.positions[better.argmax(axis=1)]
        median = np.median(np.where(better.any(axis=1), first, np.inf))
        return float(median) if np.isfinite(median) else None


def share_a_budget(curves: Iterable[Curve]) -> bool:
    """Whether the scores of these curves can be ranked against each other."""
    return len({curve.budget for curve in curves}) <= 1

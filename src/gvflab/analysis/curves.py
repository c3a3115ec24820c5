"""One condition's runs in one environment."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from gvflab.analysis.smoothing import bin_centres, binned
from gvflab.arrays import Array
from gvflab.curve_id import CurveId


@dataclass(frozen=True, eq=False)
class Curve:
    identity: CurveId
    metric: str
    values: Array
    """The metric, as (runs, episodes)."""
    seeds: Array
    blocks: Array
    diverged: Array
    sources: list[str]
    """The artifact of each run."""

    @cached_property
    def artifacts(self) -> list[str]:
        return list(dict.fromkeys(self.sources))

    @property
    def episodes(self) -> int:
        return int(self.values.shape[1])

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
        """Each run's mean over the last tenth of the episodes."""
        return np.asarray(self.values[:, -ceil(self.episodes / 10) :].mean(axis=1))

    @property
    def tenths(self) -> list[float]:
        """The mean over all runs in each tenth of the episodes."""
        backward = np.array_split(self.values.mean(axis=0)[::-1], min(10, self.episodes))
        return [float(part.mean()) for part in reversed(backward)]

    def _better(self, values: Array, bar: float) -> Array:
        return values < bar if self.lower_is_better else values > bar

    def not_learned(self, bar: float) -> int:
        """The runs that diverged, or did not end better than the bar."""
        return int((self.diverged | ~self._better(self.final_scores, bar)).sum())

    def episodes_to(self, bar: float) -> float | None:
        """The median episodes until a smoothed run first beats the bar, or None for never."""
        better = self._better(binned(self.values), bar)
        centres = bin_centres(self.episodes)
        median = np.median(np.where(better.any(axis=1), centres[better.argmax(axis=1)], np.inf))
        return float(median) if np.isfinite(median) else None

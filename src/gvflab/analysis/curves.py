"""One condition's runs in one environment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from gvflab.arrays import Array
from gvflab.identity import Identity


@dataclass(frozen=True, eq=False)
class Curve:
    identity: Identity
    metric: str
    values: Array
    """(runs, episodes)"""
    seeds: Array
    blocks: Array
    diverged: Array
    artifacts: list[str]

    @property
    def lower_is_better(self) -> bool:
        return self.metric != "return"

    @cached_property
    def scores(self) -> Array:
        return np.asarray(self.values.mean(axis=1, dtype=np.float64))

    @cached_property
    def block_scores(self) -> Array:
        return self.by_block(self.scores)

    def by_block(self, per_run: Array) -> Array:
        return np.array([per_run[self.blocks == block].mean(0) for block in np.unique(self.blocks)])

    def units(self, per_run: Array) -> Array:
        """What a band is taken over: the blocks or, if there is only one, its seeds."""
        return per_run if len(self.block_scores) == 1 else self.by_block(per_run)

    @cached_property
    def final_scores(self) -> Array:
        """Over the last tenth of the episodes."""
        return np.asarray(self.values[:, -ceil(self.values.shape[1] / 10) :].mean(axis=1))

    @property
    def tenths(self) -> list[float]:
        """The mean over all runs in each tenth of the episodes."""
        backward = np.array_split(self.values.mean(axis=0)[::-1], min(10, self.values.shape[1]))
        return [float(part.mean()) for part in reversed(backward)]

    def not_learned(self, task: Mapping[str, Any], chance: float | None) -> int:
        """The runs that diverged, or did not end better than the task's `learned_at`."""
        bar = task["learned_at"]
        if bar is None:
            bar = task["step_limit"] / 2 if self.lower_is_better else chance
        better = self.final_scores < bar if self.lower_is_better else self.final_scores > bar
        return int((self.diverged | ~better).sum())

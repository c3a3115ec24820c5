"""How long a curve's runs lasted, and where along that its values lie."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from gvflab import step_bins
from gvflab.analysis import smoothing
from gvflab.arrays import Array
from gvflab.specs.auxiliary import TaskSpec

Unit = Literal["episodes", "steps"]


@dataclass(frozen=True)
class Budget:
    """A score is a mean over a budget, so only scores on equal budgets can be ranked.

    A curve has a value for each evaluation, if there are any. Otherwise it has one for each
    episode under a budget of episodes, and for each bin under a budget of steps.
    """

    length: int
    unit: Unit = "episodes"
    evaluations: int = 0

    @classmethod
    def of(cls, task: TaskSpec) -> Self:
        evaluations = task.evaluation.points if task.evaluation else 0
        if task.steps:
            return cls(task.steps, "steps", evaluations)
        assert task.episodes
        return cls(task.episodes, "episodes", evaluations)

    def __str__(self) -> str:
        text = f"{self.length:,} {self.unit}"
        if self.evaluations:
            text += f" with {self.evaluations:,} evaluations"
        return text

    def beside(self, other: Self) -> str:
        """The two budgets in a phrase, such as "12 and 4 episodes"."""
        if (self.unit, self.evaluations) == (other.unit, other.evaluations):
            return f"{self.length:,} and {other}"
        return f"{self} and {other}"

    def length_in(self, unit: Unit) -> int | None:
        """The length if the budget is in this unit, and otherwise None."""
        return self.length if unit == self.unit else None

    @property
    def is_by_episode(self) -> bool:
        """Whether a curve has a value for each episode. Only such a curve is smoothed."""
        return self.unit == "episodes" and not self.evaluations

    def smoothed(self, values: Array) -> Array:
        """A curve's values as they are drawn, with one for each of the `positions`."""
        return smoothing.binned(values) if self.is_by_episode else values

    @property
    def spacing(self) -> float:
        """The episodes or steps from one of the `positions` to the next."""
        if self.is_by_episode:
            return smoothing.bin_width(self.length)
        return self.length / (self.evaluations or step_bins.BINS)

    @property
    def positions(self) -> Array:
        """Where each smoothed value lies: at its evaluation, or in the middle of its bin."""
        if self.is_by_episode:
            return smoothing.bin_centres(self.length)
        if self.evaluations:
            return np.array(step_bins.even_points(self.length, self.evaluations))
        ends = np.array([0, *step_bins.even_points(self.length, step_bins.BINS)])
        return np.asarray((ends[:-1] + 1 + ends[1:]) / 2)

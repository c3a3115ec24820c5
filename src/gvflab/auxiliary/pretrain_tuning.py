"""Choosing a pre-training step size, by how well the GVFs are learned."""

from collections.abc import Sequence
from dataclasses import dataclass

TOLERANCE = 0.02
"""Fits that are this close to the best count as equally good."""


@dataclass(frozen=True)
class Candidate:
    step_size: float
    gvf_fit: float | None
    """The mean over its encoders. None if it has no GVFs, or if their fit is not defined."""
    gvf_fit_without_offsets: float | None
    failed: bool
    """Whether one of its encoders diverged, or has constant features."""

    @property
    def merit(self) -> float:
        """Where nothing fits, R² rewards not learning. So a fit below 0 counts as 0."""
        if self.failed or self.gvf_fit is None:
            return 0
        return max(self.gvf_fit, 0)


def winner(candidates: Sequence[Candidate]) -> Candidate:
    """Of those that fit about as well as the best, the one nearest the middle of the grid.

    The candidates are sorted by step size, and of two that are equally near, the smaller wins.
    """
    sound = [each for each in candidates if not each.failed] or candidates
    best = max(each.merit for each in sound)
    good = [each for each in sound if each.merit >= best - TOLERANCE]
    middle = (len(candidates) - 1) / 2
    return min(good, key=lambda each: abs(candidates.index(each) - middle))

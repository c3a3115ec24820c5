"""What the prediction algorithms take and return."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gvflab.predecessor.checks import (
    DIVERGENCE_FACTOR,
    Floats,
    finite_array,
    require_fraction,
    require_positive,
)
from gvflab.predecessor.process import Episodes, Mask

Masked = np.ma.MaskedArray[Any, np.dtype[np.float64]]


@dataclass(frozen=True)
class Parameters:
    alpha: float
    """The step size of the values."""
    beta: float
    """The step size of M or Ψ."""
    lambda_: float
    gamma: float

    def __post_init__(self) -> None:
        require_positive(alpha=self.alpha, beta=self.beta)
        require_fraction(lambda_=self.lambda_, gamma=self.gamma)

    @property
    def decay(self) -> float:
        return self.gamma * self.lambda_

    @property
    def floats(self) -> tuple[float, float, float, float]:
        """α, β, λ and γ."""
        return float(self.alpha), float(self.beta), float(self.lambda_), float(self.gamma)


@dataclass(frozen=True, eq=False)
class Run:
    """A learner's history, with a row for each episode. Rows are masked from divergence on."""

    values: Masked
    """(episodes, states): the estimates after each episode."""
    credit: Masked
    """(episodes, features): the vector that multiplied δ on each episode's last step."""
    matrix: Floats | None
    """The final M or Ψ. None for TD(λ), and after divergence."""
    diverged: bool
    reachable: Mask | None = None
    """The states that its episodes could leave. None stands for all."""

    def errors(self, exact: ArrayLike, state_weights: ArrayLike | None = None) -> Masked:
        """The root-mean-square error after each episode.

        By default the states that can be reached count alike, and the others not at all.
        """
        n = self.values.shape[1]
        truth = finite_array("exact", exact)
        if truth.shape != (n,):
            raise ValueError(f"exact must have shape ({n},), not {truth.shape}")
        if state_weights is None:
            state_weights = np.ones(n) if self.reachable is None else self.reachable
        weights = finite_array("state_weights", state_weights)
        if weights.shape != (n,) or (weights < 0).any() or not weights.any():
            raise ValueError(f"state_weights must be {n} non-negative numbers, not all zero")
        errors = np.sqrt((self.values.data - truth) ** 2 @ (weights / weights.sum()))
        return np.ma.MaskedArray(errors, mask=np.ma.getmaskarray(self.values)[:, 0])


def summarise(
    episodes: Episodes, values: Floats, credit: Floats, matrix: Floats | None = None
) -> Run:
    """Turn a loop's raw output into a `Run` that holds no NaN, even under its mask."""
    paid = np.add.reduceat(np.abs(episodes.rewards), episodes.bounds[:-1]).max()
    sound = np.abs(values).max(axis=1) <= DIVERGENCE_FACTOR * paid  # False for NaN too.
    sound[-1] &= matrix is None or np.isfinite(matrix).all()
    lost = np.logical_or.accumulate(~sound)

    def masked(history: Floats) -> Masked:
        history[lost] = 0
        return np.ma.MaskedArray(history, mask=np.broadcast_to(lost[:, None], history.shape))

    diverged = bool(lost[-1])
    return Run(
        masked(values), masked(credit), None if diverged else matrix, diverged, episodes.reachable
    )

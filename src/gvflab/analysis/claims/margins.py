"""Statements about the gap between two methods, which count only beyond a margin."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gvflab.analysis.claims.verdicts import LEVEL, UNDECIDED, UNTESTED, Estimate, Outcome, Statement
from gvflab.analysis.statistics import contrast
from gvflab.arrays import Array

MARGIN = 0.05
ALIKE = 0.2
NOT_RUN = UNTESTED, "these results lack the measurements"
TOO_FEW = UNDECIDED, "a verdict needs at least 6 seeds"
Finding = tuple[str, str] | tuple[str, str, Estimate, Callable[[], Sequence[Statement]]]
"""The fields of a `Reading` that follow its name."""
Criterion = Callable[[Estimate], tuple[bool, bool]]
"""A function that tells from a gap whether a statement holds, and whether it fails."""


class Tested(NamedTuple):
    statement: Statement
    gap: Estimate | None
    where: str

    @property
    def outcome(self) -> str:
        return self.statement.outcome


class Gap(NamedTuple):
    """x minus y, in this unit. Paired values are errors, and the others returns."""

    where: str
    measure: str
    x: Array
    y: Array
    unit: float = 1
    paired: bool = True

    def test(self, text: str, criterion: Criterion) -> Tested:
        found = contrast(self.x, self.y, self.paired, LEVEL, self.paired)
        gap = Estimate.of(found, self.unit)
        holds, fails = criterion(gap) if gap else (False, False)
        outcome: Outcome = "open"
        if holds:
            outcome = "holds"
        elif fails:
            outcome = "fails"
        value, low, high = gap or (found.difference / self.unit, None, None)
        numbers = value, low, high, found.improvement, found.p_value
        statement = Statement(f"{self.where}: {text}", outcome, self.measure, *numbers)
        return Tested(statement, gap, self.where)


def lower(margin: float) -> Criterion:
    """Any clear lead will do, but a deficit counts only beyond the margin."""
    return lambda gap: (gap.high < 0, gap.low > margin)


def at_most(margin: float) -> Criterion:
    return lambda gap: (gap.high <= margin, gap.low > margin)


def within(margin: float) -> Criterion:
    return lambda gap: (max(-gap.low, gap.high) <= margin, max(gap.low, -gap.high) > margin)

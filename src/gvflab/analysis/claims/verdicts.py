"""Verdicts, and how those of a claim's readings make one. docs/verdicts.md has the rules."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Literal, NamedTuple

from gvflab.analysis.statistics import Contrast, tidy

REPRODUCED = "reproduced"
PARTLY = "partly reproduced"
DEPENDS = "depends on the reading"
NOT_REPRODUCED = "not reproduced"
UNDECIDED = "undecided"
UNTESTED = "untested"
VERDICTS = (REPRODUCED, PARTLY, DEPENDS, NOT_REPRODUCED, UNDECIDED, UNTESTED)
LEVEL = 0.95
"""The level of the intervals that decide a verdict, whatever `confidence` the figures have."""
NEGLIGIBLE = 0.56
"""A probability of improvement below this is no effect to speak of."""
Outcome = Literal["holds", "fails", "open", "untested"]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, found: Contrast, unit: float = 1) -> Estimate | None:
        return found.interval and cls(*(x / unit for x in (found.difference, *found.interval)))

    def __format__(self, spec: str) -> str:
        value, low, high = (format(tidy(x), spec) for x in self)
        return f"{value} (interval {low} to {high})"

    def units_to_clear(self, units: int, distance: float) -> int:
        """About how many would bring the interval's half-width down to this distance."""
        return max(ceil(units * ((self.high - self.low) / 2 / max(distance, 1e-9)) ** 2), units + 1)


class Statement(NamedTuple):
    statement: str
    outcome: Outcome = "untested"
    measure: str | None = None
    """The unit of `difference`, `low` and `high`."""
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    improvement: float | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Reading:
    name: str | None
    verdict: str
    why: str
    """The reason for the verdict, as a clause."""
    effect: Estimate | None = None
    statements: Callable[[], Iterable[Statement]] = tuple
    counts: bool = True
    """Whether it has a say in its claim's verdict."""

    def set_aside(self, because: str) -> Reading:
        return Reading(self.name, UNTESTED, f"it is not judged, because {because}", counts=False)


class Claim(NamedTuple):
    name: str
    says: str
    measure: str
    """What the claim's effect measures."""
    rule: str
    readings: Sequence[Reading]
    is_of_equality: bool = False
    """Whether the claim is that its effect is about zero. Otherwise a larger effect favours it."""

    def untested(self, because: str) -> Claim:
        why = f"it is not judged, because {because}"
        return self._replace(readings=[Reading(None, UNTESTED, why)])

    @property
    def effect(self) -> Estimate | None:
        """The effect of the reading that is least favourable to the claim."""
        measured = [(each.verdict, each.effect) for each in self.readings if each.effect]
        for verdict in NOT_REPRODUCED, UNDECIDED, PARTLY, REPRODUCED:
            if effects := [effect for own, effect in measured if own == verdict]:
                if self.is_of_equality:
                    return max(effects, key=lambda effect: abs(effect.value))
                return min(effects)
        return None

    @property
    def verdict(self) -> str:
        readings = [reading for reading in self.readings if reading.counts]
        verdicts = {reading.verdict for reading in readings} or {UNTESTED}
        if len(verdicts) == 1:
            return verdicts.pop()
        if verdicts <= {REPRODUCED, PARTLY}:
            return PARTLY
        complete = all(reading.effect for reading in readings)
        return DEPENDS if complete and verdicts & {REPRODUCED, PARTLY} else UNDECIDED

    @property
    def why(self) -> str:
        clauses = list(dict.fromkeys(reading.why for reading in self.readings))
        if len(clauses) > 1:
            clauses = [f"{reading.name}, {reading.why}" for reading in self.readings]
        sentence = "; ".join(clauses)
        return f"{sentence[0].upper()}{sentence[1:]}."

    def row(self) -> dict[str, Any]:
        """The claim's row in the table of verdicts."""
        return {
            "claim": self.name,
            "says": self.says,
            "verdict": self.verdict,
            "why": self.why,
            "measure": self.measure,
            **_columns(self.effect),
            "rule": self.rule,
            "readings": [
                {"reading": each.name, "verdict": each.verdict, **_columns(each.effect)}
                for each in self.readings
            ],
            "details": [
                {"reading": each.name, **statement._asdict()}
                for each in self.readings
                for statement in each.statements()
            ],
        }


def _columns(effect: Estimate | None) -> dict[str, float | None]:
    if effect is None:
        return dict.fromkeys(("effect", "low", "high"))
    return {"effect": effect.value, "low": effect.low, "high": effect.high}


def of_probability(effect: Estimate, exceptions: bool) -> str:
    """The verdict on an effect that is a probability of improvement."""
    if effect.low > 0.5:
        return PARTLY if exceptions else REPRODUCED
    return NOT_REPRODUCED if effect.high < NEGLIGIBLE else UNDECIDED


def units_to_decide(effect: Estimate, units: int) -> int:
    """About how many units would decide a probability of improvement, if it stayed as it is."""
    return effect.units_to_clear(units, max(effect.value - 0.5, NEGLIGIBLE - effect.value))


def listed(names: Sequence[str], most: int = 4) -> str:
    names = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

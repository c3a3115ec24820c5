"""The contrasts that a study's `report` names, in each environment and across them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from gvflab.analysis import contrasts
from gvflab.analysis.claims.improvement import mean_improvement
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.curve_filters import planned_pairs
from gvflab.entries import name_of

Pair = tuple[Curve, Curve]
SCHEMA = {
    **dict.fromkeys(("environment", "condition", "against_condition"), pl.String),
    **dict.fromkeys(("outcome", "metric", "budget", "against_budget"), pl.String),
    **dict.fromkeys(("environments", "blocks", "against_blocks"), pl.Int32),
    **dict.fromkeys(contrasts.NUMBERS, pl.Float64),
    **dict.fromkeys(("improvement_low", "improvement_high"), pl.Float64),
}
BETTER = "better"
WORSE = "worse"
UNCLEAR = "not clear"
NOT_COMPARABLE = "not comparable"


def pairs_by_condition(results: Results) -> dict[tuple[str, str], list[Pair]]:
    """For each pair of conditions, their curves in each environment that has both."""
    found = defaultdict(list)
    for a, b in planned_pairs(results.config, results.curves):
        found[a.condition, b.condition].append((results.curves[a], results.curves[b]))
    return found


def reported_apart(results: Results) -> list[str]:
    """The environments of these results that `report.apart` names."""
    names = set(map(name_of, results.config.get("report", {}).get("apart", ())))
    return [each for each in results.environments if each in names]


def planned_contrasts(results: Results) -> pl.DataFrame:
    """A row for each pair in each environment. A row with no environment is across them."""
    rows = []
    apart = reported_apart(results)
    for (condition, against), pairs in pairs_by_condition(results).items():
        names = {"condition": condition, "against_condition": against}
        rows += [names | _in_one_environment(*pair, results.confidence) for pair in pairs]
        pooled = [
            (x, y) for x, y in pairs if x.budget == y.budget and x.identity.environment not in apart
        ]
        if pooled:
            rows.append(names | _across_environments(results, pooled))
    return pl.DataFrame(rows, schema=SCHEMA)


def _in_one_environment(x: Curve, y: Curve, confidence: float) -> dict[str, Any]:
    row = contrasts.compared(x, y, confidence)
    if row["difference"] is None:
        outcome = NOT_COMPARABLE
    elif row["low"] is None or row["low"] <= 0 <= row["high"]:
        outcome = UNCLEAR
    else:
        outcome = BETTER if (row["high"] < 0) == x.lower_is_better else WORSE
    return row | {"environment": x.identity.environment, "environments": 1, "outcome": outcome}


def _across_environments(results: Results, pairs: Sequence[Pair]) -> dict[str, Any]:
    """The mean probability of improvement, with blocks resampled within each environment.

    Tasks that share their encoders are not independent, so their blocks are resampled together.
    """
    costs = {}
    samples = {}
    for pair in pairs:
        for curve in pair:
            encoders = tuple(each["key"] for each in results.inputs(curve, "encoder"))
            costs[curve] = curve.block_costs
            samples[curve] = (curve.identity.condition, encoders) if encoders else curve
    effect = mean_improvement(costs, pairs, results.confidence, samples)
    outcome = UNCLEAR
    if effect.low > 0.5:
        outcome = BETTER
    elif effect.high < 0.5:
        outcome = WORSE
    return {
        "environments": len(pairs),
        "outcome": outcome,
        "improvement": effect.value,
        "improvement_low": effect.low,
        "improvement_high": effect.high,
    }

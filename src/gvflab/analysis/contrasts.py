"""Every pair of conditions that can be compared."""

from itertools import permutations
from typing import Any

import polars as pl

from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import contrast, mean_difference
from gvflab.curve_id import CurveId

NAMES = (
    "environment",
    "cumulant",
    "policy",
    "variant",
    "against",
    "against_variant",
    "metric",
    "condition",
    "against_condition",
    "budget",
    "against_budget",
)
NUMBERS = ("score", "against_score", "difference", "low", "high", "improvement", "p_value")
NUMBERS_OF_MEANS = ("mean_difference", "mean_low", "mean_high")
SCHEMA = {
    **dict.fromkeys(NAMES, pl.String),
    **dict.fromkeys(("blocks", "against_blocks", "episodes", "against_episodes"), pl.Int32),
    **dict.fromkeys(NUMBERS + NUMBERS_OF_MEANS, pl.Float64),
}


def compared(x: Curve, y: Curve, confidence: float) -> dict[str, Any]:
    """The numbers of x against y. Curves on different budgets get no difference and no test."""
    a, b = x.block_scores, y.block_scores
    row = dict.fromkeys(NUMBERS + NUMBERS_OF_MEANS) | {
        "metric": x.metric,
        "blocks": len(a),
        "against_blocks": len(b),
        "budget": str(x.budget),
        "against_budget": str(y.budget),
        "episodes": x.budget.length_in("episodes"),
        "against_episodes": y.budget.length_in("episodes"),
        "score": a.mean(),
        "against_score": b.mean(),
    }
    if x.budget == y.budget:
        row |= contrast(a, b, x.lower_is_better, confidence).columns()
        row |= mean_difference(a, b, confidence)
    return row


def comparable(a: CurveId, b: CurveId) -> bool:
    """Whether two curves of one environment share a point of the sweeps, or a condition."""
    return a.environment == b.environment and (a.swept == b.swept or a.unswept == b.unswept)


def contrasts(results: Results) -> pl.DataFrame:
    """A row for each pair of curves that is `comparable`, in both orders."""
    rows = []
    for (a, x), (b, y) in permutations(results.curves.items(), 2):
        if comparable(a, b):
            other = {"against": b.policy, "against_variant": b.variant}
            other |= {"condition": a.condition, "against_condition": b.condition}
            cumulants = {a.cumulant, b.cumulant} - {None}
            names = a.shown | other | {"cumulant": cumulants.pop() if len(cumulants) == 1 else None}
            rows.append(names | compared(x, y, results.confidence))
    return pl.DataFrame(rows, schema=SCHEMA)

"""A row for each curve: its score, with its interval and its failures."""

import numpy as np
import polars as pl

from gvflab.analysis.curves import Curve
from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import half_width

TEXT = (
    "environment",
    "condition",
    "policy",
    "cumulant",
    "variant",
    "environment_label",
    "label",
    "metric",
    "budget",
)
SCHEMA = {
    **dict.fromkeys(TEXT, pl.String),
    **dict.fromkeys(("score", "low", "high", "last_tenth"), pl.Float64),
    **dict.fromkeys(("episodes_to_threshold", "steps_to_threshold"), pl.Float64),
    **dict.fromkeys(("runs", "encoders", "failures", "diverged"), pl.Int32),
}


def interval(results: Results, curve: Curve) -> dict[str, float | None]:
    """The mean over blocks with its t-interval, within the values that can occur."""
    units = curve.units(curve.scores)
    score = float(curve.block_scores.mean())
    reach = float(half_width(units, results.confidence))
    if len(units) == 1:
        return {"score": score, "low": None, "high": None}
    low, high = np.clip([score - reach, score + reach], *results.possible(curve)).tolist()
    return {"score": score, "low": low, "high": high}


def scores(results: Results) -> pl.DataFrame:
    names = Names(results.config)
    rows = [
        identity.shown
        | {"condition": identity.condition, "metric": curve.metric, "budget": str(curve.budget)}
        | {"environment_label": names.name(identity.environment), "label": names.in_full(identity)}
        | interval(results, curve)
        | {"last_tenth": curve.by_block(curve.final_scores).mean()}
        | {f"{curve.budget.unit}_to_threshold": curve.time_to(results.learned_at(curve))}
        | {"runs": len(curve.seeds), "encoders": len(curve.block_scores)}
        | {"failures": results.not_learned(curve), "diverged": curve.diverged.sum()}
        for identity, curve in results.curves.items()
    ]
    return pl.DataFrame(rows, schema=SCHEMA)

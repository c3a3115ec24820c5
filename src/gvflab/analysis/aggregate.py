"""One number for each condition, across the environments."""

from collections import defaultdict

import numpy as np
import polars as pl
from scipy import stats

from gvflab.analysis.curves import Curve, share_a_budget
from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import bootstrap_interval
from gvflab.arrays import Array

RESAMPLES = 2000
SCHEMA = {
    **dict.fromkeys(("condition", "label", "budget"), pl.String),
    **dict.fromkeys(("iqm", "low", "high"), pl.Float64),
    **dict.fromkeys(("environments", "encoders"), pl.Int32),
}


def _in_every_environment(results: Results) -> dict[str, list[Curve]]:
    """The curves of each condition that ran in every environment, in the environments' order."""
    environments = results.environments
    found: dict[str, dict[str, Curve]] = defaultdict(dict)
    for identity, curve in results.curves.items():
        found[identity.condition][identity.environment] = curve
    return {
        name: [curves[each] for each in environments]
        for name, curves in found.items()
        if len(curves) == len(environments)
    }


def budgets(results: Results) -> dict[str, str]:
    """Each condition's budgets, in the environments' order. One that they all share stands once."""
    found = {}
    for name, curves in _in_every_environment(results).items():
        if share_a_budget(curves):
            found[name] = str(curves[0].budget)
        else:
            found[name] = "; ".join(str(curve.budget) for curve in curves)
    return found


def by_condition(results: Results, normalised: bool = True) -> dict[str, Array]:
    """Block scores as (blocks, environments), of the conditions that ran in every environment.

    Normalised, 0 is the step limit or the uniform policy's return, and 1 is the best block of any
    of them in that environment. Where no block is better than 0, the worst is at -1 instead.
    """
    everywhere = _in_every_environment(results)
    if not (normalised and everywhere):
        return {
            name: np.column_stack([curve.block_scores for curve in curves])
            for name, curves in everywhere.items()
        }
    first = next(iter(everywhere.values()))
    chances = [results.chance(curve) for curve in first]
    gains = {
        name: np.column_stack(list(map(_gains, curves, chances, strict=True)))
        for name, curves in everywhere.items()
    }
    units = [_unit(column) for column in np.vstack(list(gains.values())).T]
    return {name: each / units for name, each in gains.items()}


def _gains(curve: Curve, chance: float) -> Array:
    """How much better than chance each block is."""
    return chance - curve.block_scores if curve.lower_is_better else curve.block_scores - chance


def _unit(gains: Array) -> float:
    """The gain that counts as 1 in an environment."""
    if gains.max() > 0:
        return float(gains.max())
    return float(-gains.min()) or 1


def interquartile_mean(scores: Array, confidence: float) -> dict[str, float | None]:
    """The IQM of (blocks, environments), with a bootstrap that resamples each column alone."""

    def iqm(*columns: Array, axis: int = -1) -> Array:
        return np.asarray(stats.trim_mean(np.concatenate(columns, axis=axis), 0.25, axis=axis))

    low = high = None
    if len(scores) > 1:
        low, high = bootstrap_interval(list(scores.T), iqm, confidence, n_resamples=RESAMPLES)
    return {"iqm": float(iqm(*scores.T)), "low": low, "high": high}


def aggregate(results: Results) -> pl.DataFrame:
    labels = {each.condition: Names(results.config).in_full(each) for each in results.curves}
    budget_of = budgets(results)
    rows = [
        {
            "condition": name,
            "label": labels[name],
            "budget": budget_of[name],
            "encoders": len(scores),
            "environments": scores.shape[1],
        }
        | interquartile_mean(scores, results.confidence)
        for name, scores in by_condition(results).items()
    ]
    return pl.DataFrame(rows, schema=SCHEMA)

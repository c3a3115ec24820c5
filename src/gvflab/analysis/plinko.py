"""Each Plinko run reduced to a few scores, and those scores by method and parameter point."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from gvflab.analysis.smoothing import bin_centres, binned
from gvflab.arrays import Array

PARAMETERS = ("alpha", "beta", "lambda", "gamma")
EARLY = 200
LATE = 500
SPANS = {"area": "all episodes", "early": f"the first {EARLY}", "late": f"the last {LATE}"}
GREEK = {"alpha": "α", "beta": "β", "lambda": "λ", "gamma": "γ"}
WORST = 1e30
"""The score of a diverged run in a rank test."""
Point = Mapping[str, float]


def summarise(errors: pl.DataFrame) -> pl.DataFrame:
    """A row for each run. Its scores, and its smoothed errors, are null from divergence on."""
    runs = errors.filter(episode=1).drop("episode", "error")
    matrix = errors["error"].to_numpy().reshape(len(runs), -1)
    spans = {"area": slice(None), "early": slice(EARLY), "late": slice(-LATE, None)}
    scores = [pl.Series(name, matrix[:, span].mean(1, np.float64)) for name, span in spans.items()]
    smoothed = pl.Series("errors", binned(matrix), pl.List(pl.Float32))
    return runs.with_columns(
        *(score.fill_nan(None) for score in scores),
        smoothed.list.eval(pl.element().fill_nan(None)),
    )


def default_point(settings: Mapping[str, Any]) -> dict[str, float]:
    return {name: settings[name] for name in PARAMETERS}


def points(summary: pl.DataFrame) -> list[dict[str, float]]:
    return summary.select(PARAMETERS).unique(maintain_order=True).to_dicts()


def describe(point: Point, default: Point) -> str:
    changed = [f"{GREEK[n]} = {point[n]:g}" for n in PARAMETERS if point[n] != default[n]]
    return ", ".join(changed) or "defaults"


def runs_at(summary: pl.DataFrame, method: str, point: Point) -> pl.DataFrame:
    return summary.filter(method=method, **point)


def scores(summary: pl.DataFrame, method: str, point: Point, column: str) -> Array:
    """A method's scores in the order of the seeds, so that two methods' scores are paired."""
    return runs_at(summary, method, point)[column].fill_null(WORST).to_numpy()


def smoothed(summary: pl.DataFrame, method: str, point: Point) -> Array:
    """(seeds, bins). NaN from divergence on."""
    errors = runs_at(summary, method, point)["errors"]
    return errors.explode().to_numpy().astype(float).reshape(len(errors), -1)


def initial_error(summary: pl.DataFrame, point: Point) -> float:
    """TD(λ)'s, over the first bin of episodes. 1 if there is none to go by."""
    return float(np.nan_to_num(smoothed(summary, "td_lambda", point)[:, 0].mean())) or 1


def episodes_to(
    summary: pl.DataFrame, method: str, point: Point, error: float, episodes: int
) -> Array:
    """Until the smoothed error first falls to `error`. Never counts as twice the run's length."""
    reached = smoothed(summary, method, point) <= error
    return np.where(
        reached.any(axis=1), bin_centres(episodes)[reached.argmax(axis=1)], 2 * episodes
    )

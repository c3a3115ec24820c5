"""The rows that inferred tables hold about a figure's curves."""

from typing import Any

from gvflab.analysis.results import Results
from gvflab.curve_id import CurveId


def score_of(results: Results, curve: CurveId) -> dict[str, Any]:
    """The curve's row in the table of scores."""
    rows = results.table("scores").filter(environment=curve.environment, condition=curve.condition)
    return rows.row(0, named=True)


def contrast_of(results: Results, curve: CurveId, against: CurveId) -> dict[str, Any]:
    """The pair's row in the table of contrasts."""
    rows = results.table("contrasts").filter(
        environment=curve.environment,
        condition=curve.condition,
        against_condition=against.condition,
    )
    return rows.row(0, named=True)

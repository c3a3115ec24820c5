"""The table of verdicts."""

from typing import Any

import polars as pl

from gvflab.analysis.claims import auxiliary, predecessor
from gvflab.analysis.claims.design import departures
from gvflab.analysis.results import Results

TEXT = pl.String
EFFECT = dict.fromkeys(("effect", "low", "high"), pl.Float64)
DETAIL = {
    **dict.fromkeys(("reading", "statement", "outcome", "measure"), TEXT),
    **dict.fromkeys(("difference", "low", "high", "improvement", "p_value"), pl.Float64),
}
SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("claim", "says", "verdict", "why", "measure"), TEXT),
    **EFFECT,
    "rule": TEXT,
    "readings": pl.List(pl.Struct({"reading": TEXT, "verdict": TEXT, **EFFECT})),
    "details": pl.List(pl.Struct(DETAIL)),
}


def claims(results: Results) -> pl.DataFrame:
    """The auxiliary-task paper's claims are only about its own design."""
    curves = [curve for identity, curve in results.curves.items() if identity.is_main]
    if changed := departures(results.config, curves):
        every = list(auxiliary.claims_of_another_design(changed))
    else:
        every = list(auxiliary.claims(results.curves))
    every += predecessor.claims(results)
    return pl.DataFrame([claim.row() for claim in every], schema=SCHEMA)

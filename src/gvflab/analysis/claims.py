"""The table of verdicts."""

from typing import Any

import polars as pl

from gvflab.analysis import auxiliary_claims, predecessor_claims
from gvflab.analysis.results import Results

TEXT, EFFECT = pl.String, dict.fromkeys(("effect", "low", "high"), pl.Float64)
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
    auxiliary = auxiliary_claims.claims(results.curves if results.has_papers_design else {})
    every = (*auxiliary, *predecessor_claims.claims(results))
    return pl.DataFrame([claim.row() for claim in every], schema=SCHEMA)

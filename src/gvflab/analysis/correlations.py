"""How each measure of an encoder goes with its score."""

import polars as pl

from gvflab.analysis.diagnostics import MEASURES
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import rank_correlation

SCHEMA = {
    **dict.fromkeys(("environment", "measure", "scope"), pl.String),
    **dict.fromkeys(("correlation", "low", "high"), pl.Float64),
    "encoders": pl.Int32,
}


def correlations(results: Results) -> pl.DataFrame:
    """Across conditions, and within them. A control's encoders would count its policy twice."""
    table = results.table("representations").filter(pl.col("control").is_null())
    rows = []
    for (environment,), encoders in table.group_by("environment", maintain_order=True):
        for measure in (name for name in MEASURES if name in table.columns):
            if (known := encoders.drop_nulls(measure)).is_empty():
                continue
            x, y = known[measure].to_numpy().round(6), known["score"].to_numpy()
            for scope, groups in ("across", None), ("within", known["condition"].to_numpy()):
                names = {"environment": environment, "measure": measure, "scope": scope}
                found = rank_correlation(x, y, results.confidence, groups)
                rows.append(names | found | {"encoders": len(known)})
    return pl.DataFrame(rows, schema=SCHEMA)

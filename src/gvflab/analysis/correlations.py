"""How each measure of an encoder goes with its score."""

import polars as pl

from gvflab.analysis.diagnostics import MEASURES
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import rank_correlation

SCHEMA = {
    **dict.fromkeys(("environment", "measure", "scope"), pl.String),
    **dict.fromkeys(("correlation", "low", "high"), pl.Float64),
    "encoders": pl.Int32,
    "same_budget": pl.Boolean,
}


def correlations(results: Results) -> pl.DataFrame:
    """Each measure's rank correlation with the score, across conditions and within them.

    The controls are left out, because a control's encoders would count its policy twice.
    """
    table = results.table("representations").filter(pl.col("control").is_null())
    rows = []
    for (environment,), encoders in table.group_by("environment", maintain_order=True):
        for measure in (name for name in MEASURES if name in table.columns):
            if (known := encoders.drop_nulls(measure)).is_empty():
                continue
            x = known[measure].to_numpy().round(6)
            y = known["score"].to_numpy()
            one_budget = len(results.budgets_behind(known["artifact"].unique())) == 1
            for scope, groups in ("across", None), ("within", known["condition"].to_numpy()):
                names = {"environment": environment, "measure": measure, "scope": scope}
                found = rank_correlation(x, y, results.confidence, groups)
                same_budget = one_budget or scope == "within"
                rows.append(names | found | {"encoders": len(known), "same_budget": same_budget})
    return pl.DataFrame(rows, schema=SCHEMA)

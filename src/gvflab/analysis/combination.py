"""TD-PF against TD(λ) and TD(0), on each condition's frozen features."""

import numpy as np
import polars as pl

from gvflab.analysis.plinko import WORST
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import contrast

PARTS = ("area", "bias", "rest")
SCHEMA = {
    **dict.fromkeys(("condition", "method"), pl.String),
    **dict.fromkeys(
        ("alpha", *PARTS, "difference", "low", "high", "improvement", "p_value"), pl.Float64
    ),
}


def contrasts(results: Results) -> pl.DataFrame:
    """Each method's medians over encoders, and TD-PF's mean error minus its own."""
    rows = []
    for identity, table in results.by_curve("combination").items():
        ours = table.filter(method="td_pf")["area"].fill_null(WORST).to_numpy()
        for (method,), runs in table.group_by("method", maintain_order=True):
            parts = {name: runs[name].fill_null(WORST).to_numpy() for name in PARTS if name in runs}
            row = {"condition": identity.condition, "method": method, "alpha": runs["alpha"][0]}
            row |= {name: np.median(values) for name, values in parts.items()}
            if method != "td_pf":
                row |= contrast(
                    ours, parts["area"], True, results.confidence, paired=True
                ).columns()
            rows.append(row)
    return pl.DataFrame(rows, schema=SCHEMA)

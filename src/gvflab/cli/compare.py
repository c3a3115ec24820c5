"""`gvflab compare`: two conditions, from `contrasts.parquet`."""

import polars as pl
from rich.table import Table
from rich.text import Text

from gvflab.analysis.curves import Identity
from gvflab.config.names import name_of
from gvflab.config.values import nearest, plain
from gvflab.errors import UserError
from gvflab.layout import RESULTS, STORE
from gvflab.plan.outputs import Plan, command, config_path
from gvflab.plan.publishing import is_published, latest_config
from gvflab.plan.reading import read_config
from gvflab.store.artifacts import Store
from gvflab.store.freshness import Survey

CONTRASTS = RESULTS / "tables" / "contrasts.parquet"


def compare(first: str, second: str) -> Table:
    """A condition is a policy or a baseline, or ``policy/variant``."""

    def label(policy: str, variant: str) -> pl.Expr:
        # A swept value is the same on both sides, and gets a row of its own.
        own = (
            pl.col(variant)
            .str.extract(r"^(?:encoder=([^;]*))")
            .fill_null(pl.col(variant).str.extract(r"^([^=]*)$"))
        )
        return pl.concat_str(policy, own, separator="/", ignore_nulls=True)

    contrasts, confidence = _current_contrasts()
    rows = contrasts.with_columns(
        x=label("policy", "variant"), y=label("against", "against_variant")
    )
    known = {plain(name): name for name in rows["x"]}
    for name in first, second:
        if plain(name_of(name)) not in known:
            raise UserError(f"{CONTRASTS} has no {name}; {nearest(name, known.values())}")
    first, second = (known[plain(name_of(name))] for name in (first, second))
    rows = rows.filter(x=first, y=second)
    if rows.is_empty():
        raise UserError(f"{CONTRASTS} has no contrast of {first} with {second}.")

    table = Table(
        *("environment", "cumulant", "metric", "difference", f"{confidence:.0%} interval"),
        *("P(better)", "rank test p"),
        title=Text(f"{first} minus {second}"),
        caption="Hodges–Lehmann and Mann–Whitney, on the mean score of each encoder's seeds.",
    )
    for row in rows.iter_rows(named=True):
        swept = Identity("", "", None, row["variant"]).swept
        interval = (
            "too few encoders" if row["low"] is None else "[{low:.4g}, {high:.4g}]".format(**row)
        )
        cells = [
            " ".join(filter(None, [row["environment"], swept])),
            row["cumulant"] or "",
            row["metric"],
        ]
        cells += [f"{row['difference']:+.4g}", interval, f"{row['improvement']:.2f}"]
        table.add_row(
            *map(Text, cells), "none" if row["p_value"] is None else f"{row['p_value']:.2g}"
        )
    return table


def _current_contrasts() -> tuple[pl.DataFrame, float]:
    """Never a table that an earlier config, or earlier code, left behind."""
    plan, survey = Plan(read_config(latest_config())), Survey(Store(STORE))
    recipe = plan.output(str(CONTRASTS)).recipe
    if survey.needs_job(recipe) or not is_published(CONTRASTS, survey.store.open(recipe.id)):
        again = (
            command(CONTRASTS, config_path(plan.resolved))
            if latest_config()
            else f"snakemake {CONTRASTS} -j 8"
        )
        raise UserError(f"{CONTRASTS} is missing or out of date. Build it with: {again}")
    return pl.read_parquet(CONTRASTS), plan.config.confidence

"""Tables of format 1 told a curve's control, encoder and swept value only in its `variant`."""

import polars as pl

VARIANT = (
    r"^(?:(?<control>[^=]*)"
    r"|(?:encoder=(?<own_encoder>[^;]*)(?:; |$))?(?:(?<swept_setting>[^=]+)=(?<swept_value>.*))?)$"
)


def upgraded(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Any table, with the columns that it would have today."""
    columns = rows.collect_schema().names()
    if "variant" not in columns or "condition" in columns:
        return rows
    condition = pl.concat_str("policy", "cumulant", "variant", separator="/", ignore_nulls=True)
    parts = pl.col("variant").str.extract_groups(VARIANT).struct.unnest()
    return rows.with_columns(parts, condition=condition, named=pl.lit(None, pl.String))

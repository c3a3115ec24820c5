"""Gather artifacts into a table, a part at a time, so that it is never all in memory."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from gvflab.catalogue import GATHERED
from gvflab.curve_id import CurveId
from gvflab.stages.contract import Input, Inputs, Product, Settings

Groups = Sequence[tuple[CurveId | None, Sequence[Input]]]
"""Each curve with its sources; or None with all of them, if the table does not go by curve."""


def build(settings: Settings, inputs: Inputs) -> Product:
    groups: Groups = [(None, inputs["sources"])]
    if "curves" in settings:
        sources = iter(inputs["sources"])
        groups = [(CurveId(*name), list(islice(sources, n))) for name, n in settings["curves"]]
    return Product({"table.parquet": gather(settings["name"], groups)})


def gather(name: str, groups: Groups) -> bytes | None:
    """As a Parquet file. None if the sources hold nothing for it."""
    tables, sink = (frame.to_arrow() for frame in _parts(name, groups)), pa.BufferOutputStream()
    if (first := next(tables, None)) is None:
        return None
    with ParquetWriter(sink, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)
    return bytes(sink.getvalue())


def _parts(name: str, groups: Groups) -> Iterator[pl.DataFrame]:
    rows_of = GATHERED[name].function()
    for identity, sources in groups:
        names = identity.columns if identity else {}
        for part in rows_of(sources) if sources else ():
            named = part.with_columns(**{n: pl.lit(text, pl.String) for n, text in names.items()})
            yield named.select(*names, *part.columns)

"""Gather artifacts into a table, a part at a time, so that it is never all in memory."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from gvflab.catalogue import GATHERED
from gvflab.curve_id import CurveId
from gvflab.specs.outputs import TableSpec
from gvflab.stages.contract import Input, Inputs, Product

Groups = Sequence[tuple[CurveId | None, Sequence[Input]]]
"""Each curve with its sources; or None with all of them, if the table does not go by curve."""


def build(spec: TableSpec, inputs: Inputs) -> Product:
    groups: Groups = [(None, inputs["sources"])]
    if spec.curves is not None:
        sources = iter(inputs["sources"])
        groups = [(curve, list(islice(sources, count))) for curve, count in spec.curves]
    return Product({"table.parquet": gather(spec.name, groups)})


def gather(name: str, groups: Groups) -> bytes | None:
    """The table as a Parquet file, or None if the sources hold nothing for it."""
    parts = (frame.to_arrow() for frame in _parts(name, groups))
    sink = pa.BufferOutputStream()
    if (first := next(parts, None)) is None:
        return None
    with ParquetWriter(sink, first.schema, compression="zstd") as writer:
        for part in chain([first], parts):
            writer.write_table(part)
    return bytes(sink.getvalue())


def _parts(name: str, groups: Groups) -> Iterator[pl.DataFrame]:
    for identity, sources in groups:
        names = identity.columns if identity else {}
        if not sources:
            continue
        for part in GATHERED[name].build(sources):
            named = part.with_columns(**{n: pl.lit(text, pl.String) for n, text in names.items()})
            yield named.select(*names, *part.columns)

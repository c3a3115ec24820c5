"""`gvflab snapshot`: save every finished curve and table of a build."""

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile, ParquetWriter

from gvflab.analysis.results import Results
from gvflab.catalogue import DRAWN_FROM, GATHERED
from gvflab.errors import UserError
from gvflab.results.record import Record
from gvflab.results.snapshot_tables import inferred, results_of
from gvflab.store import files, snapshots

ROWS_PER_GROUP = 500_000


def snapshot(record: Record, name: str, replace: bool, extend: bool, without: set[str]) -> str:
    """`without` names the tables and the studies not to take from the store."""
    taken = [table for table in DRAWN_FROM if without.isdisjoint({table, GATHERED[table].study})]
    folder, results = snapshots.folder_for(name, replace or extend), record.results(taken)
    if extend:
        results = _extended(results_of(snapshots.load(name)), results, record)
    if not results.tables:
        raise UserError("The store holds no finished curve of this config. Run snakemake first.")
    tables = {table: _compacted(data) for table, data in results.tables.items()}
    snapshots.save(folder, tables | inferred(results), results.config, results.manifests)
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    curves = f"{len(results.curves)} of the config's {len(record.curves)} curves"
    return f"Saved {folder} ({size / 1e6:.1f} MB): {curves}; tables {', '.join(results.tables)}."


def _extended(old: Results, new: Results, record: Record) -> Results:
    """`new`, with those of `old`'s curves and tables that it lacks."""
    planned = {each["id"] for each in new.manifests.values()}.union(record.artifacts)
    for key, each in old.manifests.items():
        if each["id"] not in planned:
            raise UserError(f"The snapshot has {each['id']}, from other settings or code.")
        if new.manifests.get(key, each)["checksum"] != each["checksum"]:
            raise UserError("The store and the snapshot hold other bits of the same artifact.")
    tables = {name: data for name, data in {**old.tables, **new.tables}.items() if name in GATHERED}
    for name in old.tables.keys() & new.tables.keys():
        if GATHERED[name].curves:
            rows = old.by_curve(name) | new.by_curve(name)
            both = pl.concat([rows[each] for each in record.curves if each in rows], how="diagonal")
            tables[name] = files.encode(".parquet", both.to_arrow())
    return Results(tables, new.config, {**old.manifests, **new.manifests})


def _compacted(table: bytes) -> bytes:
    """The same rows in about half the bytes, since a snapshot goes into version control.

    The store's tables have a row group for each curve, and a dictionary even for numbers. Numbers
    compress better with their first bytes together, then their second, and so on.
    """
    source, sink = ParquetFile(pa.BufferReader(table)), pa.BufferOutputStream()
    texts = [each.path for each in source.schema if each.physical_type == "BYTE_ARRAY"]
    numbers = [
        each.path for each in source.schema if each.physical_type not in ("BYTE_ARRAY", "BOOLEAN")
    ]
    encodings = {"use_dictionary": texts, "use_byte_stream_split": numbers}
    with ParquetWriter(
        sink, source.schema_arrow, compression="zstd", compression_level=19, **encodings
    ) as writer:
        for rows in source.iter_batches(ROWS_PER_GROUP):
            writer.write_batch(rows)
    return bytes(sink.getvalue())

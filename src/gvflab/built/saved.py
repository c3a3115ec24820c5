"""Between results and what a snapshot holds."""

import pyarrow as pa
from pyarrow.parquet import ParquetFile, ParquetWriter

from gvflab.analysis.results import Results
from gvflab.catalogue import INFERRED
from gvflab.store import files
from gvflab.store.snapshots import Snapshot

ROWS_PER_GROUP = 500_000


def results_of(snapshot: Snapshot) -> Results:
    return Results(snapshot.tables, snapshot.config, snapshot.manifests)


def inferred(results: Results) -> dict[str, bytes]:
    """As Parquet files, by name, as far as the results have anything for them."""
    possible = {n: table for n, table in INFERRED.items() if results.tables.keys() & table.sources}
    frames = {name: table.function()(results) for name, table in possible.items()}
    return {name: files.encode(".parquet", frame.to_arrow()) for name, frame in frames.items()}


def compacted(table: bytes) -> bytes:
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

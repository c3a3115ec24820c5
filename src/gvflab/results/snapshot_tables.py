"""Between results and what a snapshot holds."""

from gvflab.analysis.results import Results
from gvflab.catalogue import INFERRED
from gvflab.store import files
from gvflab.store.snapshots import Snapshot


def results_of(snapshot: Snapshot) -> Results:
    return Results(snapshot.tables, snapshot.config, snapshot.manifests)


def inferred(results: Results) -> dict[str, bytes]:
    """As Parquet files, by name, as far as the results have anything for them."""
    possible = {n: table for n, table in INFERRED.items() if results.tables.keys() & table.sources}
    frames = {name: table.function()(results) for name, table in possible.items()}
    return {name: files.encode(".parquet", frame.to_arrow()) for name, frame in frames.items()}

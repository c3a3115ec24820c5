"""A snapshot's tables, as results."""

from gvflab.analysis.results import Results
from gvflab.catalogue import INFERRED
from gvflab.store.snapshots import Snapshot


def results_of(snapshot: Snapshot) -> Results:
    """Its inferred tables are left out, so that readers infer them again with today's code."""
    gathered = {name: data for name, data in snapshot.tables.items() if name not in INFERRED}
    return Results(gathered, snapshot.config, snapshot.manifests)

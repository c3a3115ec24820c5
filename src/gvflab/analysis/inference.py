"""Infer tables outside the pipeline: for a snapshot, or for a page that was built without them."""

from collections.abc import Iterable
from dataclasses import replace

from gvflab.analysis.results import Results
from gvflab.catalogue import INFERRED
from gvflab.store import files


def with_inferred(results: Results, names: Iterable[str] = INFERRED) -> Results:
    """The results, with each of these tables that they lack and hold a source for."""
    tables = dict(results.tables)
    extended = replace(results, tables=tables)

    def infer(name: str) -> None:
        if name in tables or name not in INFERRED:
            return
        output = INFERRED[name]
        for source in output.sources:
            infer(source)
        if tables.keys() & output.sources:
            tables[name] = files.encode(".parquet", output.build(extended).to_arrow())

    for name in names:
        infer(name)
    # The given results may have read their curves already.
    return results if tables.keys() == results.tables.keys() else extended

"""A snapshot's tables, as results."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import polars as pl

from gvflab.analysis.results import Results
from gvflab.catalogue import INFERRED
from gvflab.curve_id import CurveId
from gvflab.old_formats import upgraded_table
from gvflab.store import files
from gvflab.store.snapshots import Snapshot


def results_of(snapshot: Snapshot) -> Results:
    """Its inferred tables are left out, so that readers infer them again with today's code."""
    gathered = {name: data for name, data in snapshot.tables.items() if name not in INFERRED}
    return Results(gathered, snapshot.config, snapshot.manifests)


class SnapshotCurves:
    """A snapshot's curves, to be read as those of a build's `Record` are."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._results = results_of(snapshot)
        self.config = snapshot.config
        self.curves = self._results.curves
        self.notes: list[str] = []

    def results(self, tables: Iterable[str], wanted: Callable[[CurveId], object] = bool) -> Results:
        """These tables, which must have a row's run in `artifact`, for the wanted curves."""
        curves = list(filter(wanted, self.curves))
        held = self._results.tables
        narrowed = {name: self._rows(name, curves) for name in tables if name in held and curves}
        return replace(self._results, tables=narrowed)

    def _rows(self, table: str, curves: Collection[CurveId]) -> bytes:
        data = self._results.tables[table]
        if len(curves) == len(self.curves):
            return data
        # By run first, which spares memory. Curves may share a run, so the names count too.
        runs = [key for curve in curves for key in self.curves[curve].artifacts]
        rows = upgraded_table(table, pl.scan_parquet(data).filter(pl.col("artifact").is_in(runs)))
        names = pl.LazyFrame(list(curves), dict.fromkeys(CurveId._fields, pl.String), orient="row")
        rows = rows.join(names, CurveId._fields, "semi", nulls_equal=True, maintain_order="left")
        return files.encode(".parquet", rows.collect().to_arrow())

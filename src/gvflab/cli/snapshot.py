"""`gvflab snapshot`: save every finished curve and table of a build."""

import polars as pl

from gvflab.analysis.results import Results
from gvflab.built.record import Record
from gvflab.built.saved import compacted, inferred, results_of
from gvflab.catalogue import DRAWN_FROM, GATHERED
from gvflab.errors import UserError
from gvflab.store import files, snapshots


def snapshot(record: Record, name: str, replace: bool, extend: bool, without: set[str]) -> str:
    """`without` names the tables and the studies not to take from the store."""
    taken = [table for table in DRAWN_FROM if without.isdisjoint({table, GATHERED[table].study})]
    folder, results = snapshots.folder_for(name, replace or extend), record.results(taken)
    if extend:
        results = _extended(results_of(snapshots.load(name)), results, record)
    if not results.tables:
        raise UserError("The store holds no finished curve of this config. Run snakemake first.")
    tables = {table: compacted(data) for table, data in results.tables.items()}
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

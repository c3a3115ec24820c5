"""`gvflab snapshot`: save every finished curve and table of a build."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile, ParquetWriter

from gvflab.analysis.inference import with_inferred
from gvflab.analysis.results import Results
from gvflab.catalogue import DRAWN_FROM, GATHERED
from gvflab.curve_id import CurveId
from gvflab.entries import name_of
from gvflab.errors import UserError
from gvflab.results.changes import changed_settings, listed
from gvflab.results.record import Record
from gvflab.results.snapshot_tables import results_of
from gvflab.results.stored_config import comparable
from gvflab.store import files, own_code, snapshots
from gvflab.store.artifacts import DamageError
from gvflab.store.manifest import Manifest

FREE_TO_DIFFER = ("environments", "studies", "figure", "labels", "confidence", "report")
"""The settings that change no run. An extended snapshot takes the build's value of these."""
ROWS_PER_GROUP = 500_000
COUNTERS = ("episode", "step")


def snapshot(record: Record, name: str, replace: bool, extend: bool, without: set[str]) -> str:
    """`without` names what not to take from the store: tables, studies, or the user's code."""
    taken = [table for table in DRAWN_FROM if without.isdisjoint({table, GATHERED[table].study})]
    folder = snapshots.folder_for(name, replace or extend)
    results = record.results(taken)
    code = {}
    if own_code.FOLDER not in without:
        code = _code_behind(results, record)
    if extend:
        old = snapshots.load(name)
        results = _extended(results_of(old), results, record)
        code |= old.code
    if not results.tables:
        raise UserError("The store holds no finished curve of this config. Run snakemake first.")
    compacted = {
        table: _compacted(data, _redundant_columns(table, results))
        for table, data in results.tables.items()
    }
    tables = {**with_inferred(results).tables, **compacted}
    kept = [each for each in own_code.versions(results.manifests.values()) if each.checksum in code]
    texts = [code[each.checksum] for each in kept]
    snapshots.save(folder, tables, results.config, results.manifests, texts)
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    planned = record.curves.keys() | results.curves.keys()
    curves = f"{len(results.curves)} of the config's {len(planned)} curves"
    said = f"Saved {folder} ({size / 1e6:.1f} MB): {curves}; tables {', '.join(results.tables)}."
    if kept:
        said += f" It holds your code: {', '.join(dict.fromkeys(each.path for each in kept))}."
    return said


def _code_behind(results: Results, record: Record) -> dict[str, bytes]:
    """The text of the user's modules that made these results, by checksum."""
    code = {}
    for path, checksum in own_code.versions(results.manifests.values()):
        try:
            code[checksum] = record.store.code(checksum)
        except DamageError as damage:
            raise UserError(
                f"The store's copy of {path} is damaged: {damage.problem}. Run the same snakemake "
                "command again to mend it, or save the snapshot with --without code."
            ) from None
    return code


def _extended(old: Results, new: Results, record: Record) -> Results:
    """The build's results, with those of the snapshot's curves and tables that they lack."""
    config = _joined_config(old.config, new.config)
    _check_same_code(old.manifests.values(), new.manifests.values())
    _check_same_artifacts(old, new, record)
    places = {name_of(entry): n for n, entry in enumerate(config["environments"])}

    def in_planned_order(curve: CurveId) -> tuple[bool, int]:
        return bool(curve.swept), places.get(curve.environment, -1)

    tables = {**old.tables, **new.tables}
    for name in old.tables.keys() & new.tables.keys():
        if GATHERED[name].curves:
            rows = old.by_curve(name) | new.by_curve(name)
            curves = dict.fromkeys([*record.curves, *record.swept, *rows])
            parts = [rows[each] for each in sorted(curves, key=in_planned_order) if each in rows]
            tables[name] = files.encode(".parquet", pl.concat(parts, how="diagonal").to_arrow())
    return Results(tables, config, {**old.manifests, **new.manifests})


def _joined_config(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """The config that has the environments of both, which must agree in all else."""
    # A config holds only the tasks of its own environments.
    before = {**old, "tasks": new["tasks"] | old["tasks"]}
    after = {**new, "tasks": old["tasks"] | new["tasks"]}
    changes = [
        f"{name}: {change}"
        for name, change in changed_settings(comparable(before), comparable(after)).items()
        if name.partition(".")[0] not in FREE_TO_DIFFER
    ]
    if changes:
        raise UserError(
            f"The snapshot is from other settings or code than this build ({'; '.join(changes)}). "
            "Only the environments may differ. Save the build under another name, or use --replace."
        )
    environments = {name_of(entry): entry for entry in (*old["environments"], *new["environments"])}
    return after | {"environments": list(environments.values())}


def _check_same_code(old: Iterable[Manifest], new: Iterable[Manifest]) -> None:
    before = defaultdict(set)
    for each in old:
        for module, fingerprint in each["code"].items():
            before[module].add(fingerprint)
    changed = {
        each["user_files"].get(module, module)
        for each in new
        for module, fingerprint in each["code"].items()
        if before[module] - {fingerprint}
    }
    if changed:
        raise UserError(
            "The snapshot is from other settings or code than this build: "
            f"{listed(sorted(changed))} changed."
        )


def _check_same_artifacts(old: Results, new: Results, record: Record) -> None:
    """Where the build plans an artifact that the snapshot holds, the two must be the same."""
    planned = {each["id"] for each in new.manifests.values()}.union(record.artifacts)
    planned_names = {id.rpartition("-")[0] for id in planned}
    for key, each in old.manifests.items():
        if each["id"] not in planned and each["id"].rpartition("-")[0] in planned_names:
            raise UserError(f"The snapshot has {each['id']}, from other settings or code.")
        if new.manifests.get(key, each)["checksum"] != each["checksum"]:
            raise UserError("The store and the snapshot hold other bits of the same artifact.")


def _redundant_columns(table: str, results: Results) -> set[str]:
    """The columns that a snapshot leaves out, because they are added again when it is read.

    Under budgets of episodes, `step` is a running sum that would add over half to the table.
    """
    if table == "curves" and all(c.budget.unit == "episodes" for c in results.curves.values()):
        return {"step"}
    return set()


def _compacted(table: bytes, left_out: set[str]) -> bytes:
    """The same rows in about half the bytes, since a snapshot goes into version control.

    The store's tables have a row group for each curve, and a dictionary even for numbers. Numbers
    compress better with their first bytes together, then their second, and so on. Counters
    compress better still as differences.
    """
    source = ParquetFile(pa.BufferReader(table))
    sink = pa.BufferOutputStream()
    schema = pa.schema(field for field in source.schema_arrow if field.name not in left_out)
    texts = []
    encodings = {}
    for column in source.schema:
        if column.physical_type == "BYTE_ARRAY":
            texts.append(column.path)
        elif column.path in COUNTERS:
            encodings[column.path] = "DELTA_BINARY_PACKED"
        elif column.physical_type != "BOOLEAN":
            encodings[column.path] = "BYTE_STREAM_SPLIT"
    with ParquetWriter(
        sink,
        schema,
        compression="zstd",
        compression_level=19,
        use_dictionary=texts,
        column_encoding=encodings,
    ) as writer:
        for rows in source.iter_batches(ROWS_PER_GROUP, columns=schema.names):
            writer.write_batch(rows)
    return bytes(sink.getvalue())

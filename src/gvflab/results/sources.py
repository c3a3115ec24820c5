"""Where the loaders and `gvflab compare` read curves from: a build, or a snapshot."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from gvflab.analysis.results import Results
from gvflab.curve_id import CurveId
from gvflab.errors import UserError
from gvflab.results.partial import so_far
from gvflab.results.record import Record
from gvflab.results.snapshot_tables import SnapshotCurves
from gvflab.store import snapshots

CurveSource = Record | SnapshotCurves


def open_source(
    snapshot: Path | str | None, files: Sequence[Path] = (), overrides: Sequence[str] = ()
) -> CurveSource:
    """The snapshot of this name or folder, the build of this config, or else the latest build."""
    if snapshot is None:
        return Record.read(files, overrides)
    if files or overrides:
        raise UserError("A snapshot has its own config. Give a snapshot or a config, and not both.")
    return SnapshotCurves(snapshots.load(snapshot))


def read_curves(
    source: CurveSource, tables: Iterable[str], curves: Collection[CurveId], partial: bool
) -> Results:
    """These tables, for those of the curves that have finished, or with `partial` have begun."""
    if partial:
        if not isinstance(source, Record):
            raise UserError("A snapshot holds only finished curves, so leave `partial` out.")
        source = so_far(source, curves)
    return source.results(tables, lambda curve: curve in curves)

"""The blocks that have finished so far, of curves that may have more to come."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from gvflab.curve_id import CurveId
from gvflab.results.record import Record
from gvflab.store.artifacts import Store


def so_far(record: Record, curves: Collection[CurveId]) -> Record:
    """A record of these curves in which each has only its finished runs. It notes how many."""
    runs = {
        curve: _finished(record.store, stages["run"])
        for curve, stages in record.curves.items()
        if curve in curves
    }
    counts = _unfinished_counts(record, runs)
    if counts:
        record.notes.append(
            f"Only some blocks have finished: {counts}. The quickest runs finish first, so their "
            "scores may be biased."
        )
    return replace(record, curves={curve: {"run": ids} for curve, ids in runs.items() if ids})


def _unfinished_counts(record: Record, runs: Mapping[CurveId, list[str]]) -> str:
    planned = {curve: len(record.curves[curve]["run"]) for curve in runs}
    return ", ".join(
        f"{len(ids)} of {planned[curve]} in {curve.name}"
        for curve, ids in runs.items()
        if len(ids) < planned[curve]
    )


def _finished(store: Store, ids: Collection[str]) -> list[str]:
    """The runs that are in the store, but for those that a build has yet to make again.

    After a change to a data file, a build remakes artifacts under the same ids. Until it ends,
    some runs are from inputs that have been replaced, and others from the earlier data.
    """
    lineages = {
        id: [store.open(each["id"]) for each in store.open(id).lineage.values()]
        for id in ids
        if id in store
    }
    whole = [id for id, some in lineages.items() if not any(x.outdated_by() for x in some)]
    current = [id for id in whole if not any(x.changed_reads() for x in lineages[id])]
    return current or whole

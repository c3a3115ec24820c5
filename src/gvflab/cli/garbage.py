"""`gvflab gc`: the artifacts that nothing to be kept uses."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from gvflab.config.study import Config
from gvflab.errors import UserError
from gvflab.layout import RESULTS, STORE, job_file, order_file
from gvflab.plan.outputs import Plan
from gvflab.results.estimates import duration
from gvflab.results.record import Record, records_of
from gvflab.store import files, own_code, snapshots
from gvflab.store.artifacts import DamageError, Store, read_sealed
from gvflab.store.lock import lock_results
from gvflab.store.publishing import files_on_show, receipt_path
from gvflab.store.recipe import with_ancestors

LISTED = RESULTS / ".gc-listed.json"
"""What the last `gc` listed, which is all that the next `gc --delete` may delete."""


def used(store: Store, configs: Sequence[Config]) -> set[str]:
    kept = set(Record.read().artifacts)
    roots = [id for id in kept if id in store]
    for plan in map(Plan, configs):
        kept |= with_ancestors(make() for make in plan.outputs.values()).keys()
        for file in records_of(plan.resolved):  # What it last built, before any edit or upgrade.
            kept.update(read_sealed(file)["artifacts"])
    for folder in snapshots.every():
        kept |= {each["id"] for each in snapshots.load(folder).manifests.values()}
    # What is on show under results/ must stay auditable.
    roots += [read_sealed(receipt_path(path))["id"] for path in files_on_show()]
    return kept | {each["id"] for id in roots for each in store.open(id).lineage.values()}


def _unused_code(store: Store, unused: Sequence[str]) -> list[str]:
    """The files with the user's code that only the `unused` artifacts name."""
    texts = own_code.files_in(store.root)
    if not texts:
        return []
    staying = store.readable(set(store.ids()).difference(unused))
    needed = {own_code.file_of(each.checksum) for each in own_code.versions(staying)}
    return [text for text in texts if text not in needed]


def collect(configs: Sequence[Config], delete: bool) -> Iterator[str]:
    with lock_results() if delete else nullcontext():
        store = Store(STORE)
        try:
            kept = used(store, configs)
        except DamageError as damage:
            raise UserError(
                f"Cannot tell what is in use, so nothing was deleted: {damage}"
            ) from None
        unused = [id for id in store.ids() if id not in kept]
        listed = set(json.loads(LISTED.read_bytes())) if delete and LISTED.exists() else None
        if listed is not None:
            if spared := len(set(unused) - listed):
                yield f"Sparing {spared} more artifacts, which the last `gvflab gc` did not list."
            unused = [id for id in unused if id in listed]
        texts = [each for each in _unused_code(store, unused) if listed is None or each in listed]
        seconds = dict.fromkeys(unused, 0.0)
        seconds |= {each["id"]: each["provenance"]["seconds"] for each in store.readable(unused)}
        yield from (f"{id}  {duration(seconds[id])}" for id in unused)
        size = sum(path.stat().st_size for id in unused for path in (STORE / id).iterdir())
        yield (
            f"{len(unused)} unused artifacts hold {size / 1e6:.1f} MB, and took "
            f"{duration(sum(seconds.values()))} to make."
        )
        if texts:
            yield f"{len(texts)} stored copies of your code made none of the other artifacts."
        if not delete:
            if STORE.exists():
                files.write_json(LISTED, [*unused, *texts])
            yield "Nothing was deleted. Add --delete to delete these, and their logs."
            return
        for id in unused:
            shutil.rmtree(STORE / id)
            order_file(id).unlink(missing_ok=True)
            for suffix in "done", "log", "lock":
                job_file(id, suffix).unlink(missing_ok=True)
        for text in texts:
            (STORE / text).unlink()
        LISTED.unlink(missing_ok=True)
        yield "Deleted them, and their logs."

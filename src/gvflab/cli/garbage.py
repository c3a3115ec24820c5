"""`gvflab gc`: the artifacts that nothing to be kept uses."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress

from gvflab.cli import snapshots
from gvflab.cli.estimates import duration
from gvflab.config.study import Config
from gvflab.layout import BUILDS, RECEIPTS, STORE
from gvflab.plan.build import lock
from gvflab.plan.outputs import Plan
from gvflab.store.artifacts import DamageError, Store, read_sealed
from gvflab.store.manifest import links
from gvflab.store.recipe import with_ancestors


def unused(store: Store, configs: Sequence[Config]) -> list[str]:
    kept: set[str] = set()
    for plan in map(Plan, configs):
        kept |= with_ancestors(make().recipe for make in plan.outputs.values()).keys()
    for folder in snapshots.every():
        kept |= {each["id"] for each in snapshots.load(folder).results.manifests.values()}
    # What is on show under results/ must stay auditable.
    shown = []
    for receipt in RECEIPTS.rglob("*.json"):
        with suppress(DamageError, KeyError):
            if (RECEIPTS.parent / receipt.relative_to(RECEIPTS).with_suffix("")).exists():
                shown.append(read_sealed(receipt)["id"])
    seen = set(shown)
    for id in shown:
        with suppress(DamageError):
            shown += (new := {link["id"] for link in links(store.open(id).manifest)} - seen)
            seen |= new
    return [id for id in store.ids() if id not in kept and id not in seen]


def collect(configs: Sequence[Config], delete: bool) -> Iterator[str]:
    with lock() if delete else nullcontext():
        store = Store(STORE)
        seconds: dict[str, float] = defaultdict(float)
        size = 0
        for id in unused(store, configs):
            with suppress(DamageError):
                seconds[id] += store.open(id).manifest["provenance"]["seconds"]
            size += sum(path.stat().st_size for path in (STORE / id).iterdir())
            yield f"{id}  {duration(seconds[id])}"
        yield (
            f"{len(seconds)} unused artifacts hold {size / 1e6:.1f} MB, and took "
            f"{duration(sum(seconds.values()))} to make."
        )
        if not delete:
            yield "Nothing was deleted. Add --delete to delete them, and the logs of past builds."
            return
        for folder in [*(STORE / id for id in seconds), *BUILDS.glob("*/")]:
            shutil.rmtree(folder)
        yield "Deleted them, and the logs of past builds."

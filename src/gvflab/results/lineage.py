"""What a file under `results/` was made from: artifacts in the store, or a snapshot."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gvflab.config.values import nearest, normalise_name
from gvflab.errors import UserError
from gvflab.figures.embedded import payload
from gvflab.layout import RESULTS, STORE
from gvflab.results.snapshot_tables import results_of
from gvflab.store import configs, own_code, snapshots
from gvflab.store.artifacts import DamageError, Store, read_checked, read_sealed
from gvflab.store.manifest import Manifest, key_of, links
from gvflab.store.publishing import outdated, receipt_path


@dataclass
class Lineage:
    path: Path
    repair: str
    manifests: dict[str, Manifest] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    page: dict[str, Any] | None = None
    """The data inside the figure, if it is sound. None for a table."""
    id: str | None = None
    snapshot: snapshots.Snapshot | None = None
    update: str | None = None
    """If the file is not the latest build's, the command that builds it from that one's config."""
    code: dict[str, bytes] = field(default_factory=dict)
    """The text of the user's modules that is kept, by checksum."""

    def curves(self, wanted: str | None) -> dict[str, list[str]]:
        """Each curve's artifacts. `wanted` is the start of a name, such as ``acrobot/greedy``."""
        if self.page:
            every = {name: keys for chart in self.page["curves"] for name, keys in chart.items()}
        elif self.snapshot and self.path == self.snapshot.folder:
            curves = results_of(self.snapshot).curves
            every = {identity.name: curve.artifacts for identity, curve in curves.items()}
        elif self.id and not self.problems:
            return {self.path.name: [key_of(self.id)]}
        else:
            return {}
        start = normalise_name(wanted).strip("/") + "/" if wanted else ""
        found = {
            name: keys
            for name, keys in every.items()
            if f"{normalise_name(name)}/".startswith(start)
        }
        if wanted and not found:
            raise UserError(f"{self.path} has no curve {wanted}; {nearest(wanted, every)}")
        return found


def trace(figure: Path) -> Lineage:
    """Check every checksum from a file or a snapshot down, and go on past what is damaged."""
    if snapshots.is_snapshot(figure):
        snapshot = snapshots.read(Path(os.path.relpath(figure)))
        origin = _of_snapshot(snapshot.folder, snapshot)
    else:
        origin = _of_file(figure)
    for manifest in origin.manifests.values():
        for link in links(manifest):
            parent = origin.manifests.get(key_of(link["id"]))
            if parent and parent["checksum"] != link["checksum"]:
                origin.problems.append(f"{manifest['id']} was made from other bits of {link['id']}")
    return origin


def _of_file(figure: Path) -> Lineage:
    # By where they really are, since either may be reached through a symbolic link.
    path = RESULTS / os.path.relpath(figure.parent.resolve() / figure.name, RESULTS.resolve())
    if ".." in path.parts or not receipt_path(path).exists():
        raise UserError(
            f"{figure} is not a figure or table that was built in {RESULTS.resolve()}. Build it "
            "with snakemake, or name its study's folder with --directory."
        )
    receipt = read_sealed(receipt_path(path))
    origin = _of_redrawn(path, receipt) if "snapshot" in receipt else _of_store(path, receipt)
    try:
        read_checked(path, receipt["checksum"])
    except DamageError as damage:
        origin.problems.insert(0, damage.problem)
    return origin


def _of_store(path: Path, receipt: Mapping[str, Any]) -> Lineage:
    origin = Lineage(path, configs.command(path, receipt["config"]), id=receipt["id"])
    store = Store(STORE)
    with suppress(DamageError):  # The latest build's record is no part of this file's lineage.
        if outdated([path]):
            origin.update = configs.command(path, str(configs.latest()))
    queue = [receipt["id"]]
    seen = set(queue)
    for id in queue:
        try:
            artifact = store.open(id)
            origin.manifests[artifact.key] = artifact.manifest
            queue += [x["id"] for x in links(artifact.manifest) if x["id"] not in seen]
            seen.update(x["id"] for x in links(artifact.manifest))
            artifact.check_files()
            if artifact.manifest["stage"] == "figure":
                origin.page = payload(artifact.data("figure.html").decode())
            if (
                id == receipt["id"]
                and receipt["checksum"] not in artifact.manifest["files"].values()
            ):
                origin.problems.append(f"{path} is a copy of other bits of {id}")
        except DamageError as damage:
            origin.problems.append(damage.problem)
    for path_of_code, checksum in own_code.versions(origin.manifests.values()):
        try:
            origin.code[checksum] = store.code(checksum)
        except DamageError as damage:
            origin.problems.append(f"{damage.problem}, and held the text of {path_of_code}")
    on_page = [origin.page["command"].rpartition(" ")[2]] if origin.page else []
    for config in dict.fromkeys([receipt["config"], *on_page]):
        try:
            configs.load(Path(config))
        except DamageError as damage:
            origin.problems.append(damage.problem)
            origin.repair = "the snakemake command that first built it"
    return origin


def _of_snapshot(path: Path, snapshot: snapshots.Snapshot) -> Lineage:
    manifests = dict(snapshot.manifests)
    return Lineage(path, snapshot.command, manifests, snapshot=snapshot, code=snapshot.code)


def _of_redrawn(path: Path, receipt: Mapping[str, Any]) -> Lineage:
    snapshot = snapshots.load(receipt["snapshot"])
    origin = _of_snapshot(path, snapshot)
    if snapshot.seal != receipt["seal_of"]:
        origin.problems.append(f"{snapshot.folder} was replaced after {path} was drawn")
    elif path.parent.name != "tables":
        page = path.with_suffix(".html")
        try:
            checksum = read_sealed(receipt_path(page))["checksum"]
            origin.page = payload(read_checked(page, checksum).decode())
        except DamageError as damage:
            if page != path:  # The caller checks the file itself.
                origin.problems.append(damage.problem)
    return origin

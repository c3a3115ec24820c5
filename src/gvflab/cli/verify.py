"""`gvflab verify`: train some artifacts again, from their manifests alone, and compare."""

import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gvflab.errors import UserError
from gvflab.layout import STORE
from gvflab.plan.recipes import Recipes
from gvflab.results.changes import listed
from gvflab.results.lineage import Lineage
from gvflab.store import files, provenance
from gvflab.store.artifacts import Artifact, Store
from gvflab.store.freshness import WAITING, fault
from gvflab.store.manifest import Manifest, ancestors, key_of, links

ORDER = ("id", "key", "stage", "name", "settings", "inputs")


@dataclass(frozen=True)
class Comparison:
    recorded: Manifest
    repeated: Manifest | None
    """None if the code has changed so much that it no longer takes the recorded settings."""
    obstacles: list[str]
    """Why the bits need not be equal."""

    @property
    def identical(self) -> bool:
        repeated = self.repeated or {}
        return all(self.recorded[part] == repeated.get(part) for part in ("files", "facts"))

    @property
    def failed(self) -> bool:
        return not self.identical and not self.obstacles

    def __str__(self) -> str:
        if self.repeated is None:
            return f"{self.recorded['id']}: cannot be trained again ({'; '.join(self.obstacles)})"
        then, now = (each["facts"].get("score") for each in (self.recorded, self.repeated))
        scores = "it has no score" if then is None else f"score {then:.6g} then, {now:.6g} now"
        if self.obstacles:
            verdict = f"bits not comparable ({'; '.join(self.obstacles)})"
            verdict += ", though they came out the same" * self.identical
        else:
            verdict = "identical" if self.identical else "DIFFERENT"
        return f"{self.recorded['id']}: {verdict}; {scores}"


def verify(
    origin: Lineage, curve: str | None, sample: int, seed: int | None
) -> Iterator[Comparison]:
    if origin.problems:
        raise UserError(f"{origin.problems[0]}. Repair it with: {origin.repair}")
    keys = [key for some in origin.curves(curve).values() for key in some]
    behind = ancestors(keys or origin.manifests, origin.manifests).values()
    trained = [manifest for manifest in behind if manifest["facts"].get("updates")]
    with tempfile.TemporaryDirectory(prefix="gvflab-verify-") as folder:
        bench = _Bench(Path(folder), origin.manifests)
        for manifest in random.Random(seed).sample(trained, min(sample, len(trained))):
            yield bench.repeat(manifest)


class _Bench:
    """A scratch store. Inputs are copied from the real one, or else trained as well."""

    def __init__(self, folder: Path, manifests: Mapping[str, Manifest]) -> None:
        self.folder, self.manifests = folder, manifests
        self.real, self.software = Store(STORE), provenance.software()

    def repeat(self, recorded: Manifest) -> Comparison:
        obstacles = self._supply_inputs(recorded)
        code, user_files = Recipes().current_code(recorded)
        order = {part: recorded[part] for part in ORDER} | {"code": code, "user_files": user_files}
        job: dict[str, Any] = {"store": str(self.folder), "order": order, "software": self.software}
        shutil.rmtree(self.folder / recorded["id"], ignore_errors=True)
        files.write_json(self.folder / "job.json", job)
        arguments = [str(self.folder / name) for name in ("job.json", "job.log")]
        command = [sys.executable, "-P", "-m", "gvflab.stages.job", *arguments]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
        if edited := sorted({name for name, _ in recorded["code"].items() ^ code.items()}):
            obstacles.append(f"code changed in {listed(edited)}")
        if changed := Artifact(self.real, recorded).changed_reads():
            obstacles.append(f"{listed(changed)} changed")
        if done.returncode and obstacles:
            return Comparison(recorded, None, obstacles)
        if done.returncode:
            raise UserError(f"{done.stderr}{recorded['id']} could not be trained again.")
        repeated = Store(self.folder).open(recorded["id"]).manifest

        then, now = recorded["provenance"], repeated["provenance"]
        if then["cpu"] != now["cpu"]:
            obstacles.append(f"CPU type {then['cpu']} then, {now['cpu']} now")
        for name in ("python", *provenance.AFFECT_BITS):  # Only those that both jobs loaded.
            before, after = then["versions"].get(name), now["versions"].get(name)
            if before and after and before != after:
                obstacles.append(f"{name} {before} then, {after} now")
        return Comparison(recorded, repeated, obstacles)

    def _supply_inputs(self, recorded: Manifest) -> list[str]:
        obstacles = []
        for link in links(recorded):
            id, parent = link["id"], self.manifests[key_of(link["id"])]
            if not self._holds(Store(self.folder), link):
                if self._holds(self.real, link):
                    shutil.copytree(STORE / id, self.folder / id, dirs_exist_ok=True)
                elif not parent["files"]:  # All that it holds is in its manifest.
                    files.write_json(self.folder / id / "manifest.json", parent)
                elif not self.repeat(parent).identical:
                    obstacles.append(
                        f"its input {id} had to be trained too, and came out otherwise"
                    )
        return obstacles

    @staticmethod
    def _holds(store: Store, link: Mapping[str, str]) -> bool:
        sound = fault(store, link["id"], waiting=True) == WAITING
        return sound and store.open(link["id"]).manifest["checksum"] == link["checksum"]

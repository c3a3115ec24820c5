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
from gvflab.specs.stages import spec_of
from gvflab.store import files, provenance
from gvflab.store.artifacts import Artifact, Store, sealed
from gvflab.store.freshness import WAITING, fault
from gvflab.store.manifest import Manifest, ancestors, key_of, links
from gvflab.store.recipe import ORDER_FIELDS

SHOWN_OF_LOG = 4000
"""In characters. A failed job's log is deleted with the scratch folder."""


@dataclass(frozen=True)
class Comparison:
    recorded: Manifest
    repeated: Manifest | None
    """None if the job failed when it ran again, after something had changed."""
    changes: list[str]
    """What differs from the first time, and so could rightly give other bits."""

    @property
    def identical(self) -> bool:
        """Whether all that was recorded came out the same. Newer code may record more."""
        if self.repeated is None:
            return False
        return all(
            name in self.repeated[part] and self.repeated[part][name] == value
            for part in ("files", "facts")
            for name, value in self.recorded[part].items()
        )

    @property
    def failed(self) -> bool:
        return not self.identical and not self.changes

    def __str__(self) -> str:
        id = self.recorded["id"]
        changes = "; ".join(self.changes)
        if self.repeated is None:
            return f"{id}: cannot be trained again ({changes})"
        then, now = (each["facts"].get("score") for each in (self.recorded, self.repeated))
        if then is None or now is None:  # An earlier release also scored pre-training's tuning.
            scores = "it has no score"
        else:
            scores = f"score {then:.6g} then, {now:.6g} now"
        if self.identical and changes:
            return f"{id}: identical; {scores}; that is in spite of the changes ({changes})"
        if self.identical:
            return f"{id}: identical; {scores}"
        if changes:
            return f"{id}: other bits, but not comparable ({changes}); {scores}"
        return f"{id}: DIFFERENT; {scores}"


def verify(
    origin: Lineage, curve: str | None, sample: int, seed: int | None
) -> Iterator[Comparison]:
    if origin.problems:
        raise UserError(f"{origin.problems[0]}. Repair it with: {origin.repair}")
    keys = [key for some in origin.curves(curve).values() for key in some]
    behind = ancestors(keys or origin.manifests, origin.manifests).values()
    trained = [manifest for manifest in behind if manifest["facts"].get("updates")]
    with tempfile.TemporaryDirectory(prefix="gvflab-verify-") as folder:
        scratch = _ScratchStore(Path(folder), origin.manifests)
        for manifest in random.Random(seed).sample(trained, min(sample, len(trained))):
            yield scratch.repeat(manifest)


class _ScratchStore:
    """Where artifacts are made again. Their inputs are copied here, or else trained as well."""

    def __init__(self, folder: Path, manifests: Mapping[str, Manifest]) -> None:
        self.folder = folder
        self.manifests = manifests
        self.real = Store(STORE)
        self.software = provenance.software()

    def repeat(self, recorded: Manifest) -> Comparison:
        changes = self._supply_inputs(recorded)
        inputs = [spec_of(self.manifests[key_of(link["id"])]) for link in links(recorded)]
        code, user_files = Recipes().current_code(spec_of(recorded), inputs, recorded["user_files"])
        order = {part: recorded[part] for part in (*ORDER_FIELDS, "inputs")}
        order |= {"code": code, "user_files": user_files}
        job: dict[str, Any] = {"store": str(self.folder), "order": order, "software": self.software}
        shutil.rmtree(self.folder / recorded["id"], ignore_errors=True)
        files.write_json(self.folder / "job.json", job)
        files.write(self.folder / "job.log", b"")
        arguments = [str(self.folder / name) for name in ("job.json", "job.log")]
        command = [sys.executable, "-P", "-m", "gvflab.stages.job", *arguments]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
        if edited := sorted({name for name, _ in recorded["code"].items() ^ code.items()}):
            changes.append(f"code changed in {listed(edited)}")
        if changed := Artifact(self.real, recorded).changed_reads():
            changes.append(f"{listed(changed)} changed")
        if done.returncode and changes:
            return Comparison(recorded, None, changes)
        if done.returncode:
            log = (self.folder / "job.log").read_text(errors="replace")[-SHOWN_OF_LOG:]
            raise UserError(f"{done.stderr}Its log ends:\n{log}It could not be trained again.")
        repeated = Store(self.folder).open(recorded["id"]).manifest

        then, now = recorded["provenance"], repeated["provenance"]
        if then["cpu"] != now["cpu"]:
            changes.append(f"CPU type {then['cpu']} then, {now['cpu']} now")
        for name in ("python", *provenance.AFFECT_BITS):  # Only those that both jobs loaded.
            before, after = then["versions"].get(name), now["versions"].get(name)
            if before and after and before != after:
                changes.append(f"{name} {before} then, {after} now")
        return Comparison(recorded, repeated, changes)

    def _supply_inputs(self, recorded: Manifest) -> list[str]:
        changes = []
        for link in links(recorded):
            id, parent = link["id"], self.manifests[key_of(link["id"])]
            if not self._holds(Store(self.folder), link):
                if self._holds(self.real, link):
                    shutil.copytree(STORE / id, self.folder / id, dirs_exist_ok=True)
                elif not parent["files"]:  # All that it holds is in its manifest.
                    files.write_json(self.folder / id / "manifest.json", sealed(parent))
                elif not self.repeat(parent).identical:
                    changes.append(f"its input {id} had to be trained too, and came out otherwise")
        return changes

    @staticmethod
    def _holds(store: Store, link: Mapping[str, str]) -> bool:
        sound = fault(store, link["id"], waiting=True) == WAITING
        return sound and store.open(link["id"]).manifest["checksum"] == link["checksum"]

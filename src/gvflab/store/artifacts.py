"""The store: a folder for each artifact, whose manifest is written last and vouches for it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec

from gvflab.errors import UserError
from gvflab.old_formats import FORMAT, upgraded_manifest
from gvflab.specs.base import JobSpec
from gvflab.store import files, own_code, reads
from gvflab.store.manifest import Manifest, links

MANIFEST = "manifest.json"


class DamageError(UserError):
    """A file that is missing, or is not what its checksum says."""

    def __init__(self, path: Path | str, state: str) -> None:
        self.problem = f"{path} {state}"
        super().__init__(f"{self.problem}. Run the same snakemake command again to rebuild it.")


def check_format(record: Manifest, path: Path) -> None:
    if record["format"] > FORMAT:
        raise UserError(
            f"{path} has format version {record['format']}, and this gvflab reads up to version "
            f"{FORMAT}. Upgrade gvflab to use it."
        )


def sealed(record: Manifest) -> dict[str, Any]:
    """The record with a format version and a checksum of its own."""
    content = {"format": FORMAT, **record}
    content.pop("seal", None)
    return content | {"seal": files.digest(content)}


def read_sealed(path: Path) -> Manifest:
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        check_format(record, path)
    except FileNotFoundError:
        raise DamageError(path, "is missing") from None
    except ValueError, KeyError, TypeError:
        raise DamageError(path, "is unreadable") from None
    if record.get("seal") != files.digest({k: v for k, v in record.items() if k != "seal"}):
        raise DamageError(path, "was changed")
    return record


def read_checked(path: Path, checksum: str) -> bytes:
    if not path.is_file():
        raise DamageError(path, "is missing")
    data = path.read_bytes()
    if files.checksum(data) != checksum:
        raise DamageError(path, "was changed or cut short")
    return data


@dataclass(frozen=True, eq=False)
class Artifact:
    store: Store
    manifest: Manifest

    @property
    def folder(self) -> Path:
        return self.store.root / str(self.manifest["id"])

    @property
    def key(self) -> str:
        return str(self.manifest["key"])

    @property
    def stage(self) -> str:
        return str(self.manifest["stage"])

    def spec[S: JobSpec](self, kind: type[S]) -> S:
        return msgspec.convert(self.manifest["settings"], kind)

    @property
    def facts(self) -> Mapping[str, Any]:
        return dict(self.manifest["facts"])

    @property
    def names(self) -> list[str]:
        return list(self.manifest["files"])

    @cached_property
    def lineage(self) -> dict[str, Manifest]:
        found = {self.key: self.manifest}
        for link in links(self.manifest):
            found |= self.store.open(link["id"]).lineage
        return found

    def data(self, name: str) -> bytes:
        return read_checked(self.folder / name, self.manifest["files"][name])

    def read(self, name: str) -> Any:
        return files.decode(name, self.data(name))

    def check_files(self) -> None:
        for name in self.manifest["files"]:
            self.data(name)

    def check_code(self) -> None:
        """Check the store's copy of the user's code that made it."""
        for checksum in own_code.checksums(self.manifest).values():
            self.store.code(checksum)

    def changed_reads(self) -> list[str]:
        """What the user's code read while making it, and is different now."""
        states = self.manifest.get("reads", {})
        return [source for source, state in states.items() if self.store.state(source) != state]

    def outdated_by(self) -> list[str]:
        """The inputs that now hold other bits than this was made from."""
        return [
            link["id"]
            for link in links(self.manifest)
            if self.store.open(link["id"]).manifest["checksum"] != link["checksum"]
        ]


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._opened: dict[str, Artifact] = {}
        self.state = cache(reads.state)
        self.code = cache(self._read_code)

    def __contains__(self, id: str) -> bool:
        return (self.root / id / MANIFEST).exists()

    def ids(self) -> Iterator[str]:
        """Every folder, finished or not."""
        return (f"{path.parent.name}/{path.name}" for path in sorted(self.root.glob("*/*-*/")))

    def readable(self, ids: Iterable[str] | None = None) -> Iterator[Manifest]:
        """The manifests that are whole, of these artifacts or of all."""
        for id in self.ids() if ids is None else ids:
            with suppress(DamageError):
                yield self.open(id).manifest

    def open(self, id: str) -> Artifact:
        if id not in self._opened:
            path = self.root / id / MANIFEST
            manifest = read_sealed(path)
            if manifest["id"] != id:
                raise DamageError(path, f"belongs to {manifest['id']}")
            self._opened[id] = Artifact(self, upgraded_manifest(manifest))
        return self._opened[id]

    def _read_code(self, checksum: str) -> bytes:
        return read_checked(self.root / own_code.file_of(checksum), checksum)

    def _keep_code(self, text: bytes) -> str:
        """Make sure that the store holds this text, and give its checksum."""
        checksum = files.checksum(text)
        try:
            self._read_code(checksum)
        except DamageError:
            files.write(self.root / own_code.file_of(checksum), text)
        return checksum

    def inputs(self, order: Manifest) -> dict[str, list[Artifact]]:
        """The artifacts that a recipe's order or a manifest names as its inputs, by role."""
        return {role: [self.open(x["id"]) for x in some] for role, some in order["inputs"].items()}

    def linked(self, order: Manifest) -> Manifest:
        """A recipe's order, with the checksum that each of its inputs has now."""
        inputs = {
            role: [{name: each.manifest[name] for name in ("id", "checksum")} for each in some]
            for role, some in self.inputs(order).items()
        }
        return {**order, "inputs": inputs}

    def save(
        self,
        order: Manifest,
        contents: Mapping[str, Any],
        facts: Mapping[str, Any],
        provenance: Mapping[str, Any],
        code: Mapping[str, bytes] | None = None,
    ) -> Artifact:
        """Write an artifact. `order` must come from `linked`.

        `code` has the text of the user's modules, by path. It is not in the artifact's checksum,
        so that an edited comment does not count as other bits.
        """
        folder = self.root / order["id"]
        checksums = {}
        for name, content in contents.items():
            data = files.encode(name, content)
            files.write(folder / name, data)
            checksums[name] = files.checksum(data)
        # Covering the inputs' checksums carries a change of bits down to every descendant.
        checksum = files.digest([checksums, facts, order["inputs"]])
        made = {"files": checksums, "facts": facts, "checksum": checksum, "provenance": provenance}
        if code is not None:
            made[own_code.FIELD] = {path: self._keep_code(text) for path, text in code.items()}
        files.write_json(folder / MANIFEST, sealed({**order, **made}))
        self._opened.pop(order["id"], None)
        return self.open(order["id"])

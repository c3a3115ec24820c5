"""Snapshots: tables, config, lineage and the user's code, in a small folder that stands alone."""

import json
import lzma
import shlex
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import yaml

from gvflab.errors import UserError
from gvflab.json_values import packed
from gvflab.layout import SNAPSHOTS
from gvflab.old_formats import upgraded_manifest
from gvflab.store import configs, files, own_code
from gvflab.store.artifacts import DamageError, read_checked, read_sealed, sealed
from gvflab.store.manifest import Manifest

INDEX = "snapshot.json"
LINEAGE = "lineage.json.xz"
CONFIG = "config.yaml"
NEXT = ".next"
"""A new version is first written whole in this folder within the snapshot, and is read from there
until it has been copied over the old one. So whenever a save is cut short, one version is whole."""


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    saved: str
    seal: str
    tables: dict[str, bytes]
    config: dict[str, Any]
    manifests: dict[str, Manifest]
    code: dict[str, bytes]
    """The text of the user's modules, by checksum."""

    @property
    def command(self) -> str:
        return shlex.join(["gvflab", "redraw", str(self.folder)])


def folder_for(name: str, replace: bool) -> Path:
    folder = SNAPSHOTS / name
    if Path(name).name != name or name.startswith(".") or not name:
        raise UserError(f"{name!r} cannot name a snapshot: use a plain name, such as before-fix.")
    taken = folder.exists() and (not folder.is_dir() or {p.name for p in folder.iterdir()} - {NEXT})
    if (taken or folder in every()) and not (replace and folder in every()):
        raise UserError(f"{folder} exists. Choose another name, or --replace a snapshot.")
    return folder


def save(
    folder: Path,
    tables: Mapping[str, bytes],
    config: Manifest,
    manifests: Mapping[str, Manifest],
    code: Iterable[bytes] = (),
) -> None:
    """`code` has the text of the user's modules."""
    contents = {f"tables/{name}.parquet": data for name, data in tables.items()}
    contents |= {own_code.file_of(files.checksum(text)): text for text in code}
    contents[CONFIG] = configs.as_yaml(config)
    contents[LINEAGE] = lzma.compress(json.dumps(manifests).encode())
    contents[".gitattributes"] = b"* -text\n"  # Converted line ends would fail the checksums.
    _settle(folder)
    for path, data in contents.items():
        files.write(folder / NEXT / path, data)
    checksums = {path: files.checksum(data) for path, data in contents.items()}
    files.write_json(
        folder / NEXT / INDEX, sealed({"saved": str(date.today()), "files": checksums})
    )
    _settle(folder)


def _settle(folder: Path) -> None:
    """Put the next version in place if it is whole, and otherwise drop it."""
    if (folder / NEXT / INDEX).exists():
        paths = [*read_sealed(folder / NEXT / INDEX)["files"], INDEX]
        for path in paths:
            files.write(folder / path, (folder / NEXT / path).read_bytes())
        for table in set(folder.glob("tables/*.parquet")) - {folder / path for path in paths}:
            table.unlink()
        for text in set(own_code.files_in(folder)).difference(paths):
            (folder / text).unlink()
        (folder / NEXT / INDEX).unlink()
    if (folder / NEXT).exists():
        shutil.rmtree(folder / NEXT)


def load(name: str | Path) -> Snapshot:
    """Read a snapshot, given its name or the path of its folder."""
    folder = SNAPSHOTS / name if is_snapshot(SNAPSHOTS / name) else Path(name)
    if not is_snapshot(folder):
        known = ", ".join(path.name for path in every()) or "none"
        raise UserError(f"There is no snapshot {name}. Those in {SNAPSHOTS}/ are: {known}.")
    return read(folder)


def read(folder: Path) -> Snapshot:
    root = folder / NEXT if (folder / NEXT / INDEX).exists() else folder
    try:
        index = read_sealed(root / INDEX)
        contents = {path: read_checked(root / path, sha) for path, sha in index["files"].items()}
    except DamageError as damage:
        raise UserError(f"{damage.problem}. Restore it: git checkout -- {folder}") from None
    manifests = json.loads(lzma.decompress(contents[LINEAGE]))
    return Snapshot(
        folder if folder.name else folder.resolve(),
        index["saved"],
        index["seal"],
        {Path(path).stem: data for path, data in contents.items() if path.startswith("tables/")},
        packed(yaml.safe_load(contents[CONFIG])),
        {key: upgraded_manifest(manifest) for key, manifest in manifests.items()},
        {
            sha: contents[path]
            for path, sha in index["files"].items()
            if path == own_code.file_of(sha)
        },
    )


def is_snapshot(folder: Path) -> bool:
    """Whether it holds a snapshot, whole or damaged. A folder of notes does not."""
    return any((folder / mark).exists() for mark in (INDEX, LINEAGE, f"{NEXT}/{INDEX}"))


def every() -> list[Path]:
    return sorted(filter(is_snapshot, SNAPSHOTS.glob("[!.]*/")))

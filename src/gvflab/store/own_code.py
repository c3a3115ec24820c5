"""The text of the user's own modules, as jobs imported them.

A manifest gives each one's checksum. The text is kept once, under that checksum, however many jobs
ran it. The store and a snapshot keep it in the same way.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from gvflab.store.manifest import Manifest

FIELD = "own_code"
"""In a manifest, the checksum of each module by its path. Older manifests have none."""
FOLDER = "code"


class Version(NamedTuple):
    """One of the user's files, as it was at some time."""

    path: str
    checksum: str


def file_of(checksum: str) -> str:
    """Where a text is kept. The name does not end in .py, so that no formatter changes it."""
    return f"{FOLDER}/{checksum}.txt"


def files_in(root: Path) -> list[str]:
    """The texts that a store or a snapshot's folder holds, named as by `file_of`."""
    found = root.glob(file_of("[0-9a-f]" * 64))
    return sorted(str(path.relative_to(root)) for path in found)


def checksums(manifest: Manifest) -> Mapping[str, str]:
    """The checksum of each module that the artifact's job imported, by path."""
    return dict(manifest.get(FIELD, {}))


def versions(manifests: Iterable[Manifest]) -> dict[Version, list[str]]:
    """Each version of each file that made these artifacts, with the keys of those that it made."""
    found = defaultdict(list)
    for manifest in manifests:
        for path, checksum in checksums(manifest).items():
            found[Version(path, checksum)].append(manifest["key"])
    return dict(sorted(found.items()))

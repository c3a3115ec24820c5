"""What the user's code has read, as a manifest holds it: a state for each source.

A source is a glob pattern of files, the names in a folder, or an installed package.
"""

import glob
import hashlib
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from gvflab.layout import RESULTS, SNAPSHOTS
from gvflab.store.files import digest

LISTING = "the names in "
PACKAGE = "the package "
NOT_DATA = (RESULTS.name, SNAPSHOTS.name, "__pycache__")


def state(source: str) -> str | None:
    """A checksum of what the source holds now, or None if there is nothing there."""
    if source.startswith(LISTING):
        folder = Path(source.removeprefix(LISTING))
        return digest([path.name for path in _inside(folder)]) if folder.is_dir() else None
    if source.startswith(PACKAGE):
        spec = find_spec(source.removeprefix(PACKAGE))  # Of a top-level name, so nothing is run.
        roots = (spec.submodule_search_locations or [str(spec.origin)]) if spec else []
        paths = (path for root in roots for path in files_in(Path(root)))
        # Sizes stand for the binaries and data, which can be huge.
        found = [(p.name, _checksum(p) if p.suffix == ".py" else p.stat().st_size) for p in paths]
    else:
        found = [(str(path), _checksum(path)) for path in matching(source)]
    return digest(found) if found else None


def matching(pattern: str) -> Iterator[Path]:
    for name in sorted(glob.glob(pattern, recursive=True)):  # noqa: PTH207  # It may be absolute.
        yield from files_in(Path(name))


def files_in(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir():
        for each in _inside(path):
            yield from files_in(each)


def _inside(folder: Path) -> list[Path]:
    return sorted(
        p for p in folder.iterdir() if not p.name.startswith(".") and p.name not in NOT_DATA
    )


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

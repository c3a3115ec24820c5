"""The user's own code behind a figure, a table or a snapshot, and where its text is kept."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from gvflab.layout import STORE
from gvflab.results.lineage import Lineage
from gvflab.store import files, own_code
from gvflab.store.manifest import ancestors


@dataclass(frozen=True)
class KeptCode:
    """One version of one of the user's files."""

    path: str
    checksum: str | None
    """None if the artifacts are from a release that kept no code."""
    kept_in: str | None
    """The file that holds its text, if any does."""
    is_current: bool
    """Whether the file at `path` holds these very bytes now."""
    artifacts: list[str]
    """The keys of those that it made."""

    def __str__(self) -> str:
        made = f"{self.path} made {len(self.artifacts):,} of the artifacts"
        if self.checksum is None:
            return f"{made}, before gvflab kept the text of code."
        now = "is unchanged" if self.is_current else "has changed or gone since"
        kept = f"is kept in {self.kept_in}" if self.kept_in else "is not kept here"
        return f"{made}, and {now}. Its text {kept}"


def code_behind(origin: Lineage, curve: str | None) -> list[KeptCode]:
    """The code behind the curves whose names start with `curve`, or else behind everything."""
    manifests = origin.manifests
    if curve:
        keys = (key for some in origin.curves(curve).values() for key in some)
        manifests = ancestors(keys, manifests)
    root = origin.snapshot.folder if origin.snapshot else STORE
    found = []
    for (path, checksum), made in own_code.versions(manifests.values()).items():
        kept_in = str(root / own_code.file_of(checksum)) if checksum in origin.code else None
        is_current = Path(path).is_file() and files.checksum(Path(path).read_bytes()) == checksum
        found.append(KeptCode(path, checksum, kept_in, is_current, made))
    unrecorded = defaultdict(list)
    for key, manifest in manifests.items():
        if own_code.FIELD not in manifest:
            for path in dict.fromkeys(manifest["user_files"].values()):
                unrecorded[path].append(key)
    return found + [KeptCode(path, None, None, False, made) for path, made in unrecorded.items()]

"""Fixed names such as `fig2.html`: copies of keyed files, each with a receipt.

``python -m gvflab.store.publishing PATH ID CONFIG`` makes one.
"""

import sys
from pathlib import Path

from gvflab.errors import UserError
from gvflab.layout import RECEIPTS, RESULTS, STORE
from gvflab.store import files
from gvflab.store.artifacts import Artifact, DamageError, Store, read_checked, read_sealed, sealed
from gvflab.store.manifest import Manifest


def receipt_path(path: Path) -> Path:
    return RECEIPTS / f"{path.relative_to(RESULTS)}.json"


def publish(path: Path, data: bytes, receipt: Manifest) -> None:
    files.write_json(receipt_path(path), sealed({**receipt, "checksum": files.checksum(data)}))
    files.write(path, data)


def is_published(path: Path, artifact: Artifact) -> bool:
    try:
        receipt = read_sealed(receipt_path(path))
        read_checked(path, receipt["checksum"])
    except DamageError:
        return False
    same_bits = receipt["checksum"] in artifact.manifest["files"].values()
    return same_bits and bool(receipt["id"] == artifact.manifest["id"])


def main(path: str, id: str, config: str) -> None:
    try:
        artifact = Store(STORE).open(id)
        publish(Path(path), artifact.data(*artifact.names), {"id": id, "config": config})
    except (UserError, OSError) as error:
        sys.exit(f"Cannot write {path}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])

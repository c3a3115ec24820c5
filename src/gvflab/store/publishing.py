"""Fixed names such as `fig2.html`: copies of keyed files, each with a receipt.

``python -m gvflab.store.publishing PATH ID CONFIG`` makes one.
"""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gvflab.catalogue import is_output
from gvflab.errors import UserError
from gvflab.layout import PUBLISHING, RECEIPTS, RESULTS, STORE
from gvflab.store import configs, files, lock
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


def files_on_show() -> list[Path]:
    """The tables and figures that are under `results/` now, without the user's own files."""
    patterns = ("figures/*.*", "tables/*.*", "report.html")
    found = (path for pattern in patterns for path in RESULTS.glob(pattern))
    return sorted(path for path in found if is_output(path.stem))


def planned_outputs() -> dict[str, str] | None:
    """The artifact that the latest build planned for each fixed name, if it recorded them."""
    config = configs.latest()
    if config is None or not configs.record_of(config).exists():
        return None
    return read_sealed(configs.record_of(config)).get("outputs")


def outdated(paths: Iterable[Path]) -> list[Path]:
    """Those of these files that are copies of other artifacts than the latest build planned."""
    planned = planned_outputs()
    if planned is None:
        return []
    found = []
    for path in paths:
        with suppress(DamageError):  # Without a whole receipt, nothing says what it is a copy of.
            if read_sealed(receipt_path(path))["id"] != planned.get(str(path)):
                found.append(path)
    return found


def main(path: str, id: str, config: str) -> None:
    try:
        with lock.hold(PUBLISHING):
            # This job may have outlived a build that was killed.
            if (planned_outputs() or {}).get(path) != id:
                raise UserError(f"the latest build did not ask for {id}.")
            artifact = Store(STORE).open(id)
            publish(Path(path), artifact.data(*artifact.names), {"id": id, "config": config})
    except (UserError, OSError) as error:
        sys.exit(f"Cannot write {path}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])

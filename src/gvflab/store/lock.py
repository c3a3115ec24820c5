"""Locks that the system frees, even after SIGKILL, so that there is never anything to unlock."""

import fcntl
from pathlib import Path
from typing import TextIO

from gvflab.errors import UserError
from gvflab.layout import RESULTS


def lock_results() -> TextIO:
    """Keep other runs out of `results/` for as long as the returned file is open."""
    RESULTS.mkdir(exist_ok=True)
    handle = (RESULTS / ".lock").open("a")
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        handle.close()
        raise UserError(
            f"Another run is using {RESULTS.resolve()}. Wait for it, or use another --directory."
        ) from None
    except OSError as error:
        handle.close()
        raise UserError(
            f"The file system of {RESULTS.resolve()} has no `flock` ({error.strerror}), which "
            "keeps two runs from spoiling each other. Use a folder on another one, or have it "
            "mounted with locks, as by Lustre's `flock` option."
        ) from None
    return handle


def hold(path: Path) -> TextIO:
    """Wait for the lock on a file, and hold it for as long as the returned file is open."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle = path.open("a")
    fcntl.flock(handle, fcntl.LOCK_EX)
    return handle


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open() as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False

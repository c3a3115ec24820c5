"""A job's log: gvflab's own dated lines, among whatever the job's code prints."""

import faulthandler
import logging
import mmap
import os
import sys
from pathlib import Path
from typing import TextIO

FAILED = "The job has failed: "
"""Starts the line that gives the cause. The user's code may log errors of its own, and go on."""

log = logging.getLogger("gvflab")


def start(path: Path) -> None:
    """Send gvflab's lines to this file."""
    handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False  # The root logger is left to the user's code.


def capture_output(path: Path) -> TextIO:
    """Send all that this process prints to the log, with its native code and its children.

    It returns the former standard error, for what the user must see.
    """
    terminal = os.fdopen(os.dup(sys.stderr.fileno()), "w", buffering=1, errors="backslashreplace")
    with path.open("ab") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    # By lines, so that they stay in order and outlive a crash.
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    faulthandler.enable()
    return terminal


def failed(cause: str, error: BaseException | None = None) -> None:
    """Log why the job has failed, and the traceback of the error if one is given."""
    log.error("%s%s", FAILED, cause, exc_info=error)


def cause_of_failure(path: Path) -> str | None:
    """The first line of the cause, or None if the job has not failed."""
    return _last_line_after(f" ERROR {FAILED}", path)


def latest_progress(path: Path) -> str | None:
    return _last_line_after(" INFO ", path)


def _last_line_after(mark: str, path: Path) -> str | None:
    """The file is mapped and not read, since a plug-in may print gigabytes, and any bytes."""
    if not (path.exists() and path.stat().st_size):
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        found = text.rfind(mark.encode())
        if found < 0:
            return None
        text.seek(found + len(mark))
        return text.readline().decode(errors="replace").strip()

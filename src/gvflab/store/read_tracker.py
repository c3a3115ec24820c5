"""Finds what the user's code reads during a job.

Python's audit hook sees every import, and every file that Python opens. Files that the code only
names count too. What the job writes is its output, and does not count.
"""

import glob
import os
import site
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_dir

from gvflab.layout import RESULTS
from gvflab.store import code, path_literals, provenance, reads
from gvflab.store.manifest import Manifest

SYSTEM = ("/dev", "/etc", "/proc", "/run", "/sys", "/usr/lib", "/usr/share")
NATIVE = (".arrow", ".feather", ".h5", ".onnx", ".parquet", ".safetensors")
WRITES = {"os.mkdir": 0, "os.remove": 0, "os.rename": 1}
"""Audit events, and which of each one's arguments it changes."""


class ReadTracker:
    def __init__(self, order: Manifest, store: Path) -> None:
        self._own = {Path(file).absolute() for file in order["user_files"].values()}  # In the key.
        self._sites = [Path(each) for each in (*site.getsitepackages(), site.getusersitepackages())]
        cache = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("gvflab")
        ignored = (
            *SYSTEM,
            sysconfig.get_path("stdlib"),
            code.PACKAGE,
            cache,
            store,
            RESULTS / "jobs",
        )
        self._ignored = [Path(each).absolute() for each in ignored]
        self._states: dict[str, str | None] = {}
        self._packages, self._written, self._listening = set[str](), set[Path](), False
        for pattern in order["settings"].get("files", ()):
            self._note(pattern)
        self._note_named(path_literals.option_texts(order["settings"]), Path())
        for path in self._own:
            self._note_named(path_literals.texts_of(path), path.parent)
        self._listening = True
        sys.addaudithook(self._hear)

    def finish(self) -> dict[str, str | None]:
        self._listening = False
        for package in self._packages - provenance.own_libraries():
            self._note(reads.PACKAGE + package)
        outputs = {_short(each) for path in self._written for each in (path, *path.parents)}
        for source in list(self._states):
            if any(fnmatch(each, source.removeprefix(reads.LISTING)) for each in outputs - {"."}):
                # Other jobs' outputs may lie there too, so only what is read natively still counts.
                del self._states[source]
                for path in reads.matching(source):
                    if path.suffix in NATIVE and str(path) not in outputs:
                        self._note(glob.escape(str(path)))
        return dict(sorted(self._states.items()))

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._listening and event in ("open", "import", "os.listdir", "os.scandir", *WRITES):
            self._listening = False  # Taking a checksum opens the file too.
            try:
                self._heard(event, arguments)
            finally:
                self._listening = True

    def _heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        named = arguments[1 if event == "import" else WRITES.get(event, 0)]
        if event.endswith("dir") and named is None:
            named = "."
        if not isinstance(named, str | bytes | os.PathLike):
            return
        path = Path(os.path.abspath(os.fsdecode(named)))  # noqa: PTH100  # It also folds "..".
        if path.parent.name == "__pycache__" and path.suffix == ".pyc":
            with suppress(ValueError):
                path = Path(source_from_cache(str(path)))
        if event in WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            if "__pycache__" not in Path(os.fsdecode(named)).parts:
                self._written.add(path)
        elif event.endswith("dir"):
            if "importlib" not in sys._getframe(2).f_code.co_filename and self._counts(path):
                self._note(reads.LISTING + _short(path))
        elif within := next(filter(path.is_relative_to, self._sites), None):
            top = path.relative_to(within).parts[0]
            self._packages |= {top.partition(".")[0]} if "-info" not in top else set()
        elif self._counts(path) and not path.is_dir():
            self._note(glob.escape(_short(path)))
            if path.suffix == ".py":
                self._note_named(path_literals.texts_of(path), path.parent)

    def _note_named(self, texts: Iterable[str], folder: Path) -> None:
        for pattern in path_literals.patterns(texts, Path(_short(folder.absolute()))):
            if self._counts(Path(pattern).absolute()):
                self._note(pattern)

    def _note(self, source: str) -> None:
        if source not in self._states:
            self._states[source] = reads.state(source)

    def _counts(self, path: Path) -> bool:
        return path not in self._own and not any(
            map(path.is_relative_to, self._ignored + self._sites)
        )


def _short(path: Path) -> str:
    """From the study's folder if it is inside, so that the folder can be moved."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

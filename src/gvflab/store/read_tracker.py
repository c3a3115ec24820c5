"""Finds what the user's code reads during a job.

Python's audit hook sees every import, and every file that Python opens. Files that the code only
names count too. What the job writes is its output, and does not count. The hook also sees
the bytes that each module is compiled from, so those of the user's own modules can be kept.
"""

import glob
import os
import site
import sys
import sysconfig
import threading
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from platformdirs import user_cache_dir

from gvflab.layout import JOBS
from gvflab.store import code, path_literals, provenance, reads
from gvflab.store.manifest import Manifest

SYSTEM = ("/dev", "/etc", "/proc", "/run", "/sys", "/usr/lib", "/usr/share")
DATA_IN_SYSTEM = ("/dev/shm", "/run/media", "/run/mount", "/run/shm", "/run/user")
"""Folders within `SYSTEM` that hold users' files, such as mounted drives."""
NATIVE = (".arrow", ".feather", ".h5", ".onnx", ".parquet", ".safetensors")
WRITES = {"os.mkdir": 0, "os.remove": 0, "os.rename": 1}
"""Audit events, and which of each one's arguments it changes."""
LISTINGS = ("os.listdir", "os.scandir")
EVENTS = {"open", "import", "compile", *LISTINGS, *WRITES}
IMPORTERS = ("<frozen importlib.", "<frozen runpy>")
"""How the file names of the code that imports or runs a module start."""
INSTALLED = {"site-packages", "dist-packages"}


class ReadTracker:
    def __init__(self, order: Manifest, store: Path) -> None:
        self._own = {_absolute(file) for file in order["user_files"].values()}  # In the key.
        self._sites = [Path(each) for each in (*site.getsitepackages(), site.getusersitepackages())]
        cache = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("gvflab")
        ignored = (sysconfig.get_path("stdlib"), code.PACKAGE, cache, store, JOBS)
        self._ignored = [Path(each).absolute() for each in ignored]
        self._states: dict[str, str | None] = {}
        self._packages: set[str] = set()
        self._written: set[Path] = set()
        self._updatable: set[Path] = set()
        """The files that were opened both to read and to write, as `np.memmap` does."""
        self._modules: dict[Path, bytes] = {}
        """The text of each of the user's modules that has been imported."""
        self._thread = threading.local()
        for pattern in order["data_files"]:
            self._note(pattern)
        self._note_named(path_literals.option_texts(order["settings"]), Path())
        for path in self._own:
            self._note_named(path_literals.texts_of(path), path.parent)
        self._listening = True
        sys.addaudithook(self._hear)

    def finish(self) -> dict[str, str | None]:
        """Stop listening, and give the state of each source as it was when it was first read."""
        self._listening = False
        for path in self._updatable:
            source = glob.escape(_short(path))
            if source in self._states and reads.state(source) != self._states[source]:
                self._written.add(path)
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

    def own_code(self) -> dict[str, bytes]:
        """The text of the user's modules that the job imported and did not write, by path."""
        kept = sorted(self._modules.keys() - self._written)
        return {os.path.relpath(path): self._modules[path] for path in kept}

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._listening or event not in EVENTS:
            return
        # Taking a checksum opens the file too. Other threads must still be heard meanwhile.
        if getattr(self._thread, "busy", False):
            return
        self._thread.busy = True
        try:
            if event in ("open", "compile") and _is_importer(sys._getframe().f_back):
                self._heard_importer(event, arguments)
            if event != "compile":
                self._heard(event, arguments)
        finally:
            self._thread.busy = False

    def _heard_importer(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "compile":
            text, name = arguments
            if isinstance(text, bytes) and self._is_own_module(path := _absolute(name)):
                self._modules.setdefault(path, text)
        elif isinstance(arguments[0], str):
            path = _absolute(arguments[0])
            if (source := _source_of(path)) != path and self._is_own_module(source):
                # Python then compiles the source. The cached file goes by timestamps, so it may
                # hold other code.
                raise FileNotFoundError(path)

    def _is_own_module(self, path: Path) -> bool:
        if path in self._own:
            return True
        return self._counts(path) and INSTALLED.isdisjoint(path.parts)

    def _heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        named = arguments[1 if event == "import" else WRITES.get(event, 0)]
        if event in LISTINGS and named is None:
            named = "."
        if not isinstance(named, str | bytes | os.PathLike):
            return
        path = _source_of(_absolute(named))
        writes = event in WRITES
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            if arguments[2] & (os.O_WRONLY | os.O_TRUNC) or not path.is_file():
                writes = True
            else:
                self._updatable.add(path)  # It is an input, unless the job changes it.
        if writes:
            if "__pycache__" not in Path(os.fsdecode(named)).parts:
                self._written.add(path)
        elif event in LISTINGS:
            if "importlib" not in sys._getframe(2).f_code.co_filename and self._counts(path):
                self._note(reads.LISTING + _short(path))
        elif within := next(filter(path.is_relative_to, self._sites), None):
            top = path.relative_to(within).parts[0]
            if "-info" not in top:
                self._packages.add(top.partition(".")[0])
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
        if path in self._own or any(map(path.is_relative_to, self._ignored + self._sites)):
            return False
        return not _is_systems(path)


def _absolute(name: str | bytes | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.fsdecode(name)))  # noqa: PTH100  # It also folds "..".


def _source_of(path: Path) -> Path:
    """The module whose bytecode a file caches, or else the file itself."""
    if path.parent.name == "__pycache__" and path.suffix == ".pyc":
        with suppress(ValueError):
            return Path(source_from_cache(str(path)))
    return path


def _is_importer(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_code.co_filename.startswith(IMPORTERS)


def _is_systems(path: Path) -> bool:
    """Whether the file is the operating system's. A study's own never is, wherever that lies."""
    if any(map(path.is_relative_to, DATA_IN_SYSTEM)):
        return False
    folder = next(filter(path.is_relative_to, SYSTEM), None)
    if folder is None:
        return False
    return not (Path.cwd().is_relative_to(folder) and path.is_relative_to(Path.cwd()))


def _short(path: Path) -> str:
    """The path from the study's folder if it is inside, so that the folder can be moved."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

"""Import exactly the code that a key was made from, whatever happens to the files later."""

import sys
from collections.abc import Mapping
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from pathlib import Path
from typing import Any

from gvflab.errors import UserError
from gvflab.store.code import Source, own_path


class _Loader(SourceLoader):
    """Serves the bytes that were checked, and bypasses `.pyc` files, which go by timestamps."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def get_filename(self, fullname: str) -> str:
        return str(self.source.path)

    def get_data(self, path: str) -> bytes:
        return self.source.files[Path(path)]


class _Finder(MetaPathFinder):
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources

    def find_spec(self, fullname: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if fullname in self.sources:
            loader = _Loader(self.sources[fullname])
            # The stubs still ask for `load_module`, which Python 3.15 removed.
            return spec_from_loader(fullname, loader)  # type: ignore[arg-type]
        inside = (name for name in self.sources if name.startswith(f"{fullname}."))
        if not fullname.startswith("gvflab") and any(inside):
            return ModuleSpec(fullname, None, is_package=True)  # A folder without `__init__.py`.
        return None


def pin(code: Mapping[str, str], user_files: Mapping[str, str]) -> None:
    """`code` has each module's fingerprint, and `user_files` the paths of the user's modules."""
    paths = {name: Path(user_files.get(name) or own_path(name)).absolute() for name in code}
    sources = {name: Source.read(path) for name, path in paths.items()}
    if edited := [str(paths[name]) for name in code if sources[name].fingerprint != code[name]]:
        raise UserError(
            f"{', '.join(edited)} changed after this job was planned. Run the same command again."
        )
    sys.meta_path.insert(0, _Finder(sources))


def pin_user_code(code: Mapping[str, str], user_files: Mapping[str, str]) -> None:
    """For a process that lives on, and may hold an earlier version of the user's modules."""
    for name in user_files:
        sys.modules.pop(name, None)
    pin({name: code[name] for name in user_files}, user_files)

"""The code that a stage runs: its import closure, and a fingerprint of each module in it."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from gvflab.errors import UserError
from gvflab.store.files import checksum, digest

PACKAGE = Path(__file__).parents[1]
COMPANIONS = (".html", ".css", ".js")
"""A file with a module's name and one of these suffixes counts as part of it."""
ENTRY_POINT = re.compile(r"^(\w+(?:\.\w+)*):[\w./-]+$")
"""As Gymnasium names a class, or an id that a module registers."""
OUT_OF_KEYS = ("gvflab.progress",)
REMEMBERED_FILES = 1024


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    files: dict[Path, bytes]
    tree: ast.Module

    @classmethod
    def read(cls, path: Path) -> Source:
        paths = [path, *filter(Path.exists, map(path.with_suffix, COMPANIONS))]
        try:
            return _parsed(path, tuple((each, each.read_bytes()) for each in paths))
        except (OSError, SyntaxError) as error:
            raise UserError(f"Cannot read {path} as Python: {error}") from error

    @cached_property
    def fingerprint(self) -> str:
        """Ignores layout, comments, docstrings and the wording of raised errors.

        In gvflab's own code it also ignores the annotations of functions. A user's may be read at
        run time, as `singledispatch` does.
        """
        is_gvflabs = self.path.is_relative_to(PACKAGE)
        ignored = ("FunctionDef.returns", "arg.annotation") if is_gvflabs else ()
        companions = [checksum(data) for path, data in self.files.items() if path != self.path]
        return digest([_essence(self.tree, ignored), companions])[:16]


@lru_cache(REMEMBERED_FILES)
def _parsed(path: Path, contents: tuple[tuple[Path, bytes], ...]) -> Source:
    """A process that plans several times parses a file again only if its bytes have changed."""
    files = dict(contents)
    return Source(path, files, ast.parse(files[path], str(path)))


def _essence(node: Any, ignored: Sequence[str]) -> Any:
    """A syntax tree as JSON. Unused fields are left out, since Python versions differ in those."""
    if isinstance(node, list):
        return [_essence(item, ignored) for item in node if not _is_prose(item)]
    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        given = [argument for argument in node.exc.args if not _is_text(argument)]
        return ["Raise", _essence([node.exc.func, *given, *node.exc.keywords], ignored)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        node = ast.JoinedStr([part for part in node.values if getattr(part, "value", None) != ""])
    if isinstance(node, ast.AST):
        kind = type(node).__name__
        fields = {
            name: _essence(value, ignored)
            for name, value in ast.iter_fields(node)
            if f"{kind}.{name}" not in ignored and (name, value) != ("is_lazy", 0)
        }
        return [kind, {k: v for k, v in fields.items() if v not in (None, [])}]
    return node


def _is_text(node: Any) -> bool:
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _is_prose(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def own_path(module: str) -> Path:
    """Where a gvflab module would be. Packages are left out: their `__init__` runs nothing."""
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


class Code:
    """Finds closures, reading each file once."""

    def __init__(self) -> None:
        self.source = cache(Source.read)
        self.fingerprint = cache(lambda path: self.source(path).fingerprint)
        self.closure = cache(self._closure)
        self._imported = cache(self._imported_by)
        self._locate = cache(_locate)

    def _closure(self, module: str, path: Path, folders: Sequence[Path] = ()) -> dict[str, Path]:
        """The module and all that it imports from gvflab or from the user's `folders`."""
        found = {module: path}
        queue = [module]
        for name in queue:
            for imported, located in self._imported(name, found[name], folders).items():
                if imported not in found:
                    found[imported] = located
                    queue.append(imported)
        return found

    def _imported_by(self, module: str, path: Path, folders: Sequence[Path]) -> dict[str, Path]:
        names = _imported_names(module, self.source(path))
        return {name: located for name in names if (located := self._locate(name, folders))}


@lru_cache(REMEMBERED_FILES)
def _imported_names(module: str, source: Source) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_imports(module, source)))


def _imports(module: str, source: Source) -> Iterator[str]:
    """Every dotted name that might be a module which the source imports, or names."""
    package = module if source.path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(source.tree):
        if isinstance(node, ast.ImportFrom):
            if node.level and not package:
                raise UserError(f"{source.path} is in no package: write its imports without dots.")
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{parent}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        else:
            names = ENTRY_POINT.findall(str(node.value)) if isinstance(node, ast.Constant) else []
        for parts in (name.split(".") for name in names):
            yield from (".".join(parts[: n + 1]) for n in range(len(parts)))


def _locate(module: str, folders: Sequence[Path]) -> Path | None:
    top, *rest = module.split(".")
    if top == "gvflab":
        candidates = [own_path(module)] if rest and module not in OUT_OF_KEYS else []
    elif top in sys.stdlib_module_names:
        candidates = []
    else:
        stems = [folder.joinpath(top, *rest) for folder in folders]
        candidates = [p for stem in stems for p in (stem / "__init__.py", stem.with_suffix(".py"))]
    return next(filter(Path.is_file, candidates), None)

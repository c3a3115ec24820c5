"""Recipes with their code: the stage's own, and that of every component which it loads by name."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from gvflab.config.names import is_file, name_of
from gvflab.errors import UserError
from gvflab.layout import stage_module
from gvflab.store import reads
from gvflab.store.code import Code, own_path
from gvflab.store.recipe import Recipe, runs_own_code

Component = dict[str, Any]


def salted(stream: str | None) -> dict[str, str]:
    """What the `stream` setting adds to the name of a reported run's random stream."""
    return {"salt": stream} if stream else {}


class Recipes:
    def __init__(self, files: Sequence[str] = ()) -> None:
        """`files` are in the key of every job that runs the user's code."""
        self._files = {pattern: reads.state(pattern) for pattern in files}
        self._code = Code()
        self._user_files: dict[str, Path] = {}
        self.made: dict[str, Recipe] = {}
        """By key."""
        self.code_of = cache(self._code_of)

    def component(self, package: str, entry: str, **options: Any) -> Component:
        """A built-in module of the package, or the user's file."""
        if not is_file(entry):
            return {"module": f"gvflab.{package}.{entry}", "options": options}
        # The prefix keeps a file such as `signal.py` from standing in for a library.
        module = f"user_{package.rpartition('.')[2]}_{name_of(entry).replace('.', '_')}"
        return {"module": self.user_module(module, Path(entry)), "options": options}

    def user_module(self, module: str, path: Path) -> str:
        self._user_files[module] = path
        return module

    def closure(self, module: str) -> dict[str, Path]:
        if path := self._user_files.get(module):
            return self._code.closure(module, path, (path.parent, Path()))
        return self._code.closure(module, own_path(module))

    def make(
        self,
        stage: str,
        name: str,
        settings: Mapping[str, Any],
        inputs: Mapping[str, Sequence[Recipe]] | None = None,
        also_runs: Any = (),
    ) -> Recipe:
        """`also_runs` holds components that the stage finds in its inputs' settings."""
        modules = {stage_module(stage), *self._modules([settings, also_runs])}
        used = {role: recipes for role, recipes in (inputs or {}).items() if recipes}
        stored = json.loads(json.dumps(settings))  # As a manifest will give them back.
        code, user_files = self.code_of(frozenset(modules))
        if self._files and runs_own_code({"settings": stored, "user_files": user_files}):
            stored["files"] = self._files
        recipe = Recipe(stage, name, stored, used, code, user_files)
        return self.made.setdefault(recipe.key, recipe)

    def current_code(self, manifest: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, str]]:
        """The fingerprints and user's files that an earlier artifact's modules have today."""
        modules = {
            name
            for name in manifest["code"]
            if name.startswith("gvflab.") and own_path(name).exists()
        }
        for module, path in manifest["user_files"].items():
            if module.startswith("user_") or module in self._modules(manifest["settings"]):
                modules.add(self.user_module(module, Path(path)))
        return self.code_of(frozenset(modules))

    def _modules(self, value: Any) -> Iterator[str]:
        if isinstance(value, dict):
            if value.keys() == {"module", "options"}:
                yield value["module"]
                return
            value = list(value.values())
        if isinstance(value, list):
            for item in value:
                yield from self._modules(item)

    def _code_of(self, modules: frozenset[str]) -> tuple[dict[str, str], dict[str, str]]:
        paths: dict[str, Path] = {}
        for module in sorted(modules):
            for name, path in self.closure(module).items():
                if paths.setdefault(name, path) != path:
                    raise UserError(f"{paths[name]} and {path} are both imported as {name}.")
        code = {name: self._code.fingerprint(paths[name]) for name in sorted(paths)}
        return code, {name: str(paths[name]) for name in code if not name.startswith("gvflab.")}

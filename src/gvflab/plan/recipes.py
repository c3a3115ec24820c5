"""Recipes with their code: the stage's own, and that of every component which it loads by name."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from gvflab.entries import is_file
from gvflab.errors import UserError
from gvflab.layout import stage_module
from gvflab.specs.auxiliary import EncoderSpec, ExperimentSpec, TeacherSpec
from gvflab.specs.base import Component, JobSpec, components, module_of_file
from gvflab.specs.environments import BY_ID
from gvflab.store import reads
from gvflab.store.code import Code, own_path
from gvflab.store.recipe import Recipe

Fingerprints = dict[str, str]
"""By module."""
UserFiles = dict[str, str]
"""Paths, by module."""


class Recipes:
    def __init__(self, files: Sequence[str] = ()) -> None:
        """`files` are in the key of every job that runs the user's code."""
        self._data_files = {pattern: reads.state(pattern) for pattern in files}
        self._code = Code()
        self._user_files: dict[str, Path] = {}
        self.made: dict[str, Recipe] = {}
        """By key."""
        self.code_of = cache(self._code_of)

    def component(self, package: str, entry: str, options: Mapping[str, Any] = {}) -> Component:
        """A built-in module of one of gvflab's packages, or else the user's file of that kind."""
        if is_file(entry):
            kind = package.rpartition(".")[2]
            module = self.user_module(module_of_file(kind, entry), Path(entry))
        else:
            module = f"gvflab.{package}.{entry}"
        return Component(module=module, options=dict(options))

    def user_module(self, module: str, path: Path) -> str:
        """Note where one of the user's modules is, and give its name back."""
        self._user_files[module] = path
        return module

    def closure(self, module: str) -> dict[str, Path]:
        if path := self._user_files.get(module):
            return self._code.closure(module, path, (path.parent, Path()))
        return self._code.closure(module, own_path(module))

    def make(
        self,
        spec: JobSpec,
        name: str,
        inputs: Mapping[str, Sequence[Recipe]] = {},
        also_runs: Iterable[str] = (),
    ) -> Recipe:
        """`also_runs` names modules that the stage loads, though no spec names them."""
        parents = (recipe.spec for recipes in inputs.values() for recipe in recipes)
        modules = frozenset({*_modules_of(spec, parents), *also_runs})
        code, user_files = self.code_of(modules)
        runs_own_code = bool(user_files) or BY_ID in modules
        recipe = Recipe(
            spec,
            name,
            {role: recipes for role, recipes in inputs.items() if recipes},
            code,
            user_files,
            runs_own_code,
            self._data_files if runs_own_code else {},
        )
        return self.made.setdefault(recipe.key, recipe)

    def current_code(
        self, spec: JobSpec, inputs: Iterable[JobSpec], user_files: Mapping[str, str]
    ) -> tuple[Fingerprints, UserFiles]:
        """What the job of an earlier artifact would run today."""
        for module, path in user_files.items():
            self.user_module(module, Path(path))
        return self.code_of(frozenset(_modules_of(spec, inputs)))

    def _code_of(self, modules: frozenset[str]) -> tuple[Fingerprints, UserFiles]:
        paths: dict[str, Path] = {}
        for module in sorted(modules):
            for name, path in self.closure(module).items():
                if paths.setdefault(name, path) != path:
                    raise UserError(f"{paths[name]} and {path} are both imported as {name}.")
        code = {name: self._code.fingerprint(paths[name]) for name in sorted(paths)}
        return code, {name: str(paths[name]) for name in code if not name.startswith("gvflab.")}


def _modules_of(spec: JobSpec, inputs: Iterable[JobSpec]) -> set[str]:
    """The stage, the components of its spec, and the networks of the inputs that it may run."""
    loaded: list[object] = [spec]
    if isinstance(spec, ExperimentSpec):
        for each in inputs:
            if isinstance(each, EncoderSpec):
                loaded += [each.encoder.network, each.encoder.backend]
            elif isinstance(each, TeacherSpec):
                loaded.append(each.agent)
    named = (component.module for part in loaded for component in components(part))
    return {stage_module(spec.stage), *named}

"""Everything that determines an artifact, and the key that stands for it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gvflab.store.files import digest


@dataclass(frozen=True, eq=False)
class Recipe:
    stage: str
    name: str
    """For people. It must follow from the settings, because equal keys share one folder."""
    settings: Mapping[str, Any]
    inputs: Mapping[str, Sequence["Recipe"]]
    code: Mapping[str, str]
    """The fingerprint of each module that the stage runs."""
    user_files: Mapping[str, str] = field(default_factory=dict)
    """Where those modules are that are not gvflab's. Moving a file changes no key."""

    @cached_property
    def key(self) -> str:
        inputs = {role: [each.key for each in recipes] for role, recipes in self.inputs.items()}
        return digest([self.stage, self.settings, inputs, self.code])[:16]

    @cached_property
    def id(self) -> str:
        """Its folder in the store."""
        return f"{self.stage}/{re.sub(r'[^A-Za-z0-9_.]+', '_', self.name)[:120]}-{self.key}"

    @property
    def parents(self) -> list["Recipe"]:
        return [recipe for recipes in self.inputs.values() for recipe in recipes]

    def order(self) -> dict[str, Any]:
        """What a job is told, and the first half of the manifest."""
        inputs = {role: [{"id": each.id} for each in some] for role, some in self.inputs.items()}
        plain = ("id", "key", "stage", "name", "settings", "code", "user_files")
        return {name: getattr(self, name) for name in plain} | {"inputs": inputs}


def runs_own_code(order: Mapping[str, Any]) -> bool:
    """Whether a job runs code that is not gvflab's: a user's file, or an environment by its id."""
    worlds = order["settings"], order["settings"].get("source", {})
    modules = (world.get("environment", {}).get("module") for world in worlds)
    return bool(order["user_files"]) or "gvflab.environments.registered" in modules


def with_ancestors(recipes: Iterable[Recipe]) -> dict[str, Recipe]:
    """By id, each after its inputs."""
    found: dict[str, Recipe] = {}

    def visit(recipe: Recipe) -> None:
        if recipe.id not in found:
            for parent in recipe.parents:
                visit(parent)
            found[recipe.id] = recipe

    for recipe in recipes:
        visit(recipe)
    return found

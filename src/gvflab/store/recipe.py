"""Everything that determines an artifact, and the key that stands for it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from gvflab.specs.base import JobSpec
from gvflab.store.files import digest


@dataclass(frozen=True, eq=False)
class Recipe:
    spec: JobSpec
    name: str
    """A name for people. It must follow from the spec, because equal keys share one folder."""
    inputs: Mapping[str, Sequence[Recipe]]
    code: Mapping[str, str]
    """The fingerprint of each module that the stage runs."""
    user_files: Mapping[str, str] = field(default_factory=dict)
    """The path of each of those modules that is not gvflab's."""
    runs_own_code: bool = False
    """Whether it runs code that is not gvflab's: a user's file, or an environment by its id."""
    data_files: Mapping[str, str | None] = field(default_factory=dict)
    """If it does, the state of each pattern in the config's `files`."""

    @property
    def stage(self) -> str:
        return self.spec.stage

    @cached_property
    def settings(self) -> Any:
        """The spec as JSON, as a manifest will give it back."""
        return msgspec.json.decode(msgspec.json.encode(self.spec))

    @cached_property
    def key(self) -> str:
        inputs = {role: [each.key for each in recipes] for role, recipes in self.inputs.items()}
        return digest([self.stage, self.settings, inputs, self.code, self.data_files])[:16]

    @cached_property
    def id(self) -> str:
        """Its folder in the store."""
        return f"{self.stage}/{re.sub(r'[^A-Za-z0-9_.]+', '_', self.name)[:120]}-{self.key}"

    @property
    def parents(self) -> list[Recipe]:
        return [recipe for recipes in self.inputs.values() for recipe in recipes]

    def order(self) -> dict[str, Any]:
        """What a job is told, and the first half of the manifest."""
        inputs = {role: [{"id": each.id} for each in some] for role, some in self.inputs.items()}
        return {name: getattr(self, name) for name in ORDER_FIELDS} | {"inputs": inputs}


ORDER_FIELDS = (
    "id",
    "key",
    "stage",
    "name",
    "settings",
    "code",
    "user_files",
    "runs_own_code",
    "data_files",
)


def with_ancestors(recipes: Iterable[Recipe]) -> dict[str, Recipe]:
    """The recipes and all that they are made from, by id, each after its inputs."""
    found: dict[str, Recipe] = {}

    def visit(recipe: Recipe) -> None:
        if recipe.id not in found:
            for parent in recipe.parents:
                visit(parent)
            found[recipe.id] = recipe

    for recipe in recipes:
        visit(recipe)
    return found

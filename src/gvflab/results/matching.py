"""What stands for a recipe when no record of a build says so.

It is the artifact with the recipe's key, or else the newest with its spec, whatever its code.
"""

from collections import defaultdict
from functools import cache
from typing import Any

from gvflab import old_formats
from gvflab.store.artifacts import Store
from gvflab.store.manifest import Manifest, links
from gvflab.store.recipe import Recipe

UNCOMPARED = ("packages", *old_formats.NOT_IN_FORMAT_1)
"""The versions of packages count as code."""


class Matcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._namesakes: dict[tuple[str, str], list[Manifest]] = defaultdict(list)
        for manifest in store.readable():
            self._namesakes[manifest["stage"], manifest["name"]].append(manifest)
        readable = {each["id"] for some in self._namesakes.values() for each in some}
        damaged = (id for id in store.ids() if id in store and id not in readable)
        self._damaged = {id.rpartition("-")[0]: id for id in damaged}
        self._matches = cache(self._match)

    def closest(self, recipe: Recipe) -> str:
        """If none matches, it gives a damaged namesake, so that a reader hears of the damage."""
        if recipe.id in self._store:
            return recipe.id
        namesakes = self._namesakes[recipe.stage, recipe.name]
        if matching := [each for each in namesakes if self._matches(each["id"], recipe)]:
            return str(max(matching, key=lambda each: each["provenance"]["finished"])["id"])
        return self._damaged.get(recipe.id.rpartition("-")[0], recipe.id)

    def _match(self, id: str, recipe: Recipe) -> bool:
        """An ancestor that cannot be read matches too, so that a reader hears of the damage."""
        manifest = next(self._store.readable([id]), None)
        if manifest is None:
            return True
        parents = self._store.readable(link["id"] for link in links(manifest))
        if (tuning := old_formats.as_tuning(manifest, parents)) is not None:
            return bool(_compared(tuning) == _compared(recipe.settings))
        if _compared(manifest["settings"]) != _compared(recipe.settings):
            return False
        for role, parents_wanted in recipe.inputs.items():
            stored = manifest["inputs"].get(role, ())
            if len(stored) != len(parents_wanted):
                return False
            ids = (link["id"] for link in stored)
            if not all(map(self._matches, ids, parents_wanted, strict=True)):
                return False
        return True


def _compared(settings: Any) -> Any:
    if not isinstance(settings, dict):
        return settings
    return {
        name: value if name == "options" else _compared(value)
        for name, value in settings.items()
        if name not in UNCOMPARED
    }

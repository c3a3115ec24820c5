"""What stands for a recipe when no record says, as in a study of format 1.

It is the artifact with the recipe's key, or else the newest with its settings, whatever its code.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

from gvflab.store.artifacts import Store
from gvflab.store.manifest import Manifest
from gvflab.store.recipe import Recipe

UNCOMPARED = ("packages", "files", "optimal_discount")
"""Versions and files count as code. Format 1 had teachers in place of optimal values."""


class Matcher:
    def __init__(self, store: Store) -> None:
        self._store, self._namesakes = store, defaultdict(list)
        for id in store.ids():
            self._namesakes[id.rpartition("-")[0]].append(id)
        self._matches = cache(self._match)

    def closest(self, recipe: Recipe) -> str:
        """If none matches, a damaged namesake, so that whoever opens it hears of the damage."""
        if recipe.id in self._store:
            return recipe.id
        ids = [id for id in self._namesakes[recipe.id.rpartition("-")[0]] if id in self._store]
        whole = {each["id"]: each["provenance"]["finished"] for each in self._store.readable(ids)}
        matching = sorted((id for id in whole if self._matches(id, recipe)), key=whole.__getitem__)
        return [recipe.id, *(id for id in ids if id not in whole), *matching][-1]

    def _match(self, id: str, recipe: Recipe) -> bool:
        """An ancestor that cannot be read matches, for the same reason."""
        for manifest in self._store.readable([id]):
            if manifest["stage"] == "choice":
                return self._tuned_alike(manifest, recipe)
            inputs = dict(manifest["inputs"])
            if "optimal_discount" in recipe.settings:
                inputs.pop("teacher", None)
            counts = [
                {role: len(some) for role, some in x.items()} for x in (inputs, recipe.inputs)
            ]
            return (
                _compared(manifest["settings"]) == _compared(recipe.settings)
                and counts[0] == counts[1]
                and all(
                    self._matches(link["id"], parent)
                    for role, links in inputs.items()
                    for link, parent in zip(links, recipe.inputs[role], strict=True)
                )
            )
        return True

    def _tuned_alike(self, choice: Manifest, tuning: Recipe) -> bool:
        """Format 1 tuned each block in a job of its own, and chose in another."""
        jobs = self._store.readable(link["id"] for link in choice["inputs"]["tuning"])
        found = [
            [job["settings"][name] for name in ("step_sizes", "task", "seeds")] for job in jobs
        ]
        common = [tuning.settings[name] for name in ("step_sizes", "task")]
        return found == [[*common, seeds] for seeds in tuning.settings["blocks"]]


def _compared(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 had a policy of its own for the control that a `behaviour` now makes."""
    of_control = settings.get("identity", {}).get("control") == "action_values"
    left_out = (*UNCOMPARED, *("policy", "behaviour") * of_control)
    return {name: value for name, value in settings.items() if name not in left_out}

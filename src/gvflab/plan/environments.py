"""An environment as a recipe's settings: its code, and the packages that define it."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gvflab.config.names import GYMNASIUM_ID, is_file, name_of
from gvflab.config.study import Config
from gvflab.environments.built_in import ENVIRONMENTS, OTHER
from gvflab.plan.recipes import Recipes


def world(recipes: Recipes, config: Config, entry: str) -> dict[str, Any]:
    task, extra = config.tasks[name_of(entry)], {}
    options = task.arguments | config.options.get(name_of(entry), {})
    packages = ENVIRONMENTS.get(entry, OTHER).packages
    if GYMNASIUM_ID.fullmatch(entry) and not is_file(entry):
        module, colon, _ = entry.partition(":")
        path = Path(*module.split("."))
        local = [p for p in (path / "__init__.py", path.with_suffix(".py")) if p.is_file()]
        if colon and local:
            extra["registered_by"] = {
                "module": recipes.user_module(module, local[0]),
                "options": {},
            }
        entry, options = "registered", options | {"id": entry, "bounds": task.bounds}
        options |= {"layout": task.layout} if task.layout else {}
    environment = recipes.component("environments", entry, **options)
    return {"environment": environment, "packages": {p: _minor(p) for p in packages}} | extra


@cache
def _minor(package: str) -> str:
    return ".".join(version(package).split(".")[:2])

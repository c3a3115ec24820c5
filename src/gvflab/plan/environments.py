"""An environment as a spec: its code, and the packages that define it."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from gvflab.config.names import GYMNASIUM_ID
from gvflab.config.study import Config
from gvflab.entries import is_file, name_of
from gvflab.environments.built_in import ENVIRONMENTS, OTHER
from gvflab.environments.ids import MINATAR_IDS
from gvflab.plan.recipes import Recipes
from gvflab.specs.base import Component
from gvflab.specs.environments import BY_ID, Stepped


def stepped(recipes: Recipes, config: Config, entry: str) -> Stepped:
    """`entry` is a built-in name, a Gymnasium id or the path of a file."""
    name = name_of(entry)
    task = config.tasks[name]
    arguments = task.arguments | config.options.get(name, {})
    packages = {each: _minor(each) for each in ENVIRONMENTS.get(entry, OTHER).packages}
    if is_file(entry) or not GYMNASIUM_ID.fullmatch(entry):
        component = recipes.component("environments", entry, arguments)
        return Stepped(name=name, component=component, packages=packages)
    if entry in MINATAR_IDS:
        packages["minatar"] = version("minatar")  # Its releases differ only in the last number.
    options = {
        "id": entry,
        "bounds": task.bounds,
        "layout": task.layout,
        "view": task.view,
        "ignore_mission": task.ignore_mission,
        "arguments": arguments,
    }
    return Stepped(
        name=name,
        component=Component(module=BY_ID, options=options),
        packages=packages,
        registered_by=_local_registrar(recipes, entry),
    )


def _local_registrar(recipes: Recipes, id: str) -> Component | None:
    """The module of `module:Name-v0`, if it is in the study's folder."""
    module, colon, _ = id.partition(":")
    if colon:
        stem = Path(*module.split("."))
        for path in stem / "__init__.py", stem.with_suffix(".py"):
            if path.is_file():
                return Component(module=recipes.user_module(module, path))
    return None


@cache
def _minor(package: str) -> str:
    return ".".join(version(package).split(".")[:2])

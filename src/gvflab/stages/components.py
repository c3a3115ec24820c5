"""From a stage's settings to its environment, and to any other part that it loads by name."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from typing import Any

from gvflab.environments.checked import Checked
from gvflab.environments.environment import REGISTERED, Environment
from gvflab.environments.tabulated import Table, Tabulated
from gvflab.errors import UserError
from gvflab.json_values import unpacked
from gvflab.stages.contract import Inputs, Settings, cleanups
from gvflab.streams import seeded_globals, stream


def component(described: Settings, base: Any) -> Callable[..., Any]:
    """The last subclass of `base` that the described module defines, with its options bound."""
    with seeded_globals(stream("import")):
        module = import_module(described["module"])
    classes = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, base)
        if value.__module__ == module.__name__
    ]
    if not classes:
        raise UserError(f"{module.__file__} must define a subclass of {base.__name__}.")
    return partial(classes[-1], **unpacked(described["options"]))


def world(settings: Settings, inputs: Inputs) -> tuple[Settings, Environment]:
    """The environment, and the settings with what was left to its registry filled in."""
    if "grid" in inputs:
        return settings, Tabulated(Table(**inputs["grid"][0].read("table.safetensors")))
    described = settings["environment"]
    make = component(described, Environment)
    with seeded_globals(stream("construction")):  # Every job must get the same task.
        made: Environment = make()
    cleanups.callback(made.close)
    settings = completed(settings, made.registered)
    made.allow(max(_step_limits(settings), default=0))
    if described["module"].startswith("gvflab.") and not made.registered:
        return settings, made
    return settings, Checked(made, getattr(made, "id", type(made).__name__))


def source_of(settings: Settings, inputs: Inputs, main: Environment) -> Environment:
    """Where phase 1 happens. `settings` are as `world` gave them back."""
    if "source" not in settings:
        return main
    grid = {"grid": inputs["source_grid"]} if "source_grid" in inputs else {}
    return world({**settings, **settings["source"]}, grid)[1]


def completed(settings: Settings, registered: Settings) -> Settings:
    def filled(name: str, value: Any) -> Any:
        if isinstance(value, Mapping) and name != "options":
            return completed(value, registered)
        return registered[name] if name in registered and value == REGISTERED else value

    return {name: filled(name, value) for name, value in settings.items()}


def _step_limits(settings: Settings) -> Iterator[int]:
    for name, value in settings.items():
        if name == "step_limit":
            yield value
        elif isinstance(value, Mapping) and name != "options":
            yield from _step_limits(value)

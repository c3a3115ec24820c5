"""From a stage's settings to the objects that learning code takes."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from gvflab.arrays import Array
from gvflab.auxiliary.agent import Agent
from gvflab.environments.checked import Checked
from gvflab.environments.environment import Environment
from gvflab.environments.tabulated import Table, Tabulated
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture
from gvflab.learners.learner import Backend, Learning
from gvflab.stages.contract import Inputs, Settings


def component(described: Settings, base: Any) -> Callable[..., Any]:
    """The last subclass of `base` that the described module defines, with its options bound."""
    module = import_module(described["module"])
    classes = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, base)
        if value.__module__ == module.__name__
    ]
    if not classes:
        raise UserError(f"{module.__file__} must define a subclass of {base.__name__}.")
    return partial(classes[-1], **described["options"])


def environment(settings: Settings, inputs: Inputs) -> Environment:
    if "grid" in inputs:
        return Tabulated(Table(**inputs["grid"][0].read("table.safetensors")))
    made: Environment = component(settings["environment"], Environment)()
    return made if type(made).__module__.startswith("gvflab.") else Checked(made)


def backend(network: Settings) -> Backend:
    made: Backend = component(network["backend"], Backend)()
    return made


def architecture(network: Settings, shape: tuple[int, ...]) -> Architecture:
    head = tuple(network.get("head", ()))
    if "custom" in network:
        module = import_module("torch.nn").Module
        return Architecture(shape, head=head, custom=component(network["custom"], module))
    convolutions = tuple(map(tuple, network.get("convolutions", ())))
    return Architecture(shape, convolutions, tuple(network.get("dense", ())), head)


def agent(
    settings: Settings, seen: Environment, step_size: float, resting: Array | None = None
) -> Agent:
    network, learning = settings["network"], Learning(step_size, **settings["learning"])
    shape = architecture(network, seen.shape)
    return Agent(backend(network), shape, learning, settings["epsilon"], resting)


def step_size(settings: Settings, inputs: Inputs) -> float:
    """The one that tuning chose, if there was a choice."""
    return float((inputs["choice"][0].facts if "choice" in inputs else settings)["step_size"])

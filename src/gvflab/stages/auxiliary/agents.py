"""From a stage's settings to the objects that learning code takes."""

from dataclasses import replace
from importlib import import_module

from gvflab.arrays import Array
from gvflab.auxiliary.agent import Agent
from gvflab.environments.environment import Environment
from gvflab.learners.architecture import Architecture
from gvflab.learners.learner import Backend
from gvflab.specs.learning import Learning
from gvflab.stages.components import component
from gvflab.stages.contract import Inputs, Settings


def backend(network: Settings) -> Backend:
    made: Backend = component(network["backend"], Backend)()
    return made


def architecture(network: Settings, shape: tuple[int, ...]) -> Architecture:
    architecture = Architecture(
        shape,
        tuple(map(tuple, network.get("convolutions", ()))),
        tuple(network.get("dense", ())),
        tuple(network.get("head", ())),
        centred=network.get("centred", False),
    )
    if "custom" not in network:
        return architecture
    return replace(
        architecture, custom=component(network["custom"], import_module("torch.nn").Module)
    )


def agent(
    settings: Settings, seen: Environment, step_size: float, resting: Array | None = None
) -> Agent:
    network, learning = (
        settings["network"],
        Learning(epsilon=settings["epsilon"], **settings["learning"]),
    )
    shape = architecture(network, seen.shape)
    return Agent(
        backend(settings if "backend" in settings else network),
        shape,
        learning,
        step_size,
        resting,
    )


def step_size(settings: Settings, inputs: Inputs) -> float:
    """The one that tuning chose, if there was a choice."""
    return float((inputs["choice"][0].facts if "choice" in inputs else settings)["step_size"])

"""Enumerate a grid world, once, from the real MiniGrid."""

from gvflab.environments.enumeration import tabulate
from gvflab.environments.environment import Environment
from gvflab.stages.components import component
from gvflab.stages.contract import Inputs, Product, Settings


def build(settings: Settings, inputs: Inputs) -> Product:
    table = tabulate(component(settings["environment"], Environment)())
    return Product({"table.safetensors": vars(table)}, {"states": int((~table.terminal).sum())})

"""Enumerate a grid world, once, from the real MiniGrid."""

from gvflab.environments.enumeration import tabulate
from gvflab.environments.environment import Environment
from gvflab.specs.auxiliary import GridSpec
from gvflab.stages.components import construct
from gvflab.stages.contract import Inputs, Product


def build(spec: GridSpec, inputs: Inputs) -> Product:
    table = tabulate(construct(spec.environment.component, Environment))
    return Product({"table.safetensors": vars(table)}, {"states": int((~table.terminal).sum())})
